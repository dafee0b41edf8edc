#pragma once

#include <cstdint>
#include <string_view>

#include <runnel/json/number.hpp>

namespace runnel::json {

/// Follows the grammar of a number, which may arrive in pieces, and gathers its value on the way.
class number_scanner {
 public:
  /// Consumes what belongs to the number and returns where it stopped. The text must end with a
  /// byte that no number holds, such as a NUL. Call again from there once more has arrived.
  [[gnu::always_inline]] const char* scan(const char* at) {
    switch (place_) {
      case place::start:
        negative_ = *at == '-';
        at += negative_;
        place_ = place::sign;
        [[fallthrough]];
      case place::sign:
        if (!is_digit(*at)) return at;
        if (*at == '0') {
          place_ = place::zero;
          return scan_after_integer(at + 1);
        }
        place_ = place::integer;
        [[fallthrough]];
      case place::integer: at = gather(at); [[fallthrough]];
      case place::zero: return scan_after_integer(at);
      case place::point:
      case place::fraction: return scan_fraction(at);
      default: return scan_exponent(at);
    }
  }

  /// Whether what was consumed is a number, should it end here.
  [[nodiscard]] bool is_whole() const { return place_ >= place::zero; }

  /// `digits` is all that was consumed.
  [[nodiscard]] number value(std::string_view digits) const {
    if (place_ == place::exponent || digits.size() > number::max_compact_digits) [[unlikely]] {
      return number{digits};
    }
    const auto magnitude = static_cast<std::int64_t>(magnitude_);
    return {digits, negative_ ? -magnitude : magnitude, scale_};
  }

 private:
  enum class place : std::uint8_t {
    start,
    sign,
    point,
    exponent_mark,
    exponent_sign,  // More must follow.
    zero,
    integer,
    fraction,
    exponent,
  };

  static bool is_digit(char c) { return static_cast<unsigned char>(c - '0') < 10; }

  [[gnu::always_inline]] const char* gather(const char* at) {
    // Wraps around on a long number, which is not compact and so never uses it.
    std::uint64_t magnitude = magnitude_;
    for (; is_digit(*at); ++at) magnitude = 10 * magnitude + static_cast<unsigned char>(*at - '0');
    magnitude_ = magnitude;
    return at;
  }

  [[gnu::always_inline]] const char* scan_after_integer(const char* at) {
    if (*at != '.') return scan_exponent_mark(at);
    place_ = place::point;
    return scan_fraction(at + 1);
  }

  [[gnu::always_inline]] const char* scan_fraction(const char* at) {
    const char* const end = gather(at);
    if (end == at && place_ == place::point) return at;
    scale_ += static_cast<int>(end - at);
    place_ = place::fraction;
    return scan_exponent_mark(end);
  }

  [[gnu::always_inline]] const char* scan_exponent_mark(const char* at) {
    if (*at != 'e' && *at != 'E') [[likely]]
      return at;
    place_ = place::exponent_mark;
    return scan_exponent(at + 1);
  }

  [[gnu::always_inline]] const char* scan_exponent(const char* at) {
    if (place_ == place::exponent_mark && (*at == '+' || *at == '-')) {
      place_ = place::exponent_sign;
      ++at;
    }
    for (; is_digit(*at); ++at) place_ = place::exponent;
    return at;
  }

  std::uint64_t magnitude_ = 0;
  int scale_ = 0;
  place place_ = place::start;
  bool negative_ = false;
};

}  // namespace runnel::json
