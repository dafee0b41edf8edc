#include <fmt/core.h>

#include <optional>
#include <span>
#include <unordered_map>
#include <utility>

#include <runnel/schema/dialect.hpp>
#include <runnel/schema/program.hpp>
#include <runnel/schema/references.hpp>
#include <runnel/schema/speller.hpp>

namespace runnel::validation {
namespace {

using json::tree;
using json::type;

template <class Group>
Group& made(std::unique_ptr<Group>& group) {
  if (!group) group = std::make_unique<Group>();
  return *group;
}

/// Reads each subschema that the root can reach. The nodes are their own work list, so a chain of
/// references costs no stack. After a refusal it goes on harmlessly to the end of that subschema.
class compiler {
 public:
  compiler(program& into, references found) : program_(into), references_(std::move(found)) {}

  expected<void> run() && {
    subschema(program_.source, keyword::false_schema);
    for (std::size_t next = 0; next < program_.nodes.size() && status_; ++next) {
      node_ = &program_.nodes[next];
      if (node_->source != nullptr) read_node();
    }
    program_.constant_parts = std::move(speller_).take_parts();
    return status_;
  }

 private:
  void read_node() {
    if (source().is(type::boolean)) {
      node_->types = source().as_boolean() ? all_types : 0;
      return;
    }
    refuse_the_unenforceable();
    read_types();
    read_choices();
    read_numbers();
    read_strings();
    read_arrays();
    read_objects();
    read_dependencies();
    read_operands();
  }

  void refuse_the_unenforceable() {
    for (const auto* name :
         {"$dynamicRef", "$recursiveRef", "unevaluatedItems", "unevaluatedProperties"}) {
      if (const tree* value = source().find(name)) {
        reject(*value, fmt::format("runnel cannot enforce {}", name));
      }
    }
    const tree* dialect = find("$schema", type::string);
    if (dialect != nullptr &&
        dialect->as_string().find("//json-schema.org/") == std::string::npos) {
      reject(*dialect, "$schema names a custom meta-schema, whose keywords runnel cannot know");
    }
  }

  void read_types() {
    node_->nullable = flag("nullable");
    const tree* types = find(keyword::type);
    if (types == nullptr || types->as_string() == "TYPE_UNSPECIFIED") return;
    node_->types = 0;
    bool integers = false;
    const auto add = [&](const tree& written) {
      const std::string name = recased(written.as_string(), false);
      if (name == "integer") {
        integers = true;
        return;
      }
      for (std::size_t i = 0; i < type_count; ++i) {
        if (name == to_string(static_cast<type>(i))) {
          node_->types |= bit(static_cast<type>(i));
          return;
        }
      }
      reject(written, "type must be null, boolean, integer, number, string, array or object");
    };
    if (types->items().empty()) add(*types);
    std::ranges::for_each(types->items(), add);
    if (integers && !node_->allows(type::number)) made(node_->numbers).integer = true;
    if (integers) node_->types |= bit(type::number);
  }

  void read_choices() {
    if (const tree* values = find("enum", type::array)) {
      // Gemini's OpenAPI subset has only strings in an enum, also for a numeric type.
      const std::string_view type_name = source()["type"].as_string();
      const bool quotes_numbers =
          node_->types == bit(type::number) && !type_name.empty() &&
          (type_name == recased(type_name, true) || source()["format"].as_string() == "enum");
      made(node_->choices);
      for (const tree& value : values->items()) {
        const auto number = json::number::parse(quotes_numbers ? value.as_string() : "");
        add_choice(*node_, number ? program_.unquoted.emplace_back(tree::number(*number)) : value);
      }
    }
    if (const tree* value = find(keyword::constant)) {
      node& holder = node_->choices ? add_operand(keyword::all_of) : *node_;
      made(holder.choices).name = keyword::constant;
      add_choice(holder, *value);
    }
  }

  void add_choice(node& holder, const tree& value) {
    choice_keywords& choices = *holder.choices;
    choices.values.push_back(&value);
    choices.types |= bit(value.type());
    if (value.is(type::string)) {
      choices.words.add(value.as_string());
      choices.max_characters =
          std::max(choices.max_characters, count_characters(value.as_string()));
    } else {
      choices.others.add(spell(value));
    }
  }

  std::string_view spell(const tree& value) {
    if (value.is(type::string)) return spell_string(value.as_string());
    if (!value.is(type::array) && !value.is(type::object)) {
      return speller_.spell({.type = value.type(), .text = value.dump()});
    }
    speller_.open();
    for (const tree& item : value.items()) speller_.add(spell(item));
    for (const auto& [key, member] : value.members()) {
      speller_.add(spell_string(key));
      speller_.add(spell(member));
    }
    return speller_.close(value.type());
  }

