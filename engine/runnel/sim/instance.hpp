#pragma once

#include <cstdint>
#include <string>

#include <runnel/json/tree.hpp>

namespace runnel::sim {

/// Compact JSON that fits `schema`, a JSON Schema or one in the OpenAPI subset. The same seed
/// gives the same text. Like Gemini, it heeds types, `enum`, `format`, numeric and array bounds,
/// properties, unions and local references, and ignores other keywords, such as `pattern`.
[[nodiscard]] std::string make_instance(const json::tree& schema, std::uint64_t seed = 0);

}  // namespace runnel::sim
