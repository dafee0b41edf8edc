#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace runnel::validation {

__extension__ using int128 = __int128;
__extension__ using uint128 = unsigned __int128;

/// A word's size and up to 16 of its bytes: all of them, for most keys and enum words.
class fingerprint {
 public:
  static constexpr std::size_t max_exact_size = 16;

  /// Equal to no word's.
  fingerprint() = default;

  /// Overlapping loads cover any size from 4 to 16 without a branch on it.
  [[gnu::always_inline]] explicit fingerprint(std::string_view word) : size_(word.size()) {
    const char* const first = word.data();
    if (size_ >= 4) {
      const char* const last = first + size_ - 4;
      const std::size_t stride = size_ >= 8 ? 4 : 0;
      head_ = load<std::uint32_t>(first) << 32 | load<std::uint32_t>(first + stride);
      tail_ = load<std::uint32_t>(last) << 32 | load<std::uint32_t>(last - stride);
    } else if (size_ > 0) {
      head_ = load<std::uint8_t>(first) << 16 | load<std::uint8_t>(first + size_ / 2) << 8 |
              load<std::uint8_t>(first + size_ - 1);
    }
  }

  /// Whether equal fingerprints mean equal words.
  [[nodiscard]] bool is_exact() const { return size_ <= max_exact_size; }
  [[nodiscard]] std::size_t size() const { return size_; }

  [[nodiscard]] std::size_t hash() const {
    // Neither mask is UTF-8, so no word can zero a factor.
    const uint128 product =
        uint128{head_ ^ 0xff51afd7ed558ccdU} * ((tail_ ^ 0xc4ceb9fe1a85ec53U) + size_);
    return static_cast<std::size_t>(product >> 64) ^ static_cast<std::size_t>(product);
  }

  [[nodiscard]] bool operator==(const fingerprint& other) const {
    return ((head_ ^ other.head_) | (tail_ ^ other.tail_) | (size_ ^ other.size_)) == 0;
  }

 private:
  template <class Unit>
  static std::uint64_t load(const char* at) {
    Unit unit;
    std::memcpy(&unit, at, sizeof unit);
    return unit;
  }

  std::uint64_t head_ = 0;
  std::uint64_t tail_ = 0;
  std::size_t size_ = SIZE_MAX;
};

/// A set of byte strings, numbered from 0 in the order in which they were added.
class word_table {
 public:
  static constexpr std::uint32_t absent = UINT32_MAX;

  [[nodiscard]] std::uint32_t size() const { return static_cast<std::uint32_t>(entries_.size()); }
  [[nodiscard]] bool empty() const { return entries_.empty(); }

  /// Valid until the next change.
  [[nodiscard]] std::string_view operator[](std::uint32_t number) const {
    return {text_.data() + entries_[number].offset, entries_[number].print.size()};
  }

  /// The word's number, or `absent`.
  [[nodiscard]] std::uint32_t find(std::string_view word) const {
    return slots_.empty() ? absent : slots_[place_of(word, hash_of(word))].number;
  }
  [[nodiscard]] bool contains(std::string_view word) const { return find(word) != absent; }

  /// One probe, inline. True only for a word that it holds, and for nearly all the short ones.
  /// The table must not be empty.
  [[nodiscard, gnu::always_inline]] bool surely_contains(std::string_view word) const {
    const fingerprint print{word};
    const std::uint32_t number = slots_[print.hash() & (slots_.size() - 1)].number;
    return number != absent && entries_[number].print == print && print.is_exact();
  }

  /// The word's number, which is the old `size()` if it is new.
  std::uint32_t add(std::string_view word);

  /// Keeps the memory.
  void clear();

 private:
  struct entry {
    fingerprint print;
    std::size_t offset;
  };

  /// With the hash at hand, neither a probe nor growth has to fetch other words.
  struct slot {
    std::uint32_t number = absent;
    std::uint32_t hash = 0;
  };

  [[nodiscard]] static std::uint32_t hash_of(std::string_view word) {
    const fingerprint print{word};
    return static_cast<std::uint32_t>(print.is_exact() ? print.hash()
                                                       : std::hash<std::string_view>{}(word));
  }

  /// Of the slot that holds the word, or else of the free one that would.
  [[nodiscard]] std::size_t place_of(std::string_view word, std::uint32_t hash) const {
    for (std::size_t place = hash;; ++place) {
      place &= slots_.size() - 1;
      const slot found = slots_[place];
      if (found.number == absent || (found.hash == hash && (*this)[found.number] == word))
        return place;
    }
  }

  void grow();

  std::string text_;
  std::vector<entry> entries_;
  std::vector<slot> slots_;
  std::vector<slot> outgrown_;  ///< Kept, so that a table that was cleared regrows in place.
};

}  // namespace runnel::validation
