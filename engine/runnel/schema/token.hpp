#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include <runnel/json/characters.hpp>
#include <runnel/json/number.hpp>
#include <runnel/json/type.hpp>

namespace runnel::validation {

/// What the validator was just told. Its views last for that call.
struct token {
  enum class kind : std::uint8_t {
    scalar,
    key,
    opening,   ///< Of an object, array or string.
    overlong,  ///< The character of a string that comes after `count` of them.
    closing,   ///< Of an object or array with `count` values.
  };

  kind what = kind::scalar;
  json::type type = json::type::null;
  std::string_view text{};  ///< A string's or key's content; the JSON of another scalar.
  const json::number* number = nullptr;
  std::int64_t count = 0;
};

[[nodiscard]] inline std::int64_t count_characters(std::string_view text) {
  return std::ranges::count_if(text, [](char byte) { return json::starts_character(byte); });
}

/// The first `count` characters, or all that there are.
[[nodiscard]] inline std::string_view first_characters(std::string_view text, std::int64_t count) {
  const auto* const end = std::ranges::find_if(
      text, [&count](char byte) { return json::starts_character(byte) && count-- == 0; });
  return {text.begin(), end};
}

}  // namespace runnel::validation
