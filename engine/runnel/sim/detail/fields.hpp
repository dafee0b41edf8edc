#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <runnel/json/tree.hpp>

// Protobuf's JSON takes each name in camelCase or snake_case, and an integer as a string too.
namespace runnel::sim::detail {

[[nodiscard]] constexpr bool is_upper(char letter) { return letter >= 'A' && letter <= 'Z'; }

[[nodiscard]] inline std::string lower_case(std::string_view word) {
  std::string spelled{word};
  for (char& letter : spelled) {
    if (is_upper(letter)) letter = static_cast<char>(letter - 'A' + 'a');
  }
  return spelled;
}

[[nodiscard]] inline std::string snake_case(std::string_view camel_case) {
  std::string spelled;
  for (const char letter : camel_case) {
    if (is_upper(letter)) spelled += '_';
    spelled += letter;
  }
  return lower_case(spelled);
}

/// The member in either spelling, or null.
[[nodiscard]] inline const json::tree& field(const json::tree& object, const char* camel_case) {
  const json::tree* found = object.find(camel_case);
  return found != nullptr ? *found : object[snake_case(camel_case)];
}

[[nodiscard]] inline bool is_set(const json::tree& value) { return !value.is(json::type::null); }

[[nodiscard]] inline std::optional<std::int64_t> integer(const json::tree& value) {
  if (value.is(json::type::number)) return value.as_number().to_int64();
  const auto parsed = json::number::parse(value.as_string());
  return parsed ? parsed->to_int64() : std::nullopt;
}

}  // namespace runnel::sim::detail
