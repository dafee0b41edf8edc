#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

namespace runnel::json {

/// A number's exact value, `digits * 10^exponent`, with no zero at either end of the digits.
/// Equal numbers have equal members: zero has no digits, sign or exponent.
struct decimal {
  bool negative = false;
  std::string digits{};
  std::int64_t exponent = 0;  ///< A written exponent saturates at 2^58.

  decimal() = default;

  /// `text` must follow the JSON grammar.
  explicit decimal(std::string_view text) { assign(text); }
  void assign(std::string_view text);

  [[nodiscard]] bool is_zero() const { return digits.empty(); }
  [[nodiscard]] bool is_whole() const { return exponent >= 0; }

  /// How many digits stand before the point; negative if zeros follow it.
  [[nodiscard]] std::int64_t magnitude() const { return std::ssize(digits) + exponent; }

  bool operator==(const decimal&) const = default;
  std::strong_ordering operator<=>(const decimal& other) const;
};

}  // namespace runnel::json
