#include <string>
#include <utility>

#include <runnel/schema/dialect.hpp>
#include <runnel/schema/lowerer.hpp>

namespace runnel::validation {
namespace {

using json::tree;
using json::type;

constexpr std::array types_in_order{type::object, type::array,   type::string,
                                    type::number, type::boolean, type::null};

tree integer(std::int64_t value) {
  return tree::number(*json::number::parse(std::to_string(value)));
}

void narrow(count_range& range, count_range by) {
  range = {std::max(range.min, by.min), std::min(range.max, by.max)};
}

bool is_integer(const blend& all) {
  return std::ranges::any_of(
      all.parts, [](const node* part) { return part->numbers && part->numbers->integer; });
}

/// Sets `minimum` or `maximum`, unless what is there is tighter, or with `widen`, wider.
void set_bound(tree& out, bool is_lower, const tree& bound, bool widen = false) {
  const std::string_view name = is_lower ? "minimum" : "maximum";
  const tree* const old = out.find(name);
  const auto exact = [](const tree& number) { return json::decimal{number.as_number().digits()}; };
  if (old == nullptr || (exact(bound) > exact(*old)) == (is_lower != widen)) out.set(name, bound);
}

/// A bound that only keeps a value inside a 32-bit or 64-bit integer tells the model nothing, and
/// brings a schema closer to being refused as too complex.
bool is_machine_limit(std::string_view digits) {
  constexpr std::array<std::string_view, 6> limits{"-2147483648",         "2147483647",
                                                   "4294967295",          "-9223372036854775808",
                                                   "9223372036854775807", "18446744073709551615"};
  return std::ranges::find(limits, digits) != limits.end();
}

/// The schema that governs a key in one part, as far as that can be said without patterns.
const node* governor(const object_keywords& objects, std::optional<std::string_view> key) {
  const std::uint32_t number = key ? objects.keys.find(*key) : word_table::absent;
  if (number != word_table::absent && objects.members[number].schema != nullptr) {
    return objects.members[number].schema;
  }
  return objects.patterns.empty() ? objects.additional : nullptr;
}

blend member_blend(const blend& all, std::optional<std::string_view> key) {
  blend member;
  for (const node* part : all.parts) {
    if (part->objects) member.add(governor(*part->objects, key));
  }
  return member;
}

blend item_blend(const blend& all, std::size_t index) {
  blend item;
  for (const node* part : all.parts) {
    if (!part->arrays) continue;
    const array_keywords& arrays = *part->arrays;
    item.add(index < arrays.prefix.size() ? arrays.prefix[index] : arrays.items);
  }
  return item;
}

}  // namespace

tree lowerer::write_types(const blend& all) {
  const node* lister = nullptr;
  for (const node* part : all.parts) {
    if (!part->choices) continue;
    const type_set listable =
        bit(type::null) | bit(type::string) | (is_openapi_ ? 0 : bit(type::number));
    if (lister != nullptr || (part->choices->types & all.types & ~listable) != 0) {
      note_local(*part, part->choices->name);
    }
    if (lister == nullptr) lister = part;
  }
  if (lister == nullptr && (all.types == all_types || !is_openapi_)) {
    return write_typed(all, all.types, nullptr);
  }
  // An enum holds one type, and the OpenAPI form has no list of types.
  std::vector<tree> branches;
  for (const type each : types_in_order) {
    if (each != type::null && (all.types & bit(each)) != 0) {
      branches.push_back(write_typed(all, bit(each), lister));
    }
  }
  return unite(std::move(branches), (all.types & bit(type::null)) != 0);
}

tree lowerer::write_typed(const blend& all, type_set types, const node* lister) {
  const auto has = [types](type each) { return (types & bit(each)) != 0; };
  tree out = tree::object();
  if (types != all_types || is_integer(all)) {
    tree names = tree::array();
    for (const type each : types_in_order) {
      if (!has(each)) continue;
      const std::string_view name =
          each == type::number && is_integer(all) ? "integer" : to_string(each);
      names.items().push_back(tree::string(recased(name, is_openapi_)));
    }
    if (names.items().size() == 1) {
      out.set("type", names.items().front());
    } else if (!is_openapi_) {
      out.set("type", std::move(names));
    }
  }
  if (lister != nullptr && (has(type::string) || (has(type::number) && !is_openapi_))) {
    tree& values = out.set("enum", tree::array());
    for (const tree* value : lister->choices->values) {
      if (has(value->type()) && afford(1 + value->as_string().size() / 8)) {
        values.items().push_back(*value);
      }
    }
  }
  if (has(type::number)) write_number(all, lister, out);
  if (has(type::string)) write_string(all, out);
  if (has(type::array)) write_array(all, out);
  if (has(type::object)) write_object(all, out);
  return out;
}

void lowerer::write_number(const blend& all, const node* lister, tree& out) {
  if (lister != nullptr && is_openapi_ && afford(lister->choices->values.size())) {
    for (const tree* value : lister->choices->values) {
      if (!value->is(type::number)) continue;
      set_bound(out, true, *value, true);
      set_bound(out, false, *value, true);
    }
  }
  const bool is_whole = is_integer(all);
  for (const node* part : all.parts) {
    if (!part->numbers) continue;
    for (const auto& [name, value, written] : part->numbers->limits) {
      if (name == keyword::multiple_of || !afford(value.digits.size() / 8)) continue;
      if (is_machine_limit(written->as_number().digits())) {
        note_local(*part, name);
        continue;
      }
      const bool is_lower = name == keyword::minimum || name == keyword::exclusive_minimum;
      const bool is_exclusive = name != keyword::minimum && name != keyword::maximum;
      const auto whole = written->as_number().to_int64();
      if (is_exclusive && is_whole && whole && *whole > INT64_MIN && *whole < INT64_MAX) {
        set_bound(out, is_lower, integer(*whole + (is_lower ? 1 : -1)));
        continue;
      }
      if (is_exclusive) note_local(*part, name);
      set_bound(out, is_lower, *written);
    }
  }
}

void lowerer::write_string(const blend& all, tree& out) {
  count_range length;
  for (const node* part : all.parts) {
    if (part->strings) narrow(length, part->strings->length);
    for (const std::string_view name : {"format", "pattern"}) {
      const tree* const value = part->source != nullptr ? part->source->find(name) : nullptr;
      if (value == nullptr || (name == "pattern" && !is_openapi_)) continue;
      if (out.find(name) == nullptr && afford(value->as_string().size() / 8)) out.set(name, *value);
    }
  }
  if (is_openapi_) write_counts(keyword::min_length, keyword::max_length, length, out);
}

void lowerer::write_array(const blend& all, tree& out) {
  count_range size;
  std::size_t prefix_size = 0;
  for (const node* part : all.parts) {
    if (!part->arrays) continue;
    narrow(size, part->arrays->size);
    prefix_size = std::max(prefix_size, part->arrays->prefix.size());
  }
  std::vector<tree> positions;  // The prefix, and then what all later items share.
  for (std::size_t index = 0; index <= prefix_size && afford(all.parts.size()); ++index) {
    const blend item = item_blend(all, index);
    if (item.types == 0) size.max = std::min(size.max, static_cast<std::int64_t>(index));
    if (std::cmp_greater_equal(index, size.max)) break;
    positions.push_back(write(item));
  }
  const auto is_anything = [](const tree& schema) { return schema.members().empty(); };
  if (is_openapi_) {
    if (std::ranges::any_of(positions, is_anything)) positions.clear();
    if (!positions.empty() || all.types != all_types) {
      out.set("items", unite(std::move(positions), false));
    }
  } else {
    tree rest;
    if (positions.size() > prefix_size) {
      rest = std::move(positions.back());
      positions.pop_back();
    }
    if (!positions.empty()) out.set("prefixItems", tree::array()).items() = std::move(positions);
    if (!is_anything(rest)) out.set("items", std::move(rest));
  }
  write_counts(keyword::min_items, keyword::max_items, size, out);
}

void lowerer::write_object(const blend& all, tree& out) {
  write_properties(all, out);
  if (is_openapi_) {
    count_range size;
    for (const node* part : all.parts) {
      if (part->objects) narrow(size, part->objects->size);
    }
    return write_counts(keyword::min_properties, keyword::max_properties, size, out);
  }
  if (const blend others = member_blend(all, std::nullopt); others.types == 0) {
    out.set("additionalProperties", tree::boolean(false));
  } else if (!others.parts.empty()) {
    tree written = write(others);
    out.set("additionalProperties", written.members().empty() ? tree::boolean(true) : written);
  }
}

void lowerer::write_properties(const blend& all, tree& out) {
  word_table known;
  word_table required;
  word_table keys;  // In the order in which the model is to write them.
  for (const node* part : all.parts) {
    if (!part->objects || !afford(part->objects->members.size())) continue;
    for (std::uint32_t number = 0; number < part->objects->members.size(); ++number) {
      const auto [schema, is_required] = part->objects->members[number];
      if (schema != nullptr || is_required) known.add(part->objects->keys[number]);
      if (is_required) required.add(part->objects->keys[number]);
    }
  }
  for (const node* part : all.parts) {
    const tree* const order =
        part->source ? find_keyword(*part->source, "propertyOrdering") : nullptr;
    if (order == nullptr || !afford(order->items().size())) continue;
    for (const tree& key : order->items()) {
      if (known.contains(key.as_string())) keys.add(key.as_string());
    }
  }
  const bool is_ordered = !keys.empty() || (orders_properties_ && known.size() > 1);
  for (std::uint32_t number = 0; number < known.size(); ++number) keys.add(known[number]);

  tree properties = tree::object();
  tree required_list = tree::array();
  tree order = tree::array();
  for (std::uint32_t number = 0; number < keys.size(); ++number) {
    const std::string key{keys[number]};
    if (!afford(all.parts.size() + key.size() / 4)) return;
    const blend member = member_blend(all, key);
    if (member.types == 0) {
      for (const node* part : member.parts) local_.insert(part->source);
      continue;
    }
    const bool is_required = required.contains(key);
    const bool was_optional = std::exchange(is_optional_, is_optional_ || !is_required);
    required_path_.emplace_back(key);
    properties.members().push_back({key, write(member)});
    required_path_.pop_back();
    is_optional_ = was_optional;
    if (is_required) required_list.items().push_back(tree::string(key));
    order.items().push_back(tree::string(key));
  }
  if (properties.members().empty()) return;
  out.set("properties", std::move(properties));
  if (!required_list.items().empty()) out.set("required", std::move(required_list));
  if (is_ordered) out.set("propertyOrdering", std::move(order));
}

void lowerer::write_counts(keyword min, keyword max, count_range range, tree& out) const {
  // Protobuf JSON writes an int64 as a string.
  const auto count = [this](std::int64_t value) {
    return is_openapi_ ? tree::string(std::to_string(value)) : integer(value);
  };
  if (range.min > 0) out.set(to_string(min), count(range.min));
  if (range.max != unlimited) out.set(to_string(max), count(range.max));
}

/// The keywords that Gemini does not enforce, wherever they stand.
void lowerer::note_unsaid(const node& part) {
  if (part.source == nullptr || !noted_.insert(&part).second) return;
  for (const std::string_view name :
       {"multipleOf", "minLength", "maxLength", "pattern", "contains", "minContains", "maxContains",
        "patternProperties", "minProperties", "maxProperties", "dependentRequired",
        "dependentSchemas", "dependencies", "not", "if", "then", "else"}) {
    note_local(part, name);
  }
  if (part.choices && part.choices->name == keyword::enumeration)
    note_local(part, keyword::constant);
  if (part.arrays && part.arrays->unique) note_local(part, keyword::unique_items);
  if (part.arrays && !part.arrays->prefix.empty() && is_openapi_) {
    for (const auto* name : {"prefixItems", "items", "additionalItems"}) note_local(part, name);
  }
  if (!part.objects) return;
  const object_keywords& objects = *part.objects;
  if (objects.names != nullptr && objects.names->decider(type::string) != nullptr) {
    note_local(part, keyword::property_names);
  }
  const bool limits_others = objects.additional && objects.additional->fast.free != all_types;
  if (limits_others && (is_openapi_ || !objects.patterns.empty())) {
    note_local(part, keyword::additional_properties);
  }
}

}  // namespace runnel::validation
