#include <runnel/reply/repetition.hpp>

#include <vector>

namespace runnel {

std::size_t repeating_tail(std::string_view text) {
  constexpr std::size_t min_repeats = 4;
  // Knuth, Morris and Pratt's table, over the text read backwards: an end of `length` bytes
  // repeats with the period `length - border[length]`.
  const auto from_end = text.rbegin();
  std::vector<std::ptrdiff_t> border(text.size() + 1, 0);
  std::size_t longest = 0;
  for (std::ptrdiff_t length = 2; length <= std::ssize(text); ++length) {
    std::ptrdiff_t matched = border[length - 1];
    while (matched > 0 && from_end[length - 1] != from_end[matched]) matched = border[matched];
    border[length] = matched + (from_end[length - 1] == from_end[matched] ? 1 : 0);
    if (static_cast<std::size_t>(length / (length - border[length])) >= min_repeats)
      longest = length;
  }
  return longest;
}

}  // namespace runnel
