#include <runnel/sim/instance.hpp>

#include <fmt/core.h>
#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include <runnel/json/text.hpp>
#include <runnel/sim/detail/fields.hpp>
#include <runnel/sim/detail/random.hpp>

namespace runnel::sim {
namespace {

using detail::field;
using detail::is_set;
using json::tree;

constexpr std::array words{"amber",  "bridge", "café",    "delta",  "ember",  "field",
                           "gravel", "harbor", "island",  "jetty",  "kettle", "lantern",
                           "meadow", "north",  "orchard", "pebble", "quarry", "river"};

const tree* find_named(const tree& schema, std::string_view keyword, std::string_view name) {
  if (schema[keyword].as_string() == name) return &schema;
  for (const auto& member : schema.members()) {
    if (const tree* found = find_named(member.value, keyword, name)) return found;
  }
  for (const tree& item : schema.items()) {
    if (const tree* found = find_named(item, keyword, name)) return found;
  }
  return nullptr;
}

std::string unescape_step(std::string step) {
  for (auto at = step.find('~'); at != std::string::npos; at = step.find('~', at + 1)) {
    if (step[at + 1] == '1') step[at] = '/';
    step.erase(at + 1, 1);
  }
  return step;
}

const tree* resolve(const tree& root, std::string_view reference) {
  if (!reference.starts_with('#')) return find_named(root, "$id", reference);
  reference.remove_prefix(1);
  if (!reference.empty() && reference.front() != '/') return find_named(root, "$anchor", reference);
  const tree* node = &root;
  while (node != nullptr && !reference.empty()) {
    const auto step = reference.substr(1, reference.find('/', 1) - 1);
    reference.remove_prefix(step.size() + 1);
    const std::string key = unescape_step(std::string{step});
    const auto index = static_cast<std::size_t>(detail::integer(tree::string(key)).value_or(-1));
    node = index < node->items().size() ? &node->items()[index] : node->find(key);
  }
  return node;
}

/// Each `write` fails if its schema leads too deep, so that a union can try another branch.
class instance_writer {
 public:
  instance_writer(const tree& root, std::uint64_t seed) : root_(root), random_(seed) {}

  std::string run() && { return write(root_, 0) ? std::move(out_) : "null"; }

 private:
  static constexpr int lavish_depth = 6;  // Deeper down, only what is required gets written.
  static constexpr int max_depth = 128;

  bool write(const tree& schema, int depth) {
    if (depth > max_depth || --steps_left_ < 0) return false;
    if (const tree* reference = schema.find("$ref")) {
      const tree* target = resolve(root_, reference->as_string());
      return target != nullptr && write(*target, depth + 1);
    }
    if (const auto& choices = schema["enum"].items(); !choices.empty()) {
      return put(random_.pick(choices).dump());
    }
    if (!is_set(schema["properties"])) {
      for (const char* keyword : {"anyOf", "oneOf"}) {
        const auto& branches = field(schema, keyword).items();
        if (!branches.empty()) return write_union(branches, depth);
      }
    }
    const bool nullable = schema["nullable"].as_boolean() ||
                          std::ranges::any_of(schema["type"].items(), [](const tree& type) {
                            return type.as_string() == "null";
                          });
    if (nullable && (depth > lavish_depth || random_.below(4) == 0)) return put("null");

    const std::string type = type_of(schema);
    if (type == "object") return write_object(schema, depth);
    if (type == "array") return write_array(schema, depth);
    if (type == "integer" || type == "number") return put(number(schema, type == "integer"));
    if (type == "boolean") return put(random_.below(2) == 0 ? "true" : "false");
    if (type == "null") return put("null");
    return put(json::quote(string(schema["format"].as_string())));
  }

  bool put(std::string_view text) {
    out_ += text;
    return true;
  }

  std::string type_of(const tree& schema) {
    const tree& type = schema["type"];
    if (!type.items().empty()) return detail::lower_case(random_.pick(type.items()).as_string());
    if (is_set(type)) return detail::lower_case(type.as_string());
    if (is_set(schema["properties"])) return "object";
    if (is_set(schema["items"]) || is_set(schema["prefixItems"])) return "array";
    return is_set(schema["minimum"]) || is_set(schema["maximum"]) ? "number" : "string";
  }

  bool write_union(const std::vector<tree>& branches, int depth) {
    const auto mark = out_.size();
    const auto first = random_.below(branches.size());
    const auto attempt = [&](int at_depth) {
      for (std::size_t turn = 0; turn < branches.size(); ++turn) {
        if (write(branches[(first + turn) % branches.size()], at_depth)) return true;
        out_.resize(mark);
      }
      return false;
    };
    // Deep down a branch that ends soon is preferred, or a recursive union might never end.
    constexpr int soon = max_depth - 4;
    return (depth > lavish_depth && depth < soon && attempt(soon)) || attempt(depth + 1);
  }

