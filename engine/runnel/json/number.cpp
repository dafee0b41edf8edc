#include <runnel/json/number.hpp>

#include <charconv>
#include <limits>
#include <string>

#include <runnel/json/decimal.hpp>
#include <runnel/json/number_scanner.hpp>

namespace runnel::json {
namespace {

template <class Integer>
std::optional<Integer> exact_integer(std::string_view text) {
  auto [negative, digits, exponent] = decimal{text};
  if (digits.empty()) return 0;
  if (exponent < 0 || exponent > std::numeric_limits<Integer>::digits10) return std::nullopt;
  digits.append(exponent, '0');
  if (negative) digits.insert(digits.begin(), '-');
  Integer value{};
  const auto parsed = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  return parsed.ec == std::errc{} ? std::optional{value} : std::nullopt;
}

}  // namespace

std::optional<number> number::parse(std::string_view text) {
  const std::string terminated = std::string{text}.append(7, '\0');
  number_scanner scanner;
  const char* const end = scanner.scan(terminated.c_str());
  if (end != terminated.c_str() + text.size() || !scanner.is_whole()) return std::nullopt;
  return scanner.value(text);
}

double number::round_digits() const {
  double value = 0;
  if (std::from_chars(digits_.data(), digits_.data() + digits_.size(), value).ec == std::errc{}) {
    return value;
  }
  const bool too_large = decimal{digits_}.magnitude() > 0;
  value = too_large ? std::numeric_limits<double>::infinity() : 0.0;
  return digits_.starts_with('-') ? -value : value;
}

std::optional<std::int64_t> number::signed_from_digits() const {
  return exact_integer<std::int64_t>(digits_);
}

std::optional<std::uint64_t> number::to_uint64() const {
  if (scale_ == 0 && significand_ >= 0) return significand_;
  return exact_integer<std::uint64_t>(digits_);
}

}  // namespace runnel::json
