#pragma once

#include <cstddef>
#include <cstdint>

/// The vector kernels. Each is written once, compiled for every instruction set that Highway
/// knows, and chosen at run time.
namespace runnel::json::simd {

inline constexpr std::size_t block_size = 64;

/// Classifies `blocks` whole blocks of text, one bit for each byte. `string_stops` marks quotes,
/// backslashes and control characters; `solid` marks all but JSON's whitespace.
void classify(const char* text, std::size_t blocks, std::uint64_t* string_stops,
              std::uint64_t* solid);

/// The first CR or LF, or else `end`.
[[nodiscard]] const char* find_line_end(const char* at, const char* end);

struct unescaped_run {
  const char* in;
  char* out;
};

/// Copies the content of a JSON string, resolving the escapes `\"`, `\\` and `\n`. Stops at the
/// closing quote, at a control character, at the backslash of any other escape, or at `end`.
/// Reads nothing beyond `end`; may write `block_size` bytes beyond what it produces.
/// Sets `non_ascii` if it may have passed such a byte.
unescaped_run unescape_run(const char* in, const char* end, char* out, bool& non_ascii);

/// Whether each `text[i] - lowest[i]`, as an unsigned byte, is at most `spread[i]`.
[[nodiscard]] bool within(const char* text, const char* lowest, const char* spread,
                          std::size_t size);

}  // namespace runnel::json::simd
