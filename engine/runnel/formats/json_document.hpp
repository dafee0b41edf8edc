#pragma once

#include <optional>

#include <runnel/formats/reader.hpp>
#include <runnel/json/assembler.hpp>
#include <runnel/schema/validator.hpp>

namespace runnel::formats {

/// Reads strict JSON: the assembler and the validator, joined to make events.
class json_document final : public reader {
 public:
  explicit json_document(const reader_options& options);

  [[nodiscard]] bool read(const json::text_buffer& text, const event_sink& sink) override;
  [[nodiscard]] bool finish(const json::text_buffer& text, const event_sink& sink) override;
  [[nodiscard]] std::string_view value(const json::text_buffer& text) const override;
  [[nodiscard]] std::string partial(const json::text_buffer& text) const override;
  [[nodiscard]] std::optional<runnel::fault> fault() const override { return fault_; }
  void reset() override { start_at(0); }

  /// Resets it for a document that starts at `offset`.
  void start_at(std::size_t offset);

  /// If `read` failed only because something follows the whole document, where that starts.
  [[nodiscard]] std::optional<std::size_t> trailing_content() const;

 private:
  template <bool Validates>
  class emitter;

  template <bool Validates>
  bool feed(const json::text_buffer& text, const event_sink& sink);
  /// Returns false.
  [[gnu::cold]] bool note_halt(const json::text_buffer& text);

  json::assembler assembler_;
  std::optional<validation::validator> validator_;
  detail::event_fields event_;
  std::optional<runnel::fault> fault_;
};

}  // namespace runnel::formats
