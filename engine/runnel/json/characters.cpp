#include <runnel/json/characters.hpp>

#include <algorithm>

#include <runnel/json/text.hpp>

namespace runnel::json {

std::size_t utf8_prefix(std::string_view text) {
  // Take valid stretches, halving their length after each that is not, down to one character.
  std::size_t valid = 0;
  for (std::size_t stretch = text.size(); valid < text.size() && stretch != 0;) {
    std::size_t end = std::min(valid + stretch, text.size());
    while (stretch > 4 && end < text.size() && end + 3 > valid + stretch &&
           !starts_character(text[end])) {
      --end;
    }
    if (is_utf8(text.substr(valid, end - valid))) {
      valid = end;
      stretch = std::max<std::size_t>(stretch, 4);
    } else {
      stretch = stretch > 8 ? stretch / 2 : stretch - 1;
    }
  }
  return valid;
}

std::string readable(std::string_view text) {
  constexpr std::size_t window = 256;  // So that many bad bytes do not each cost a whole pass.
  std::string out;
  while (!text.empty()) {
    const std::size_t valid = utf8_prefix(text.substr(0, window));
    out += valid != 0 ? text.substr(0, valid) : "\uFFFD";
    text.remove_prefix(std::max<std::size_t>(valid, 1));
  }
  return out;
}

}  // namespace runnel::json
