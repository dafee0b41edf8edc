#pragma once

#include <array>
#include <cstdint>

#include <runnel/json/decimal.hpp>
#include <runnel/json/number.hpp>
#include <runnel/schema/word_table.hpp>

namespace runnel::validation {

/// The compact numbers between two bounds. In units of 10^-18 each compact number is a 128-bit
/// integer, so the test is exact and takes one multiplication.
class compact_range {
 public:
  static constexpr unsigned finest_scale = json::number::max_compact_digits;

  /// Holds nothing.
  compact_range() = default;

  /// Every compact number, or those written without a fraction.
  explicit compact_range(bool integers_only) : scales_(integers_only ? 1 : finest_scale + 1) {}

  void bound_below(const json::decimal& limit, bool exclusive);
  void bound_above(const json::decimal& limit, bool exclusive);

  [[nodiscard]] bool contains(const json::number& value) const {
    const auto scale = static_cast<unsigned>(value.scale());  // Huge unless it is compact.
    if (scale >= scales_) return false;
    const int128 units = int128{value.significand()} * units_by_scale[scale];
    return units >= lowest_ && units <= highest_;
  }

 private:
  static constexpr auto units_by_scale = [] {
    std::array<std::int64_t, finest_scale + 1> units{};
    units.back() = 1;
    for (unsigned scale = finest_scale; scale > 0; --scale) units[scale - 1] = 10 * units[scale];
    return units;
  }();

  int128 lowest_ = -(int128{1} << 126);
  int128 highest_ = int128{1} << 126;
  unsigned scales_ = 0;
};

/// The most significant digits that `multipleOf` may have.
inline constexpr std::size_t max_divisor_digits = 36;

/// Exact. `divisor` is positive.
[[nodiscard]] bool is_multiple(const json::decimal& value, const json::decimal& divisor);

}  // namespace runnel::validation
