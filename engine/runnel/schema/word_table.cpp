#include <runnel/schema/word_table.hpp>

#include <algorithm>

namespace runnel::validation {

std::uint32_t word_table::add(std::string_view word) {
  // Sparse, because a second probe costs a mispredicted branch.
  constexpr std::size_t slots_per_word = 4;
  constexpr std::size_t fewest_slots = 64;
  if (slots_per_word * entries_.size() >= slots_.size()) {
    slots_.assign(std::max(2 * slots_.size(), fewest_slots), absent);
    for (std::uint32_t number = 0; number < size(); ++number) {
      slots_[slot_of((*this)[number])] = number;
    }
  }
  std::uint32_t& number = slots_[slot_of(word)];
  if (number == absent) {
    number = size();
    entries_.push_back({fingerprint{word}, text_.size()});
    text_ += word;
  }
  return number;
}

void word_table::clear() {
  text_.clear();
  entries_.clear();
  slots_.clear();
}

}  // namespace runnel::validation
