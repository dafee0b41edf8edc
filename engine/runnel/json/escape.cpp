#include <runnel/json/escape.hpp>

#include <algorithm>
#include <array>

#include <runnel/json/simd.hpp>
#include <runnel/json/text.hpp>

namespace runnel::json {
namespace {

using enum escape::status;

constexpr std::uint8_t unit_size = 6;  // \uXXXX

constexpr auto short_escapes = [] {
  std::array<char, 256> meaning{};
  constexpr std::string_view letters = "\"\\/bfnrt";
  for (std::size_t i = 0; i < letters.size(); ++i) meaning[letters[i]] = "\"\\/\b\f\n\r\t"[i];
  return meaning;
}();

constexpr auto hex_values = [] {
  std::array<int, 256> value{};
  value.fill(-1);
  for (int i = 0; i < 16; ++i) value["0123456789abcdef"[i]] = value["0123456789ABCDEF"[i]] = i;
  return value;
}();

bool is_high_surrogate(char32_t unit) { return (unit & 0xFC00) == 0xD800; }
bool is_low_surrogate(char32_t unit) { return (unit & 0xFC00) == 0xDC00; }

/// Reads one escape as a UTF-16 code unit.
escape read_unit(const char* at, const char* end) {
  if (end - at < 2) return {cut};
  if (at[1] != 'u') {
    const char meaning = short_escapes[static_cast<unsigned char>(at[1])];
    return {meaning != '\0' ? whole : malformed, 2, static_cast<char32_t>(meaning)};
  }
  char32_t unit = 0;
  for (int i = 2; i < unit_size; ++i) {
    if (at + i == end) return {cut};
    const int digit = hex_values[static_cast<unsigned char>(at[i])];
    if (digit < 0) return {malformed};
    unit = unit << 4 | digit;
  }
  return {whole, unit_size, unit};
}

/// Reads the escape at `at` as the second half of a pair. Its size counts that half alone.
escape complete_pair(char32_t high, const char* at, const char* end) {
  if (at == end) return {cut};
  if (*at != '\\') return {lone_surrogate};
  const escape low = read_unit(at, end);
  if (low.state != whole) return low;
  if (!is_low_surrogate(low.character)) return {lone_surrogate};
  return {whole, unit_size, 0x10000 + ((high & 0x3FF) << 10 | (low.character & 0x3FF))};
}

/// Appends up to the closing quote, and returns its place. `high` is half a pair left unfinished.
const char* decode(const char* at, const char* end, text_buffer& out, char32_t& high,
                   bool& non_ascii) {
  // Room is reserved a window at a time, since `end` may lie far beyond the string.
  constexpr std::ptrdiff_t window = 4096;
  while (at != end) {
    if (high == 0) {
      const std::ptrdiff_t room = std::min(end - at, window);
      const auto run = simd::unescape_run(at, at + room, out.prepare(room), non_ascii);
      out.resize(run.out - out.data());
      const bool window_ended = run.in == at + room;
      at = run.in;
      if (window_ended) continue;
    }
    if (*at == '"') return at;
    do {  // Text that has one \u escape tends to have many in a row.
      if (*at != '\\') return nullptr;
      const escape next = high != 0 ? complete_pair(high, at, end) : read_unit(at, end);
      if (next.state != whole || (high == 0 && is_low_surrogate(next.character))) return nullptr;
      high = high == 0 && is_high_surrogate(next.character) ? next.character : 0;
      if (high == 0) append_utf8(out, next.character);
      at += next.size;
    } while (at != end && *at == '\\');
  }
  return nullptr;
}

}  // namespace

escape read_escape(const char* at, const char* end) {
  const escape first = read_unit(at, end);
  if (first.state != whole) return first;
  if (is_low_surrogate(first.character)) return {lone_surrogate};
  if (!is_high_surrogate(first.character)) return first;
  escape pair = complete_pair(first.character, at + unit_size, end);
  pair.size += unit_size;
  return pair;
}

void append_utf8(text_buffer& out, char32_t character) {
  constexpr std::array<char32_t, 4> lead_bits{0x00, 0xC0, 0xE0, 0xF0};
  const int trailing = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
  char* const bytes = out.prepare(4);
  for (int i = trailing; i > 0; --i, character >>= 6) {
    bytes[i] = static_cast<char>(0x80 | (character & 0x3F));
  }
  bytes[0] = static_cast<char>(lead_bits[trailing] | character);
  out.resize(out.size() + trailing + 1);
}

const char* unescaper::append(const char* content, const char* end, text_buffer& out) {
  const std::size_t size_before = out.size();
  char32_t high = high_surrogate_;
  bool non_ascii = false;
  const char* const quote = decode(content, end, out, high, non_ascii);
  if (quote == nullptr || (non_ascii && !is_utf8({content, quote}))) {
    out.resize(size_before);
    return nullptr;
  }
  high_surrogate_ = high;
  return quote;
}

}  // namespace runnel::json
