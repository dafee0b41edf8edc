#include <runnel/json/key_stack.hpp>

#include <algorithm>
#include <bit>
#include <cstring>

namespace runnel::json {
namespace {

/// Seeded, unlike std::hash, so that no prepared set of keys makes the tables slow.
std::uint32_t hash(std::string_view key) {
  static const char randomly_placed = 0;
  const auto seed = reinterpret_cast<std::uintptr_t>(&randomly_placed);
  __extension__ using wide = unsigned __int128;
  const std::uint64_t multiplier = seed * 0x9E37'79B9'7F4A'7C15 | 1;
  std::uint64_t state = multiplier ^ key.size();
  for (std::size_t at = 0; at < key.size(); at += 8) {
    std::uint64_t word = 0;
    std::memcpy(&word, key.data() + at, std::min<std::size_t>(8, key.size() - at));
    const wide product = wide{state ^ word} * multiplier;
    state = static_cast<std::uint64_t>(product ^ product >> 64);
  }
  return static_cast<std::uint32_t>(state * 0x9E37'79B9'7F4A'7C15 >> 32);
}

/// The first slot for `hash` that is free or that `matches`.
template <class Slot, class Matches>
Slot& probe(std::vector<Slot>& slots, std::uint64_t hash, Matches matches) {
  std::size_t at = hash * slots.size() >> 32;
  while (slots[at].ordinal != 0 && !matches(slots[at])) at = (at + 1) & (slots.size() - 1);
  return slots[at];
}

}  // namespace

std::string_view key_stack::keep(std::string_view key) {
  if (copies_in_use_ == copies_.size()) copies_.push_back({0, std::make_unique<std::string>()});
  copy& next = copies_[copies_in_use_++];
  next.position = keys_.size();
  return next.bytes->assign(key);
}

bool key_stack::contains(const scope& object, std::string_view key) {
  constexpr std::size_t worth_a_table = 24;
  if (keys_.size() - object.first < worth_a_table) {
    const auto first = keys_.begin() + static_cast<std::ptrdiff_t>(object.first);
    return std::find(first, keys_.end(), key) != keys_.end();
  }
  std::vector<slot>& slots = updated_table(object).slots;
  const std::uint32_t code = hash(key);
  return probe(slots, code, [&](slot taken) {
           return taken.hash == code && keys_[object.first + taken.ordinal - 1] == key;
         }).ordinal != 0;
}

key_stack::table& key_stack::updated_table(const scope& object) {
  if (tables_in_use_ == 0 || tables_[tables_in_use_ - 1].first != object.first) {
    if (tables_in_use_ == tables_.size()) tables_.emplace_back();
    table& fresh = tables_[tables_in_use_++];
    fresh.first = fresh.end = object.first;
    fresh.slots.clear();
  }
  table& index = tables_[tables_in_use_ - 1];
  const auto add = [&](slot added) {
    probe(index.slots, added.hash, [](slot) { return false; }) = added;
  };

  if (const std::size_t count = keys_.size() - index.first; 2 * count > index.slots.size()) {
    // Slots lie in the order of their hashes, so this reads and writes memory from start to end.
    outgrown_ = index.slots;
    index.slots.assign(std::bit_ceil(3 * count), {});
    for (const slot moved : outgrown_) {
      if (moved.ordinal != 0) add(moved);
    }
  }
  for (; index.end < keys_.size(); ++index.end) {
    add({hash(keys_[index.end]), static_cast<std::uint32_t>(index.end - index.first + 1)});
  }
  return index;
}

void key_stack::release(const scope& object) {
  while (copies_in_use_ != 0 && copies_[copies_in_use_ - 1].position >= object.first) {
    --copies_in_use_;
  }
  while (tables_in_use_ != 0 && tables_[tables_in_use_ - 1].first >= object.first) --tables_in_use_;
}

}  // namespace runnel::json
