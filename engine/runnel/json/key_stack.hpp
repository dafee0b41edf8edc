#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace runnel::json {

/// The keys of all open objects, to find one that repeats. A 64-bit filter settles nearly every
/// key of a small object; a large one gets a hash table, so the cost per key stays constant.
class key_stack {
 public:
  /// One object's share. Scopes close in the reverse order of opening.
  struct scope {
    std::size_t first = 0;
    std::uint64_t filter = 0;
  };

  [[nodiscard]] scope open() const { return {keys_.size(), 0}; }

  void close(const scope& object) {
    keys_.erase(keys_.begin() + static_cast<std::ptrdiff_t>(object.first), keys_.end());
    if (copies_in_use_ + tables_in_use_ != 0) [[unlikely]]
      release(object);
  }

  /// Returns false if the innermost object has `key` already. Keeps the view, not its bytes.
  [[nodiscard, gnu::always_inline]] bool insert(scope& object, std::string_view key) {
    const std::size_t sketch = key.empty() ? 0 : 5 * key.front() + 3 * key.back() + key.size();
    const std::uint64_t bit = std::uint64_t{1} << sketch % 64;
    if ((object.filter & bit) != 0 && contains(object, key)) [[unlikely]]
      return false;
    object.filter |= bit;
    keys_.emplace_back(key.data(), key.size());
    return true;
  }

  /// Copies a key that is about to be inserted. The copy lasts until its object closes.
  [[nodiscard]] std::string_view keep(std::string_view key);

  /// The views, for their owner to mend when the text behind them moves.
  [[nodiscard]] std::vector<std::string_view>& views() { return keys_; }

  void clear() { close({}); }

 private:
  struct copy {
    std::size_t position;
    std::unique_ptr<std::string> bytes;
  };

  /// With the hash at hand, a probe seldom has to fetch a key.
  struct slot {
    std::uint32_t hash = 0;
    std::uint32_t ordinal = 0;  ///< Of the key in its object, from 1; 0 if the slot is free.
  };

  /// Open addressing over `keys_[first, end)`.
  struct table {
    std::size_t first;
    std::size_t end;
    std::vector<slot> slots;
  };

  bool contains(const scope& object, std::string_view key);
  table& updated_table(const scope& object);
  void release(const scope& object);

  std::vector<std::string_view> keys_;
  // Both are pools: entries beyond those in use keep their memory.
  std::vector<copy> copies_;
  std::vector<table> tables_;
  std::size_t copies_in_use_ = 0;
  std::size_t tables_in_use_ = 0;
  std::vector<slot> outgrown_;
};

}  // namespace runnel::json
