#pragma once

#include <string>
#include <string_view>

namespace runnel::json {

/// Appends `text`, which must be UTF-8, as a JSON string with its quotes. DEL and the C1 controls
/// are escaped too, so the result cannot steer a terminal.
void append_quoted(std::string& out, std::string_view text);
[[nodiscard]] std::string quote(std::string_view text);

/// The same without the quotes.
void append_escaped(std::string& out, std::string_view text);

/// Appends valid JSON without the whitespace between its tokens.
void append_minified(std::string& out, std::string_view document);

[[nodiscard]] bool is_utf8(std::string_view text);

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

/// Whether `text` is one strict JSON document, with no repeated key.
[[nodiscard]] bool is_valid(std::string_view text);

}  // namespace runnel::json
