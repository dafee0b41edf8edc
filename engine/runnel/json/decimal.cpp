#include <runnel/json/decimal.hpp>

#include <algorithm>
#include <tuple>

namespace runnel::json {
namespace {

std::int64_t saturated_exponent(std::string_view text) {
  constexpr std::int64_t beyond_any_length = std::int64_t{1} << 58;
  std::int64_t magnitude = 0;
  for (const char c : text) {
    if (c >= '0') magnitude = std::min(10 * magnitude + (c - '0'), beyond_any_length);
  }
  return text.starts_with('-') ? -magnitude : magnitude;
}

int sign(const decimal& value) {
  if (value.is_zero()) return 0;
  return value.negative ? -1 : 1;
}

}  // namespace

void decimal::assign(std::string_view text) {
  digits.clear();
  exponent = 0;
  if (const auto mark = text.find_first_of("eE"); mark != std::string_view::npos) {
    exponent = saturated_exponent(text.substr(mark + 1));
    text = text.substr(0, mark);
  }
  if (const auto point = text.find('.'); point != std::string_view::npos) {
    exponent -= static_cast<std::int64_t>(text.size() - point - 1);
  }
  for (const char c : text) {
    if (c > '0' || (c == '0' && !digits.empty())) digits += c;
  }
  for (; digits.ends_with('0'); digits.pop_back()) ++exponent;
  if (is_zero()) exponent = 0;
  negative = !is_zero() && text.starts_with('-');
}

std::strong_ordering decimal::operator<=>(const decimal& other) const {
  if (sign(*this) != sign(other)) return sign(*this) <=> sign(other);
  const std::tuple mine{magnitude(), std::string_view{digits}};
  const std::tuple theirs{other.magnitude(), std::string_view{other.digits}};
  return negative ? theirs <=> mine : mine <=> theirs;
}

}  // namespace runnel::json
