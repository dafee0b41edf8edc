#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include <runnel/formats/reader.hpp>

namespace runnel::formats {

/// Finds where a Markdown fence opens, in a text that grows. A fence counts if it names one of
/// the languages, in either case, or none. One in another language is passed over whole.
class fence_finder {
 public:
  /// The names are in lower case, and must outlive the finder.
  explicit fence_finder(std::string_view language, std::string_view alias = {})
      : language_(language), alias_(alias) {}

  /// Reads on from where it stopped. Returns the offset after the fence's backticks and name.
  [[nodiscard]] std::optional<std::size_t> find(std::string_view text);

  /// Whether the fence just found named its language.
  [[nodiscard]] bool was_named() const { return position_ != name_begin_; }

  /// Makes the next search start at `offset`, outside any fence.
  void reset(std::size_t offset = 0);

  /// Makes the next search pass over the rest of the fence just found.
  void skip_fence() { in_other_fence_ = true; }

 private:
  std::string_view language_;
  std::string_view alias_;
  std::size_t position_ = 0;
  std::size_t backticks_ = 0;
  std::size_t name_begin_ = 0;
  bool in_name_ = false;
  bool in_other_fence_ = false;
};

/// Reads the prose on both sides of a fenced document, for any format.
class prose_reader {
 public:
  /// `openers` are the characters that give away a document whose fence names no language.
  prose_reader(const reader_options& options, fence_finder fence, std::string_view openers);

  /// Forgets any fence. The prose before the next one starts at `offset`.
  void reset(std::size_t offset = 0);

  /// Reads on until a fence opens, which sets `content`.
  [[nodiscard]] std::optional<fault> read_foreword(std::string_view text);

  /// Where the fenced document starts.
  [[nodiscard]] std::optional<std::size_t> content() const { return content_; }

  /// The document is whole, and the backticks of its closing fence start at `offset`.
  void close_fence(std::size_t offset);

  /// Prose after the closing fence is ignored, but a second document leaves the answer in doubt.
  [[nodiscard]] std::optional<fault> read_afterword(std::string_view text);

 private:
  enum class place : std::uint8_t {
    closing_fence,
    after_fence,  // Whitespace so far.
    prose,
    later_fence,  // An unnamed fence has opened.
  };

  bool skip(std::string_view characters, std::string_view text);

  fence_finder fence_;
  std::string_view openers_;
  std::size_t max_foreword_bytes_;
  std::optional<std::size_t> content_;
  std::size_t position_ = 0;  ///< Where the foreword starts, or how far the afterword is read.
  place place_ = place::closing_fence;
};

[[nodiscard]] fault no_document(std::size_t offset = 0);
[[nodiscard]] fault second_document(std::size_t offset = 0);
[[nodiscard]] fault runaway_whitespace(std::size_t offset, const guards& passed);

}  // namespace runnel::formats
