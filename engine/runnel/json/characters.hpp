#pragma once

#include <string>
#include <string_view>

// UTF-8, whitespace and byte order marks, for runnel's own use.
namespace runnel::json {

/// The length of the longest prefix that is whole, valid UTF-8.
[[nodiscard]] std::size_t utf8_prefix(std::string_view text);

/// `text` as JSON can hold it: each byte that is not UTF-8 becomes U+FFFD.
[[nodiscard]] std::string readable(std::string_view text);

/// False for the later bytes of a UTF-8 sequence.
[[nodiscard]] constexpr bool starts_character(char byte) { return (byte & 0xC0) != 0x80; }

/// At most `count` bytes, ending between two characters.
[[nodiscard]] constexpr std::string_view first_bytes(std::string_view text, std::size_t count) {
  while (count > 0 && count < text.size() && !starts_character(text[count])) --count;
  return text.substr(0, count);
}

inline constexpr std::string_view whitespace = " \t\r\n";
inline constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

[[nodiscard]] constexpr std::string_view without_byte_order_mark(std::string_view text) {
  return text.substr(text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
}

[[nodiscard]] constexpr std::string_view trimmed(std::string_view text) {
  text = text.substr(0, text.find_last_not_of(whitespace) + 1);
  return text.substr(text.empty() ? 0 : text.find_first_not_of(whitespace));
}

/// Judges by the first two bytes of a text that should start with ASCII.
[[nodiscard]] constexpr bool looks_like_utf16(std::string_view text) {
  return text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF") ||
         (text.size() >= 2 && (text[0] == '\0') != (text[1] == '\0'));
}

}  // namespace runnel::json
