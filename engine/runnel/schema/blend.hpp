#pragma once

#include <cstdint>
#include <set>
#include <vector>

#include <runnel/schema/program.hpp>

namespace runnel::validation {

/// The nodes that all apply to one value, with `$ref` and `allOf` flattened. Gemini has no
/// `allOf`, and takes nothing beside a `$ref`, so each blend is sent as one subschema.
struct blend {
  /// A node's `anyOf` or `oneOf`.
  struct choice {
    const node* owner;
    keyword role;
  };

  type_set types = all_types;
  std::vector<const node*> parts{};
  std::set<std::uint32_t> numbers{};  ///< Of the parts.
  std::vector<choice> unions{};
  std::size_t first_annotated = 0;  ///< Earlier parts are described further out.

  const node* referrer = nullptr;  ///< The first part that has a `$ref`,
  const node* target = nullptr;    ///< what that leads to,
  std::size_t first_referred = 0;  ///< and where the parts that came through it begin.

  /// Null stands for the schema that accepts anything.
  void add(const node* schema) {
    if (schema == nullptr) return;
    types &= schema->possible;
    flatten(*schema);
  }

  /// What each branch of the first union starts from.
  [[nodiscard]] blend without_unions() const {
    return {.types = types, .parts = parts, .numbers = numbers, .first_annotated = parts.size()};
  }

  /// Equal for blends that can share a definition.
  [[nodiscard]] std::vector<std::uint32_t> identity() const {
    std::vector<std::uint32_t> key;
    for (const node* part : parts) {
      if (part->choices || part->numbers || part->strings || part->arrays || part->objects) {
        key.push_back(part->number);
      }
    }
    std::ranges::sort(key);
    key.insert(key.end(),
               {types, target->number, unions.empty() ? UINT32_MAX : unions.front().owner->number});
    return key;
  }

 private:
  void flatten(const node& part) {
    if (!numbers.insert(part.number).second) return;
    parts.push_back(&part);
    for (const auto& [role, schema, trigger] : part.operands) {
      if (role == keyword::ref && referrer == nullptr) {
        referrer = &part;
        target = schema;
        first_referred = parts.size();
      }
      if (role == keyword::ref || role == keyword::all_of) flatten(*schema);
      const bool is_listed =
          !unions.empty() && unions.back().owner == &part && unions.back().role == role;
      if ((role == keyword::any_of || role == keyword::one_of) && !is_listed) {
        unions.push_back({&part, role});
      }
    }
  }
};

}  // namespace runnel::validation
