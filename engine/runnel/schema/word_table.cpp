#include <runnel/schema/word_table.hpp>

#include <algorithm>

namespace runnel::validation {

std::uint32_t word_table::add(std::string_view word) {
  // Sparse, because a second probe costs a mispredicted branch.
  constexpr std::size_t slots_per_word = 4;
  if (slots_per_word * entries_.size() >= slots_.size()) grow();
  const std::uint32_t hash = hash_of(word);
  slot& found = slots_[place_of(word, hash)];
  if (found.number == absent) {
    found = {size(), hash};
    entries_.push_back({fingerprint{word}, text_.size()});
    text_ += word;
  }
  return found.number;
}

void word_table::grow() {
  constexpr std::size_t fewest_slots = 64;
  outgrown_ = slots_;
  slots_.assign(std::max(2 * slots_.size(), fewest_slots), {});
  const std::size_t mask = slots_.size() - 1;
  for (const slot moved : outgrown_) {
    if (moved.number == absent) continue;
    std::size_t place = moved.hash & mask;
    while (slots_[place].number != absent) place = (place + 1) & mask;
    slots_[place] = moved;
  }
}

void word_table::clear() {
  text_.clear();
  entries_.clear();
  slots_.clear();
}

}  // namespace runnel::validation
