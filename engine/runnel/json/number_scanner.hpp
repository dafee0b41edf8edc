#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

#include <runnel/json/number.hpp>

namespace runnel::json {

/// Follows the grammar of a number, which may arrive in pieces, and gathers its value on the way.
class number_scanner {
 public:
  /// Consumes what belongs to the number and returns where it stopped. The text must end with a
  /// byte that no number holds, such as a NUL, and 7 more must be readable. Call again from there
  /// once more has arrived.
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

  /// Takes a run of digits eight at a time, with no branch on the length of a short one.
  [[gnu::always_inline]] const char* gather(const char* at) {
    constexpr std::uint64_t each_byte = 0x0101'0101'0101'0101;
    static constexpr std::array<std::uint32_t, 9> shift_left{
        1, 10, 100, 1000, 10'000, 100'000, 1'000'000, 10'000'000, 100'000'000};
    for (;;) {
      std::uint64_t word = 0;
      std::memcpy(&word, at, sizeof word);
      word ^= each_byte * '0';
      const std::uint64_t not_digits = (word | (word + each_byte * (0x80 - 10))) & each_byte * 0x80;
      const int count = std::countr_zero(not_digits) / 8;
      if (count == 0) return at;
      // Joins digits into pairs, fours and eight, after dropping what follows them.
      word <<= 64 - 8 * count;
      word = (word * (10 << 8 | 1)) >> 8 & 0x00FF'00FF'00FF'00FF;
      word = (word * (100 << 16 | 1)) >> 16 & 0x0000'FFFF'0000'FFFF;
      word = (word * (std::uint64_t{10'000} << 32 | 1)) >> 32;
      // Wraps around on a long number, which is not compact and so never uses it.
      magnitude_ = magnitude_ * shift_left[count] + word;
      at += count;
      if (not_digits != 0) [[likely]]
        return at;
    }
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