  std::string_view spell_string(std::string_view text) {
    return speller_.spell({.type = type::string, .text = text});
  }

  void read_numbers() {
    read_bound(keyword::minimum, keyword::exclusive_minimum);
    read_bound(keyword::maximum, keyword::exclusive_maximum);
    if (const tree* divisor = find("multipleOf", type::number)) {
      const json::decimal& value = add_limit(keyword::multiple_of, *divisor);
      if (value.is_zero() || value.negative || value.digits.size() > max_divisor_digits) {
        reject(*divisor,
               fmt::format("multipleOf must be above 0, with at most {} significant digits",
                           max_divisor_digits));
      }
    }
  }

  void read_bound(keyword inclusive, keyword exclusive) {
    // Draft 4 and OpenAPI 3.0 make a bound exclusive with a flag beside it.
    const tree* strict = find(exclusive);
    const bool is_flag = strict != nullptr && strict->is(type::boolean);
    if (const tree* limit = find(to_string(inclusive), type::number)) {
      add_limit(is_flag && strict->as_boolean() ? exclusive : inclusive, *limit);
    }
    if (is_flag) return;
    if (const tree* limit = find(to_string(exclusive), type::number)) add_limit(exclusive, *limit);
  }

  const json::decimal& add_limit(keyword name, const tree& limit) {
    auto& limits = made(node_->numbers).limits;
    limits.push_back({name, json::decimal{limit.as_number().digits()}, &limit});
    return limits.back().value;
  }

  void read_strings() {
    string_keywords read{.length = counts(keyword::min_length, keyword::max_length)};
    if (const tree* text = find("pattern", type::string)) {
      read.pattern = regex(text->as_string(), *text);
    }
    if (const tree* name = find("format", type::string)) {
      read.format = find_calendar_format(name->as_string());
    }
    if (read.length != count_range{} || read.pattern != nullptr || read.format != nullptr) {
      made(node_->strings) = read;
    }
  }

  void read_arrays() {
    array_keywords read{.size = counts(keyword::min_items, keyword::max_items),
                        .unique = flag("uniqueItems"),
                        .contains = child(keyword::contains),
                        .matches = counts(keyword::min_contains, keyword::max_contains, 1)};
    const tree* prefix = find("prefixItems", type::array);
    const tree* rest = find(keyword::items);
    if (prefix == nullptr && rest != nullptr && rest->is(type::array)) {  // A draft-07 tuple.
      prefix = std::exchange(rest, find_keyword(source(), "additionalItems"));
    }
    if (prefix != nullptr) {
      for (const tree& item : prefix->items()) {
        read.prefix.push_back(subschema(item, keyword::prefix_items));
      }
    }
    if (rest != nullptr) read.items = subschema(*rest, keyword::items);
    if (!read.prefix.empty() || read.items != nullptr || read.size != count_range{} ||
        read.unique || read.contains != nullptr) {
      made(node_->arrays) = std::move(read);
    }
  }

  void read_objects() {
    for (const auto& [key, value] : members("properties")) {
      member(*node_, key).schema = subschema(value, keyword::properties);
    }
    if (const tree* keys = find("required", type::array)) require(*node_, *keys);
    for (const auto& [text, value] : members("patternProperties")) {
      made(node_->objects)
          .patterns.push_back({regex(text, value), subschema(value, keyword::pattern_properties)});
    }
    if (const node* additional = child(keyword::additional_properties)) {
      made(node_->objects).additional = additional;
    }
    if (const node* names = child(keyword::property_names)) made(node_->objects).names = names;
    const count_range size = counts(keyword::min_properties, keyword::max_properties);
    if (size != count_range{}) made(node_->objects).size = size;
  }

  void read_dependencies() {
    for (const auto* name : {"dependentRequired", "dependentSchemas", "dependencies"}) {
      for (const auto& [key, value] : members(name)) {
        if (value.is(type::array)) {
          require(add_operand(keyword::dependent_required), value);
        } else {
          add_operand(keyword::dependent_schemas, value);
        }
        member(*node_, key);
        node_->operands.back().trigger = node_->objects->keys.find(key);
      }
    }
  }

  void require(node& holder, const tree& keys) {
    for (const tree& key : keys.items()) {
      if (!key.is(type::string)) reject(key, "a required key must be a string");
      member(holder, key.as_string()).required = true;
    }
  }

  static object_keywords::member& member(node& holder, std::string_view key) {
    object_keywords& objects = made(holder.objects);
    const std::uint32_t number = objects.keys.add(key);
    objects.members.resize(objects.keys.size());
    return objects.members[number];
  }

