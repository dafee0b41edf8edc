#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace runnel::json {

enum class type : std::uint8_t { null, boolean, number, string, array, object };

[[nodiscard]] constexpr std::string_view to_string(type of) {
  constexpr std::array names{"null", "boolean", "number", "string", "array", "object"};
  return names[static_cast<std::size_t>(of)];
}

}  // namespace runnel::json
