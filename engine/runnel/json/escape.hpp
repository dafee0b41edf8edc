#pragma once

#include <cstdint>

#include <runnel/json/text_buffer.hpp>

namespace runnel::json {

/// The character that an escape stands for.
struct escape {
  enum class status : std::uint8_t { whole, cut, malformed, lone_surrogate };

  status state;
  std::uint8_t size = 0;  ///< In the JSON text.
  char32_t character = 0;
};

/// Reads the escape whose backslash is at `at`, or the two that make a surrogate pair.
[[nodiscard]] escape read_escape(const char* at, const char* end);

void append_utf8(text_buffer& out, char32_t character);

/// Decodes JSON strings that continue one another, as the pieces of a reply do. A surrogate pair
/// may be split between two of them. What it appends is whole, valid UTF-8.
class unescaper {
 public:
  /// `content` follows a string's opening quote. Returns the place of the closing quote; or null,
  /// with nothing changed, if the string is malformed or does not close before `end`.
  [[nodiscard]] const char* append(const char* content, const char* end, text_buffer& out);

  /// Whether the last string ended in half a surrogate pair.
  [[nodiscard]] bool holds_half_a_pair() const { return high_surrogate_ != 0; }

 private:
  char32_t high_surrogate_ = 0;
};

}  // namespace runnel::json
