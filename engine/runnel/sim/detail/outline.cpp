#include <runnel/sim/detail/outline.hpp>

#include <fmt/format.h>
#include <algorithm>
#include <array>
#include <bit>
#include <iterator>

#include <runnel/sim/detail/tokens.hpp>

namespace runnel::sim::detail {
namespace {

bool is_continuation(char byte) { return (static_cast<unsigned char>(byte) & 0xc0) == 0x80; }

void append_unit(std::string& out, std::uint32_t unit) {
  fmt::format_to(std::back_inserter(out), "\\u{:04x}", unit);
}

/// Escapes the character that starts `text`, which is not ASCII. Returns its size.
std::size_t append_wide(std::string& out, std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  const auto size = static_cast<std::size_t>(std::countl_one(lead));
  if (size < 2 || size > 4 || character_boundary(text, 1) < size) {
    out += text.front();
    return 1;
  }
  std::uint32_t code = lead & (0x7fU >> size);
  for (const char byte : text.substr(1, size - 1)) code = code << 6 | (byte & 0x3fU);
  if (code > 0xffff) {
    append_unit(out, 0xd7c0 + (code >> 10));
    code = 0xdc00 + (code & 0x3ff);
  }
  append_unit(out, code);
  return size;
}

/// For each byte, the letter that follows the backslash; 0 if it needs none.
constexpr auto escapes = [] {
  std::array<char, 256> table{};
  std::fill_n(table.begin(), 0x20, 'u');
  table['<'] = table['>'] = 'u';
  table['"'] = '"';
  table['\\'] = '\\';
  table['\n'] = 'n';
  table['\r'] = 'r';
  table['\t'] = 't';
  return table;
}();

}  // namespace

void append_escaped(std::string& out, std::string_view text, bool escape_unicode) {
  std::size_t plain_from = 0;
  for (std::size_t at = 0; at < text.size();) {
    const auto byte = static_cast<unsigned char>(text[at]);
    const char letter = escapes[byte];
    if (letter == 0 && (byte < 0x80 || !escape_unicode)) {
      ++at;
      continue;
    }
    out += text.substr(plain_from, at - plain_from);
    if (letter == 'u') {
      append_unit(out, byte);
    } else if (letter != 0) {
      out += '\\';
      out += letter;
    }
    at += letter != 0 ? 1 : append_wide(out, text.substr(at));
    plain_from = at;
  }
  out += text.substr(plain_from);
}

std::string in_quotes(std::string_view text, const envelope_options& options) {
  std::string out = "\"";
  append_escaped(out, text, options.escape_unicode);
  out += '"';
  return out;
}

std::size_t character_boundary(std::string_view text, std::size_t offset) {
  while (offset < text.size() && is_continuation(text[offset])) ++offset;
  return std::min(offset, text.size());
}

std::vector<std::string_view> split(std::string_view text, std::size_t piece_bytes) {
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    const auto size = character_boundary(text, std::max<std::size_t>(piece_bytes, 1));
    pieces.push_back(text.substr(0, size));
    text.remove_prefix(size);
  }
  return pieces;
}

std::int64_t output_tokens(const answer& said) {
  std::size_t bytes = said.text.size();
  for (const call& made : said.calls) bytes += made.name.size() + made.arguments.size();
  return tokens_in(bytes);
}

std::string call_id(const answer& said, std::size_t index, const envelope_options& options) {
  return said.calls[index].id.value_or(make_id(options.seed, index + 1, 8));
}

}  // namespace runnel::sim::detail
