#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <string_view>
#include <vector>

#include <runnel/json/decimal.hpp>
#include <runnel/json/tree.hpp>
#include <runnel/schema/calendar.hpp>
#include <runnel/schema/lowering.hpp>
#include <runnel/schema/pattern.hpp>
#include <runnel/schema/rule.hpp>

namespace runnel::validation {

/// The keywords that a value can break, as 2020-12 names them.
enum class keyword : std::uint8_t {
  // clang-format off
  false_schema, type, enumeration, constant,
  minimum, exclusive_minimum, maximum, exclusive_maximum, multiple_of,
  min_length, max_length, pattern, format,
  prefix_items, items, min_items, max_items, unique_items, contains, min_contains, max_contains,
  properties, pattern_properties, additional_properties, property_names, required,
  min_properties, max_properties, dependent_required, dependent_schemas,
  ref, all_of, any_of, one_of, negation, condition, then, otherwise,
  // clang-format on
};

[[nodiscard]] constexpr std::string_view to_string(keyword of) {
  // clang-format off
  constexpr std::array names{
      "false", "type", "enum", "const",
      "minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum", "multipleOf",
      "minLength", "maxLength", "pattern", "format",
      "prefixItems", "items", "minItems", "maxItems", "uniqueItems",
      "contains", "minContains", "maxContains",
      "properties", "patternProperties", "additionalProperties", "propertyNames", "required",
      "minProperties", "maxProperties", "dependentRequired", "dependentSchemas",
      "$ref", "allOf", "anyOf", "oneOf", "not", "if", "then", "else"};
  // clang-format on
  static_assert(names.size() == static_cast<std::size_t>(keyword::otherwise) + 1);
  return names[static_cast<std::size_t>(of)];
}

struct count_range {
  std::int64_t min = 0;
  std::int64_t max = unlimited;

  bool operator==(const count_range&) const = default;
};

/// The values of `enum` or `const`.
struct choice_keywords {
  keyword name = keyword::enumeration;
  std::vector<const json::tree*> values{};
  type_set types = 0;
  word_table words{};   ///< The strings.
  word_table others{};  ///< The rest, as `speller` spells them.
  /// A string fails once it is longer than this, which leaves room to quote a wrong word whole.
  std::int64_t max_characters = 64;
};

struct number_keywords {
  struct limit {
    keyword name;  ///< One of the four bounds, or `multipleOf`.
    json::decimal value;
    const json::tree* written;
  };

  bool integer = false;
  std::vector<limit> limits{};
};

struct string_keywords {
  count_range length{};
  const validation::pattern* pattern = nullptr;
  const calendar_format* format = nullptr;
};

struct array_keywords {
  std::vector<const node*> prefix{};
  const node* items = nullptr;
  count_range size{};
  bool unique = false;
  const node* contains = nullptr;
  count_range matches{.min = 1};
};

struct object_keywords {
  /// A key that `properties`, `required` or a dependency names.
  struct member {
    const node* schema = nullptr;  ///< Null unless `properties` has it.
    bool required = false;
  };
  struct patterned {
    const validation::pattern* pattern;
    const node* schema;
  };

  word_table keys{};  ///< Numbered like `members`.
  std::vector<member> members{};
  std::vector<patterned> patterns{};
  const node* additional = nullptr;
  const node* names = nullptr;
  count_range size{};
};

/// A subschema that applies to the same value as its parent.
struct operand {
  keyword role;
  const node* schema;
  std::uint32_t trigger = 0;  ///< For a dependency: the member whose presence makes it apply.
};

/// One subschema, whatever its dialect. A group of keywords that it does not use is null.
struct node {
  std::uint32_t number = 0;
  const json::tree* source = nullptr;      ///< Null if the compiler made it up.
  keyword parent = keyword::false_schema;  ///< The keyword that holds it.

  type_set types = all_types;  ///< None for the schema `false`.
  bool nullable = false;       ///< Null passes, whatever else the node says.
  std::unique_ptr<choice_keywords> choices{};
  std::unique_ptr<number_keywords> numbers{};
  std::unique_ptr<string_keywords> strings{};
  std::unique_ptr<array_keywords> arrays{};
  std::unique_ptr<object_keywords> objects{};
  std::vector<operand> operands{};

  // The rest is derived, by `plan`.

  type_set possible = all_types;  ///< Types of which some value may pass.
  /// For each type, the node that decides such a value as this one would; null if all pass.
  std::array<const node*, type_count> deciders{};
  rule fast{};

  [[nodiscard]] const node* decider(json::type type) const {
    return deciders[static_cast<std::size_t>(type)];
  }

  /// Whether its own `type`, `enum` and `const` let some value of this type through.
  [[nodiscard]] bool allows(json::type type) const {
    return (types & (choices ? choices->types : all_types) & bit(type)) != 0;
  }

  /// Whether its own keywords must see more of a value than its type.
  [[nodiscard]] bool inspects(json::type type) const {
    return choices || (type == json::type::number && numbers) ||
           (type == json::type::string && strings) || (type == json::type::array && arrays) ||
           (type == json::type::object && objects);
  }

  /// The length beyond which a string fails before it ends.
  [[nodiscard]] std::int64_t max_characters() const {
    return std::min(strings ? strings->length.max : unlimited,
                    choices ? choices->max_characters : unlimited);
  }
};

/// A compiled schema. Its parts point at each other, so it stays where it was made.
struct program {
  /// How many subschemas may apply to one value through each other, by `$ref`, `allOf` and such.
  static constexpr std::size_t max_operand_depth = 256;

  json::tree source{};
  std::deque<node> nodes{};  ///< The root comes first.
  std::deque<pattern> patterns{};
  word_table constant_parts{};        ///< What the objects and arrays in an `enum` or `const` hold.
  std::deque<json::tree> unquoted{};  ///< Numbers that an OpenAPI `enum` has as strings.
  std::deque<shape> shapes{};
  rule anything{};

  /// Made when a request first needs it, since every later one needs it too.
  struct lowering {
    std::once_flag once;
    expected<lowered_schema> made;
  };
  mutable std::array<lowering, 3> lowerings{};  ///< JSON Schema, the same with ordering, OpenAPI.

  [[nodiscard]] const node& root() const { return nodes.front(); }
};

/// Fills in the nodes from `source`.
[[nodiscard]] expected<void> compile(program& into);

/// Derives the nodes' deciders and rules. Fails if operands form a cycle, or nest too deeply.
[[nodiscard]] expected<void> plan(program& compiled);

}  // namespace runnel::validation
