#include <runnel/schema/speller.hpp>

#include <algorithm>
#include <array>
#include <span>

namespace runnel::validation {
namespace {

template <class T>
std::string_view bytes_of(std::span<T> values) {
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

}  // namespace

std::string_view speller::spell(const token& scalar) {
  spelling_.assign(1, static_cast<char>(scalar.type));
  if (scalar.type != json::type::number) return spelling_ += scalar.text;
  decimal_.assign(scalar.text);
  spelling_ += decimal_.negative ? '-' : '+';
  spelling_ += bytes_of(std::span<const std::int64_t>{&decimal_.exponent, 1});
  return spelling_ += decimal_.digits;
}

void speller::open() { open_.push_back({open_parts_.size(), serials_++}); }

void speller::add(std::string_view spelling) {
  const std::uint32_t known = known_->find(spelling);
  open_parts_.push_back(known != word_table::absent ? known
                                                    : known_->size() + parts_.add(spelling));
}

std::string_view speller::close(json::type container) {
  const auto parts = std::span{open_parts_}.subspan(open_.back().first_part);
  spelling_.assign(1, static_cast<char>(container));
  if (container == json::type::array) {
    spelling_ += bytes_of(parts);
  } else {
    members_.clear();
    for (std::size_t key = 0; key < parts.size(); key += 2) {
      members_.push_back(std::uint64_t{parts[key]} << 32 | parts[key + 1]);
    }
    std::ranges::sort(members_);
    spelling_ += bytes_of(std::span{members_});
  }
  open_parts_.resize(open_.back().first_part);
  open_.pop_back();
  return spelling_;
}

bool speller::last_item_repeats() {
  const std::array membership{open_.back().serial, open_parts_.back()};
  const std::uint32_t next = memberships_.size();
  return memberships_.add(bytes_of(std::span<const std::uint32_t>{membership})) != next;
}

void speller::clear() {
  parts_.clear();
  memberships_.clear();
  open_parts_.clear();
  open_.clear();
  serials_ = 0;
}

}  // namespace runnel::validation
