#include <runnel/json/syntax_error.hpp>

#include <fmt/core.h>

namespace runnel::json {
namespace {

std::string unexpected(std::string_view wanted, std::string_view text, std::size_t offset) {
  const auto found = static_cast<unsigned char>(offset < text.size() ? text[offset] : '\0');
  if (found == '\0' && offset < 2) return "the text looks like UTF-16; save it as UTF-8";
  if (found == '/') return "found '/', but JSON has no comments";
  if (found == '\'') return "found a single quote, but JSON strings take double quotes";
  if (found == '}' || found == ']') {
    const std::size_t previous = text.substr(0, offset).find_last_not_of(" \t\r\n");
    if (previous != std::string_view::npos && text[previous] == ',') {
      return fmt::format("found a trailing comma before '{:c}', which JSON does not allow", found);
    }
  }
  if (found >= ' ' && found < 0x7F) return fmt::format("expected {}, found '{:c}'", wanted, found);
  return fmt::format("expected {}, found the byte 0x{:02X}", wanted, found);
}

}  // namespace

std::string describe(const syntax_error& error, std::string_view text, const limits& bounds,
                     const guards& watch) {
  using enum syntax_error::kind;
  switch (error.what) {
    case expected_value: return unexpected("a value", text, error.offset);
    case expected_key: return unexpected("a key in double quotes", text, error.offset);
    case expected_colon: return unexpected("':'", text, error.offset);
    case expected_separator: return unexpected("',' or the closing bracket", text, error.offset);
    case trailing_content: return unexpected("nothing after the document", text, error.offset);
    case malformed_number: return "a number is malformed";
    case malformed_escape: return "a string has an escape that JSON does not know";
    case lone_surrogate: return "a string has half of a surrogate pair";
    case control_character: return "a string has a line break or control character, unescaped";
    case repeated_key: return "a key repeats";
    case unfinished: return "the text ends before the document is whole";
    case too_deep:
      return fmt::format("nesting passes the depth limit of {} (limits.depth)", bounds.depth);
    case runaway_whitespace:
      return fmt::format("whitespace runs for over {} bytes (guards.whitespace_bytes)",
                         watch.whitespace_bytes);
    case runaway_number:
      return fmt::format("a number runs for over {} bytes (guards.number_bytes)",
                         watch.number_bytes);
  }
  return {};
}

}  // namespace runnel::json
