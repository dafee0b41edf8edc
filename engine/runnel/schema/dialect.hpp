#pragma once

#include <string>
#include <string_view>

#include <runnel/json/tree.hpp>

namespace runnel::validation {

/// The value of the keyword that 2020-12 calls `name`, also if it is spelled in snake_case, as
/// protobuf JSON allows. Null if the subschema lacks it.
[[nodiscard]] inline const json::tree* find_keyword(const json::tree& subschema,
                                                    std::string_view name) {
  const auto is_spelling = [name](std::string_view key) {
    for (const char c : name) {
      const bool is_capital = c >= 'A' && c <= 'Z';
      if (is_capital && key.size() > 1 && key[0] == '_' && key[1] == c - 'A' + 'a') {
        key.remove_prefix(2);
      } else if (key.starts_with(c)) {
        key.remove_prefix(1);
      } else {
        return false;
      }
    }
    return key.empty();
  };
  const json::tree* found = nullptr;
  for (const auto& [key, value] : subschema.members()) {
    if (key == name) return &value;
    if (key.size() > name.size() && is_spelling(key)) found = &value;
  }
  return found;
}

/// OpenAPI writes the names of types in capitals.
[[nodiscard]] inline std::string recased(std::string_view name, bool capitals) {
  const char from = capitals ? 'a' : 'A';
  std::string out{name};
  for (char& c : out) {
    if (c >= from && c < from + 26) c ^= 'a' ^ 'A';
  }
  return out;
}

}  // namespace runnel::validation