  void read_operands() {
    const tree* reference = find("$ref", type::string);
    if (reference == nullptr && source()["ref"].as_string().starts_with("#/defs/")) {
      reference = &source()["ref"];  // Vertex's OpenAPI subset drops the dollar signs.
    }
    if (reference != nullptr && status_) {
      if (const auto target = references_.resolve(source(), *reference)) {
        add_operand(keyword::ref, **target);
      } else {
        status_ = tl::unexpected{target.error()};
      }
    }
    for (const keyword role : {keyword::all_of, keyword::any_of, keyword::one_of}) {
      const tree* list = find(to_string(role), type::array);
      if (list == nullptr) continue;
      if (list->items().empty()) reject(*list, fmt::format("{} is empty", to_string(role)));
      for (const tree& item : list->items()) add_operand(role, item);
    }
    if (const tree* negated = find(keyword::negation)) add_operand(keyword::negation, *negated);
    if (find(keyword::condition) == nullptr) return;
    for (const keyword role : {keyword::condition, keyword::then, keyword::otherwise}) {
      if (const tree* value = find(role)) add_operand(role, *value);
    }
  }

  void add_operand(keyword role, const tree& value) {
    node_->operands.push_back({role, subschema(value, role)});
  }

  /// An operand that the source does not have, for the caller to fill in.
  node& add_operand(keyword role) {
    node& added = add_node(role);
    node_->operands.push_back({role, &added});
    return added;
  }

  node& add_node(keyword parent) {
    node& added = program_.nodes.emplace_back();
    added.number = static_cast<std::uint32_t>(program_.nodes.size() - 1);
    added.parent = parent;
    return added;
  }

  const node* subschema(const tree& value, keyword parent) {
    if (!value.is(type::object) && !value.is(type::boolean)) {
      reject(value, "a schema must be an object, true or false");
    }
    node*& known = nodes_[&value];
    if (known == nullptr) {
      known = &add_node(parent);
      known->source = &value;
    }
    return known;
  }

  const node* child(keyword name) {
    const tree* value = find(name);
    return value == nullptr ? nullptr : subschema(*value, name);
  }

  const pattern* regex(std::string_view text, const tree& place) {
    const pattern*& known = patterns_[text];
    if (known != nullptr) return known;
    if (auto compiled = pattern::compile(text)) {
      known = &program_.patterns.emplace_back(std::move(*compiled));
    } else {
      reject(place, "the pattern does not compile: " + compiled.error().message);
    }
    return known;
  }

  count_range counts(keyword min, keyword max, std::int64_t default_min = 0) {
    return {count(min).value_or(default_min), count(max).value_or(unlimited)};
  }

  std::optional<std::int64_t> count(keyword name) {
    const tree* value = find(name);
    if (value == nullptr) return std::nullopt;
    // Protobuf JSON writes a count as a string.
    const auto number =
        value->is(type::number) ? value->as_number() : json::number::parse(value->as_string());
    if (number) {
      const json::decimal exact{number->digits()};
      if (exact.is_whole() && !exact.negative) return number->to_int64().value_or(unlimited);
    }
    reject(*value, fmt::format("{} must be a whole number, 0 or more", to_string(name)));
    return std::nullopt;
  }

  bool flag(std::string_view name) {
    const tree* value = find(name, type::boolean);
    return value != nullptr && value->as_boolean();
  }

  std::span<const tree::member> members(std::string_view name) {
    const tree* map = find(name, type::object);
    return map == nullptr ? std::span<const tree::member>{} : map->members();
  }

  [[nodiscard]] const tree& source() const { return *node_->source; }
  [[nodiscard]] const tree* find(keyword name) const {
    return find_keyword(source(), to_string(name));
  }

  const tree* find(std::string_view name, type wanted) {
    const tree* value = find_keyword(source(), name);
    if (value == nullptr || value->is(wanted)) return value;
    reject(*value, fmt::format("{} must be of type {}, not {}", name, to_string(wanted),
                               to_string(value->type())));
    return nullptr;
  }

  void reject(const tree& part, std::string_view why) {
    if (status_) status_ = refuse(program_.source, part, why);
  }

  program& program_;
  references references_;
  word_table no_parts_;
  speller speller_{no_parts_};
  std::unordered_map<const tree*, node*> nodes_;
  std::unordered_map<std::string_view, const pattern*> patterns_;
  node* node_ = nullptr;
  expected<void> status_;
};

}  // namespace

expected<void> compile(program& into) {
  return references::index(into.source).and_then([&](references found) {
    return compiler{into, std::move(found)}.run();
  });
}

}  // namespace runnel::validation
