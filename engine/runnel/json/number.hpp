#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace runnel::json {

/// A JSON number with its exact digits. A view: it lives as long as the text that it came from.
class number {
 public:
  constexpr number() = default;

  /// Nothing unless all of `text` is one JSON number.
  [[nodiscard]] static std::optional<number> parse(std::string_view text);

  /// The number as it was written.
  [[nodiscard]] constexpr std::string_view digits() const { return digits_; }

  /// The nearest double; infinite or zero beyond a double's range.
  [[nodiscard]] double to_double() const {
    // Both operands are exact, so the division rounds once. Zero goes the long way for its sign.
    constexpr std::int64_t exact_below = std::int64_t{1} << 53;
    if (significand_ != 0 && significand_ < exact_below && significand_ > -exact_below) {
      return static_cast<double>(significand_) / powers_of_ten[scale_];
    }
    return round_digits();
  }

  /// The exact value, if it is whole and fits. `1.0` and `1e2` are whole.
  [[nodiscard]] std::optional<std::int64_t> to_int64() const {
    return scale_ == 0 ? significand_ : signed_from_digits();
  }
  [[nodiscard]] std::optional<std::uint64_t> to_uint64() const;

  // Not part of the API. Nearly every number is *compact*: it has at most 18 digits and no exponent
  // part, and equals `significand() / 10^scale()`. The others are converted when asked for.

  static constexpr std::size_t max_compact_digits = 18;

  /// A number that is not compact. `digits` must follow the JSON grammar.
  constexpr explicit number(std::string_view digits) : digits_(digits), scale_(not_compact) {}

  constexpr number(std::string_view digits, std::int64_t significand, int scale)
      : digits_(digits), significand_(significand), scale_(scale) {}

  [[nodiscard]] constexpr bool is_compact() const { return scale_ != not_compact; }
  [[nodiscard]] constexpr std::int64_t significand() const { return significand_; }
  [[nodiscard]] constexpr int scale() const { return scale_; }

 private:
  static constexpr int not_compact = -1;
  static constexpr std::array<double, max_compact_digits + 1> powers_of_ten{
      1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8, 1e9,
      1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18};

  [[nodiscard]] double round_digits() const;
  [[nodiscard]] std::optional<std::int64_t> signed_from_digits() const;

  std::string_view digits_ = "0";
  std::int64_t significand_ = 0;
  int scale_ = 0;
};

}  // namespace runnel::json
