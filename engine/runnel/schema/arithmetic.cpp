#include <runnel/schema/arithmetic.hpp>

#include <algorithm>

namespace runnel::validation {
namespace {

/// The integer that the first `count` digits make, with zeros where they run out.
int128 leading(const json::decimal& value, std::int64_t count) {
  int128 sum = 0;
  for (std::int64_t i = 0; i < count; ++i) {
    sum = 10 * sum + (i < std::ssize(value.digits) ? value.digits[i] - '0' : 0);
  }
  return sum;
}

struct rounded {
  int128 floor;
  bool is_exact;
};

/// In the units of a `compact_range`. What lies beyond every compact number stays beyond them.
rounded to_units(const json::decimal& value) {
  constexpr std::int64_t scale = compact_range::finest_scale;
  const bool is_exact = value.exponent >= -scale;
  const int128 units = leading(value, std::min(value.magnitude(), scale + 1) + scale);
  return {value.negative ? -units - (is_exact ? 0 : 1) : units, is_exact};
}

}  // namespace

void compact_range::bound_below(const json::decimal& limit, bool exclusive) {
  const auto [floor, is_exact] = to_units(limit);
  lowest_ = std::max(lowest_, is_exact && !exclusive ? floor : floor + 1);
}

void compact_range::bound_above(const json::decimal& limit, bool exclusive) {
  const auto [floor, is_exact] = to_units(limit);
  highest_ = std::min(highest_, is_exact && exclusive ? floor - 1 : floor);
}

bool is_multiple(const json::decimal& value, const json::decimal& divisor) {
  if (value.is_zero()) return true;
  // The value's digits end in no zero, so they cannot make up for a missing power of ten.
  if (value.exponent < divisor.exponent) return false;

  const int128 modulus = leading(divisor, std::ssize(divisor.digits));
  int128 remainder = 0;
  for (const char digit : value.digits) remainder = (10 * remainder + (digit - '0')) % modulus;
  // Zeros bring only twos and fives, of which the modulus has fewer than four for each digit.
  auto zeros = std::min(value.exponent - divisor.exponent, 4 * std::ssize(divisor.digits));
  for (; zeros > 0 && remainder != 0; --zeros) remainder = 10 * remainder % modulus;
  return remainder == 0;
}

}  // namespace runnel::validation
