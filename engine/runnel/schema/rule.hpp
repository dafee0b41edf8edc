#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <runnel/json/type.hpp>
#include <runnel/schema/arithmetic.hpp>
#include <runnel/schema/word_table.hpp>

// The tables of the validator's inline paths. Each says only what certainly passes. All else is
// decided out of line, from the nodes of program.hpp.

namespace runnel::validation {

struct node;
struct rule;

/// A count that no document reaches.
inline constexpr std::int64_t unlimited = INT64_MAX;

/// A bit for each `json::type`.
using type_set = std::uint8_t;
inline constexpr std::size_t type_count = 6;
inline constexpr type_set all_types = (1U << type_count) - 1;

[[nodiscard]] constexpr type_set bit(json::type type) {
  return static_cast<type_set>(1U << static_cast<unsigned>(type));
}

/// A key that an object's schema names. The slot after it predicts the next key.
struct slot {
  fingerprint print{};
  std::uint64_t required_bit = 0;
  const rule* value = nullptr;
};

/// An object or array that one node governs, and each of whose values one node governs.
struct shape {
  const node* owner = nullptr;
  std::vector<slot> slots{};  ///< An object's, and a last one that matches no key.
  std::uint64_t required = 0;
  const rule* others = nullptr;  ///< For items, and for keys that have no slot.
  std::int64_t most = unlimited;
  std::int64_t slack = unlimited;  ///< By how many values it may fall short of `most`.
};

/// What a node asks of a value, with references and unions of distinct types resolved.
struct rule {
  type_set free = 0;           ///< Types of which any value passes.
  bool opens_strings = false;  ///< A string may begin, and one node will judge it.
  bool withholds_text = false;
  std::int64_t max_characters = unlimited;
  const word_table* words = nullptr;  ///< Strings that pass.
  const shape* object = nullptr;
  const shape* array = nullptr;
  const node* owner = nullptr;
  compact_range numbers{};  ///< Numbers that pass.
};

}  // namespace runnel::validation
