#include <runnel/json/key_stack.hpp>

#include <algorithm>
#include <bit>
#include <cstring>

namespace runnel::json {
namespace {

/// Seeded, unlike std::hash, so that no prepared set of keys makes the tables slow.
std::size_t hash(std::string_view key, std::uint64_t seed) {
  __extension__ using wide = unsigned __int128;
  const std::uint64_t multiplier = seed * 0x9E37'79B9'7F4A'7C15 | 1;
  std::uint64_t state = multiplier ^ key.size();
  for (std::size_t at = 0; at < key.size(); at += 8) {
    std::uint64_t word = 0;
    std::memcpy(&word, key.data() + at, std::min<std::size_t>(8, key.size() - at));
    const wide product = wide{state ^ word} * multiplier;
    state = static_cast<std::uint64_t>(product ^ product >> 64);
  }
  return state * 0x9E37'79B9'7F4A'7C15 >> 32;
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
  if (keys_.size() - object.first >= worth_a_table) {
    return slot_for(updated_table(object), key) != 0;
  }
  const auto first = keys_.begin() + static_cast<std::ptrdiff_t>(object.first);
  return std::find(first, keys_.end(), key) != keys_.end();
}

key_stack::table& key_stack::updated_table(const scope& object) {
  if (tables_in_use_ == 0 || tables_[tables_in_use_ - 1].first != object.first) {
    if (tables_in_use_ == tables_.size()) tables_.emplace_back();
    table& fresh = tables_[tables_in_use_++];
    fresh.first = object.first;
    fresh.slots.clear();
  }
  table& index = tables_[tables_in_use_ - 1];
  if (const std::size_t count = keys_.size() - index.first; 2 * count > index.slots.size()) {
    index.slots.assign(std::bit_ceil(3 * count), 0);
    index.end = index.first;
  }
  for (; index.end < keys_.size(); ++index.end) slot_for(index, keys_[index.end]) = index.end + 1;
  return index;
}

std::size_t& key_stack::slot_for(table& index, std::string_view key) const {
  const std::size_t mask = index.slots.size() - 1;
  std::size_t at = hash(key, reinterpret_cast<std::uintptr_t>(index.slots.data())) & mask;
  while (index.slots[at] != 0 && keys_[index.slots[at] - 1] != key) at = (at + 1) & mask;
  return index.slots[at];
}

void key_stack::release(const scope& object) {
  while (copies_in_use_ != 0 && copies_[copies_in_use_ - 1].position >= object.first) {
    --copies_in_use_;
  }
  while (tables_in_use_ != 0 && tables_[tables_in_use_ - 1].first >= object.first) --tables_in_use_;
}

}  // namespace runnel::json
