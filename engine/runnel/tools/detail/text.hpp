#pragma once

#include <string_view>

#include <runnel/json/characters.hpp>
#include <runnel/json/tree.hpp>

namespace runnel::tools::detail {

[[nodiscard]] inline json::tree string_of(std::string_view text) {
  return json::tree::string(json::readable(text));
}

}  // namespace runnel::tools::detail
