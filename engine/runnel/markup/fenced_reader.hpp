#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <runnel/formats/fence.hpp>
#include <runnel/formats/reader.hpp>

namespace runnel::markup {

/// Finds a document among the prose and the Markdown fence that a model may write around it, and
/// guards against runaway whitespace. A derived class reads the document itself.
class fenced_reader : public formats::reader {
 public:
  bool read(const json::text_buffer& text, const formats::event_sink& sink) final;
  bool finish(const json::text_buffer& text, const formats::event_sink& sink) final;
  void skip_prose(const json::text_buffer& text) final;
  [[nodiscard]] std::optional<runnel::fault> fault() const final { return fault_; }
  void reset() final;

 protected:
  enum class opening : std::uint8_t { undecided, document, prose };

  fenced_reader(const formats::reader_options& options, formats::fence_finder fence,
                std::string_view openers);

  /// What the reply starts with. `text` begins at its first visible character, and was `seen`
  /// bytes long at the last call.
  virtual opening classify(std::string_view text, std::size_t seen) = 0;

  /// Forgets any earlier document. In the calls that follow, `document` starts where the new one
  /// does. They return false after `refuse`, or when the sink stops.
  virtual void begin_document() = 0;
  virtual bool read_document(std::string_view document, const formats::event_sink& sink) = 0;
  virtual bool finish_document(std::string_view document, const formats::event_sink& sink) = 0;

  [[nodiscard]] bool has_begun() const { return stage_ >= stage::document; }
  [[nodiscard]] bool is_fenced() const { return prose_.content().has_value(); }
  [[nodiscard]] std::string_view document_in(std::string_view text) const {
    return text.substr(start_, size_);
  }

  /// The document is whole, and its closing fence stands at this offset in it.
  void close_fence(std::size_t offset);

  /// Always false. The fault's offset counts from the start of the document.
  bool refuse(runnel::fault found);

 private:
  enum class stage : std::uint8_t { blank, undecided, prose, document, afterword };

  [[nodiscard]] std::size_t scan_whitespace(std::string_view text);
  bool advance(std::string_view text, const formats::event_sink& sink);
  bool read_prose(std::string_view text);
  void begin_at(std::size_t offset);
  void restart_at(std::size_t offset);

  formats::prose_reader prose_;
  runnel::guards guards_;

  stage stage_ = stage::blank;
  std::size_t origin_ = 0;  ///< After the last prose that a tool's part voided.
  std::size_t start_ = 0;   ///< Of the document, or of what is held before it.
  std::size_t size_ = std::string_view::npos;
  std::size_t classified_ = 0;
  std::size_t scanned_ = 0;
  std::size_t whitespace_ = 0;  ///< The run that ends at `scanned_`.
  std::optional<runnel::fault> fault_;
};

}  // namespace runnel::markup