  bool write_object(const tree& schema, int depth) {
    const tree& required = schema["required"];
    const tree& properties = schema["properties"];
    const tree& others = schema["additionalProperties"];

    std::vector<std::pair<std::string_view, const tree*>> chosen;
    for (const auto& [key, property] : properties.members()) {
      const bool is_required = std::ranges::count(required.items(), key, &tree::as_string) > 0;
      const bool is_possible = !property.is(json::type::boolean) || property.as_boolean();
      if (is_required || (is_possible && depth < lavish_depth && random_.below(4) != 0)) {
        chosen.emplace_back(key, &property);
      }
    }
    for (const tree& name : required.items()) {
      if (!properties.find(name.as_string())) chosen.emplace_back(name.as_string(), &others);
    }
    if (chosen.empty() && !is_set(properties) && others.is(json::type::object) &&
        depth < lavish_depth) {
      chosen.emplace_back(random_.pick(words), &others);
    }
    auto unordered = chosen.begin();
    for (const tree& name : field(schema, "propertyOrdering").items()) {
      const auto found = std::find_if(unordered, chosen.end(), [&](const auto& member) {
        return member.first == name.as_string();
      });
      if (found != chosen.end()) std::rotate(unordered++, found, found + 1);
    }

    out_ += '{';
    for (const auto& [key, property] : chosen) {
      if (out_.back() != '{') out_ += ',';
      json::append_quoted(out_, key);
      out_ += ':';
      if (!write(*property, depth + 1)) return false;
    }
    return put("}");
  }

  bool write_array(const tree& schema, int depth) {
    const auto& prefix = schema["prefixItems"].items();
    const tree& rest = schema["items"];
    std::int64_t count = std::ssize(prefix);
    if (prefix.empty() && depth < lavish_depth && !rest.is(json::type::boolean)) {
      count = 1 + static_cast<std::int64_t>(random_.below(3));
    }
    count = std::max(count, detail::integer(field(schema, "minItems")).value_or(0));
    count = std::min(count, detail::integer(field(schema, "maxItems")).value_or(count));

    out_ += '[';
    for (std::int64_t index = 0; index < count; ++index) {
      if (index > 0) out_ += ',';
      if (!write(index < std::ssize(prefix) ? prefix[index] : rest, depth + 1)) return false;
    }
    return put("]");
  }

  std::string number(const tree& schema, bool is_integer) {
    const tree& minimum = schema["minimum"];
    const tree& maximum = schema["maximum"];
    const double floor = is_set(minimum) ? minimum.as_number().to_double() : -HUGE_VAL;
    const double ceiling = is_set(maximum) ? maximum.as_number().to_double() : HUGE_VAL;
    // Small positive numbers are the likeliest to pass the keywords that are not heeded.
    const double low = std::max(floor, std::min(0.0, ceiling - 100));
    const double high = std::min(ceiling, low + 100);
    const double scale = is_integer ? 1 : 100;
    const double drawn = std::ceil((low + (high - low) * random_.fraction()) * scale) / scale;
    constexpr double exact_below = 1e13;
    if (drawn >= floor && drawn <= ceiling && std::abs(drawn) < exact_below) {
      return fmt::format("{:.{}f}", drawn + 0.0, is_integer ? 0 : 2);
    }
    if (is_integer && std::abs(low) < exact_below) return fmt::format("{:.0f}", std::ceil(low));
    return (floor >= low ? minimum : maximum).dump();
  }

  std::string string(std::string_view format) {
    const auto month = 1 + random_.below(12);
    const auto day = 1 + random_.below(28);
    std::string date = fmt::format("2026-{:02}-{:02}", month, day);
    std::string time = fmt::format("{:02}:{:02}:00Z", month, day);
    if (format == "date") return date;
    if (format == "time") return time;
    if (format == "date-time") return date + 'T' + time;
    std::string phrase = random_.pick(words);
    for (auto more = 1 + random_.below(3); more > 0; --more) {
      phrase += ' ';
      phrase += random_.pick(words);
    }
    return phrase;
  }

  const tree& root_;
  detail::random random_;
  std::string out_;
  int steps_left_ = 2'000'000;
};

}  // namespace

std::string make_instance(const tree& schema, std::uint64_t seed) {
  return instance_writer{schema, seed}.run();
}

}  // namespace runnel::sim
