#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <runnel/json/tree.hpp>

// Protobuf's JSON takes each name in camelCase or snake_case, and an integer as a string too.
namespace runnel::sim::detail {

[[nodiscard]] inline std::string snake_case(std::string_view name) {
  std::string spelled;
  for (const char letter : name) {
    const bool is_upper = letter >= 'A' && letter <= 'Z';
    if (is_upper && !spelled.empty() && spelled.back() >= 'a' && spelled.back() <= 'z' &&
        name.front() >= 'a') {
      spelled += '_';
    }
    spelled += is_upper ? static_cast<char>(letter - 'A' + 'a') : letter;
  }
  return spelled;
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
