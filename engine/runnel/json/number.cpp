#include <runnel/json/number.hpp>

#include <algorithm>
#include <charconv>
#include <limits>
#include <string>

#include <runnel/json/number_scanner.hpp>

namespace runnel::json {
namespace {

/// A number's magnitude as `digits * 10^exponent`, with no zero at either end of the digits.
struct scientific {
  std::string digits;
  std::int64_t exponent = 0;
};

std::int64_t saturated_exponent(std::string_view text) {
  constexpr std::int64_t beyond_any_length = std::int64_t{1} << 40;
  std::int64_t magnitude = 0;
  for (const char c : text) {
    if (c >= '0') magnitude = std::min(10 * magnitude + (c - '0'), beyond_any_length);
  }
  return text.starts_with('-') ? -magnitude : magnitude;
}

scientific split(std::string_view text) {
  scientific parts;
  if (const auto mark = text.find_first_of("eE"); mark != std::string_view::npos) {
    parts.exponent = saturated_exponent(text.substr(mark + 1));
    text = text.substr(0, mark);
  }
  if (const auto point = text.find('.'); point != std::string_view::npos) {
    parts.exponent -= static_cast<std::int64_t>(text.size() - point - 1);
  }
  for (const char c : text) {
    if (c > '0' || (c == '0' && !parts.digits.empty())) parts.digits += c;
  }
  for (; parts.digits.ends_with('0'); parts.digits.pop_back()) ++parts.exponent;
  return parts;
}

template <class Integer>
std::optional<Integer> exact_integer(std::string_view text) {
  auto [digits, exponent] = split(text);
  if (digits.empty()) return 0;
  if (exponent < 0 || exponent > std::numeric_limits<Integer>::digits10) return std::nullopt;
  digits.append(exponent, '0');
  if (text.starts_with('-')) digits.insert(digits.begin(), '-');
  Integer value{};
  const auto parsed = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  return parsed.ec == std::errc{} ? std::optional{value} : std::nullopt;
}

}  // namespace

std::optional<number> number::parse(std::string_view text) {
  const std::string terminated{text};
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
  const auto [digits, exponent] = split(digits_);
  const bool too_large = exponent + std::ssize(digits) > 0;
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
