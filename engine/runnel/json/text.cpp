#include <runnel/json/text.hpp>

#include <fmt/core.h>
#include <simdjson.h>

#include <array>
#include <cstdint>
#include <cstring>

#include <runnel/json/document.hpp>

namespace runnel::json {
namespace {

constexpr unsigned char c1_lead = 0xC2;  // U+0080 to U+009F are C2 80 to C2 9F.

constexpr auto may_need_escape = [] {
  std::array<bool, 256> table{};
  for (int c = 0; c < ' '; ++c) table[c] = true;
  table['"'] = table['\\'] = table[0x7F] = table[c1_lead] = true;
  return table;
}();

/// Whether eight bytes are all printable ASCII that stands for itself in a string.
bool are_plain(const char* bytes) {
  constexpr std::uint64_t each_byte = 0x0101'0101'0101'0101;
  std::uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  // Each term sets the top bit of a byte that offends; a carry only ever starts at such a byte.
  const std::uint64_t offences = word | (word + each_byte) | (word - each_byte * ' ') |
                                 ((word ^ each_byte * '"') - each_byte) |
                                 ((word ^ each_byte * '\\') - each_byte);
  return (offences & each_byte * 0x80) == 0;
}

/// The first byte from `at` on that may need an escape, or else the end.
std::size_t skip_plain(std::string_view text, std::size_t at) {
  while (at + 8 <= text.size() && are_plain(&text[at])) at += 8;
  while (at < text.size() && !may_need_escape[static_cast<unsigned char>(text[at])]) ++at;
  return at;
}

void append_escape(std::string& out, unsigned char c) {
  switch (c) {
    case '"': out += "\\\""; break;
    case '\\': out += "\\\\"; break;
    case '\n': out += "\\n"; break;
    case '\r': out += "\\r"; break;
    case '\t': out += "\\t"; break;
    default: out += fmt::format("\\u{:04x}", c);
  }
}

}  // namespace

void append_escaped(std::string& out, std::string_view text) {
  std::size_t copied = 0;
  for (std::size_t at = 0; (at = skip_plain(text, at)) < text.size(); ++at) {
    const auto c = static_cast<unsigned char>(text[at]);
    if (c == c1_lead && (at + 1 == text.size() || (text[at + 1] & 0xE0) != 0x80)) continue;
    out.append(text, copied, at - copied);
    append_escape(out, c == c1_lead ? text[++at] : c);
    copied = at + 1;
  }
  out.append(text, copied);
}

void append_quoted(std::string& out, std::string_view text) {
  append_escaped(out += '"', text);
  out += '"';
}

std::string quote(std::string_view text) {
  std::string out;
  append_quoted(out, text);
  return out;
}

void append_minified(std::string& out, std::string_view document) {
  const std::size_t start = out.size();
  out.resize(start + document.size() + simdjson::SIMDJSON_PADDING);
  std::size_t written = 0;
  // Its only failure is an unclosed string, which valid JSON has not.
  std::ignore = simdjson::minify(document.data(), document.size(), out.data() + start, written);
  out.resize(start + written);
}

bool is_utf8(std::string_view text) {
  return text.empty() || simdjson::validate_utf8(text.data(), text.size());
}

bool is_valid(std::string_view text) {
  assembler reader{{}, no_guards};
  default_handler ignore;
  return is_utf8(text) && assemble(reader, text, ignore);
}

}  // namespace runnel::json
