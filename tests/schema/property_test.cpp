#include <algorithm>
#include <cmath>
#include <random>
#include <set>

#include <runnel/schema/lowering.hpp>

#include "helpers.hpp"

namespace {

using runnel::json::tree;
using runnel::json::type;

/// Schemas and documents over so few names and values that they often meet.
class generator {
 public:
  explicit generator(unsigned seed) : random_(seed) {}

  std::string root() {
    return R"({"$defs": {"p": )" + schema(2) + R"(, "q": )" + schema(2) + "}, " + keywords(3) + "}";
  }

  std::string value(int depth) {
    switch (below(depth > 0 ? 5 : 2)) {
      case 0: return pick({"null", "true", "0", "1", "1.0", "2", "2.5", "-1", "3e0"});
      case 1: return pick({R"("")", R"("a")", R"("b")", R"("ab")", R"("bab")"});
      case 2: return list(below(4), [&] { return value(depth - 1); });
      default: return object([&] { return value(depth - 1); });
    }
  }

 private:
  std::size_t below(std::size_t bound) { return random_() % bound; }
  std::string pick(std::initializer_list<const char*> words) {
    return words.begin()[below(words.size())];
  }

  template <class Make>
  std::string list(std::size_t size, Make make) {
    std::string out = "[";
    for (std::size_t i = 0; i < size; ++i) out += (i > 0 ? "," : "") + make();
    return out + "]";
  }

  template <class Make>
  std::string object(Make make) {
    std::string out;
    const std::size_t first = below(3);
    for (std::size_t i = 0; i < 3; ++i) {
      if (below(2) == 0) continue;
      out += std::string{out.empty() ? "\"" : ",\""} + "abc"[(first + i) % 3] + "\":" + make();
    }
    return "{" + out + "}";
  }

  std::string schema(int depth) {
    return below(10) == 0 ? pick({"true", "true", "false"}) : "{" + keywords(depth) + "}";
  }

  std::string keywords(int depth) {
    std::set<std::string> names;
    for (std::size_t left = 1 + below(3); left > 0; --left) {
      names.insert(
          depth > 0 && below(3) > 0
              ? pick({"properties", "properties", "properties", "additionalProperties",
                      "patternProperties", "propertyNames", "dependentSchemas", "items",
                      "prefixItems", "contains", "allOf", "anyOf", "anyOf", "oneOf", "not", "if"})
              : pick({"type",          "type",          "type",
                      "enum",          "const",         "minimum",
                      "$ref",          "$ref",          "exclusiveMaximum",
                      "multipleOf",    "minLength",     "maxLength",
                      "pattern",       "minItems",      "maxItems",
                      "uniqueItems",   "maxContains",   "required",
                      "minProperties", "maxProperties", "dependentRequired",
                      "nullable"}));
    }
    if (names.contains("if")) names.insert({"then", pick({"then", "else"})});
    std::string out;
    for (const auto& name : names) {
      out += (out.empty() ? "\"" : ",\"") + name + "\":" + argument(name, depth - 1);
    }
    return out;
  }

  std::string argument(const std::string& name, int depth) {
    const auto inner = [&] { return schema(depth); };
    const auto keys = [&] { return list(1 + below(2), [&] { return pick({"\"a\"", "\"b\""}); }); };
    if (name == "type") {
      return list(1 + below(3), [&] {
        return '"' + pick({"null", "integer", "number", "string", "array", "object"}) + '"';
      });
    }
    if (name == "enum") return list(1 + below(4), [&] { return value(1); });
    if (name == "const") return value(1);
    if (name == "$ref") return pick({R"("#")", R"("#/$defs/p")", R"("#/$defs/q")"});
    if (name == "pattern") return R"("a")";
    if (name == "required") return keys();
    if (name == "dependentRequired") return object(keys);
    if (name == "uniqueItems" || name == "nullable") return "true";
    if (name == "multipleOf") return pick({"2", "0.5"});
    if (name.starts_with('m') || name.starts_with("exclusive")) return pick({"0", "1", "2"});
    if (name == "properties" || name == "patternProperties" || name == "dependentSchemas") {
      return object(inner);
    }
    return name == "prefixItems" || name.ends_with("Of") ? list(1 + below(3), inner) : inner();
  }

  std::mt19937 random_;
};

bool equal(const tree& left, const tree& right) {
  if (left.type() != right.type()) return false;
  if (left.is(type::number)) return left.as_number().to_double() == right.as_number().to_double();
  if (left.is(type::array)) return std::ranges::equal(left.items(), right.items(), equal);
  if (!left.is(type::object)) return left.dump() == right.dump();
  return left.members().size() == right.members().size() &&
         std::ranges::all_of(left.members(), [&](const tree::member& each) {
           return right.find(each.key) != nullptr && equal(each.value, right[each.key]);
         });
}

/// The specification read plainly, over whole values, for what `generator` makes.
class oracle {
 public:
  explicit oracle(const tree& root) : root_(root) {}

  [[nodiscard]] bool valid(const tree& schema, const tree& value) const {
    if (!schema.is(type::object)) return schema.is(type::null) || schema.as_boolean();
    if (schema["nullable"].as_boolean() && value.is(type::null)) return true;
    return std::ranges::all_of(schema.members(), [&](const tree::member& each) {
      return in_general(schema, each.key, each.value, value) &&
             (!value.is(type::number) || of_number(each.key, each.value, value)) &&
             (!value.is(type::string) || of_string(each.key, each.value, value.as_string())) &&
             (!value.is(type::array) || of_array(schema, each.key, each.value, value.items())) &&
             (!value.is(type::object) || of_object(schema, each.key, each.value, value));
    });
  }

 private:
  using name = std::string_view;

  static double real(const tree& number) { return number.as_number().to_double(); }

  static bool within(name key, name noun, const tree& limit, std::size_t size) {
    if (key.size() != 3 + noun.size() || !key.ends_with(noun)) return true;
    const auto count = static_cast<double>(size);
    return key.starts_with("min") ? count >= real(limit) : count <= real(limit);
  }

  [[nodiscard]] bool in_general(const tree& schema, name key, const tree& arg,
                                const tree& value) const {
    const auto holds = [&](const tree& part) { return valid(part, value); };
    if (key == "type") {
      return std::ranges::any_of(arg.items(), [&](const tree& each) {
        return each.as_string() == to_string(value.type()) ||
               (each.as_string() == "integer" && value.is(type::number) &&
                std::fmod(real(value), 1) == 0);
      });
    }
    if (key == "enum") {
      return std::ranges::any_of(arg.items(), [&](const tree& each) { return equal(each, value); });
    }
    if (key == "const") return equal(arg, value);
    if (key == "$ref") {
      return holds(arg.as_string() == "#" ? root_ : root_["$defs"][arg.as_string().substr(8)]);
    }
    if (key == "allOf") return std::ranges::all_of(arg.items(), holds);
    if (key == "anyOf") return std::ranges::any_of(arg.items(), holds);
    if (key == "oneOf") return std::ranges::count_if(arg.items(), holds) == 1;
    if (key == "not") return !holds(arg);
    return key != "if" || holds(schema[holds(arg) ? "then" : "else"]);
  }

  static bool of_number(name key, const tree& arg, const tree& value) {
    if (key == "minimum") return real(value) >= real(arg);
    if (key == "exclusiveMaximum") return real(value) < real(arg);
    return key != "multipleOf" || std::fmod(real(value), real(arg)) == 0;
  }

  static bool of_string(name key, const tree& arg, name text) {
    return key == "pattern" ? contains(text, arg.as_string())
                            : within(key, "Length", arg, text.size());
  }

  [[nodiscard]] bool of_array(const tree& schema, name key, const tree& arg,
                              const std::vector<tree>& items) const {
    const auto& prefix = schema["prefixItems"].items();
    std::size_t matches = 0;
    for (std::size_t i = 0; i < items.size(); ++i) {
      if (key == "prefixItems" && i < prefix.size() && !valid(prefix[i], items[i])) return false;
      if (key == "items" && i >= prefix.size() && !valid(arg, items[i])) return false;
      if (key == "contains" && valid(arg, items[i])) ++matches;
      for (std::size_t j = 0; key == "uniqueItems" && j < i; ++j) {
        if (equal(items[i], items[j])) return false;
      }
    }
    if (key != "contains") return within(key, "Items", arg, items.size());
    const tree* const most = schema.find("maxContains");
    return matches > 0 && (most == nullptr || static_cast<double>(matches) <= real(*most));
  }

  [[nodiscard]] bool of_object(const tree& schema, name key, const tree& arg,
                               const tree& object) const {
    const auto has_all = [&](const tree& keys) {
      return std::ranges::all_of(keys.items(),
                                 [&](const tree& each) { return object.find(each.as_string()); });
    };
    if (key == "required") return has_all(arg);
    for (const auto& [member, value] : object.members()) {
      // Keys and patterns are single letters, so a pattern matches only itself.
      const bool is_additional = schema["properties"].find(member) == nullptr &&
                                 schema["patternProperties"].find(member) == nullptr;
      if (((key == "properties" || key == "patternProperties") && !valid(arg[member], value)) ||
          (key == "additionalProperties" && is_additional && !valid(arg, value)) ||
          (key == "propertyNames" && !valid(arg, tree::string(member))) ||
          (key == "dependentSchemas" && !valid(arg[member], object)) ||
          (key == "dependentRequired" && !has_all(arg[member]))) {
        return false;
      }
    }
    return within(key, "Properties", arg, object.members().size());
  }

  const tree& root_;
};

constexpr unsigned schema_count = 500;

std::vector<tree> documents() {
  generator random{0};
  std::vector<tree> made(60);
  for (tree& each : made) each = parsed(random.value(3));
  return made;
}

/// The first key that Gemini does not take in this form, or that stands beside a `$ref`.
std::string stray_keyword(const tree& schema, bool is_openapi) {
  const std::string known =
      std::string{" type enum items minItems maxItems minimum maximum anyOf properties required "} +
      (is_openapi ? "nullable pattern minLength maxLength minProperties maxProperties "
                    "propertyOrdering "
                  : "$defs $ref prefixItems additionalProperties ");
  std::string stray;
  const auto visit = [&](const tree& child) { stray += stray_keyword(child, is_openapi); };
  for (const auto& [key, value] : schema.members()) {
    if (!contains(known, " " + key + " ") || (key == "$ref" && schema.members().size() > 1)) {
      return key;
    }
    if (key == "items" || key == "additionalProperties") visit(value);
    if (key == "anyOf" || key == "prefixItems") std::ranges::for_each(value.items(), visit);
    if (key == "properties" || key == "$defs") {
      std::ranges::for_each(value.members(), visit, &tree::member::value);
    }
  }
  return stray;
}

}  // namespace

TEST_CASE("the streaming validator agrees with a plain reading of the specification") {
  const std::vector<tree> values = documents();
  std::size_t accepted = 0;
  std::size_t rejected = 0;
  for (unsigned seed = 0; seed < schema_count; ++seed) {
    const std::string text = generator{seed}.root();
    const auto schema = runnel::schema::compile(text);
    if (!schema) {
      CHECK_CONTAINS(schema.error().message, "leads back here");
      continue;
    }
    runnel::validation::validator validator{*schema};
    for (const tree& value : values) {
      const auto got = validation_walk{validator}(value);
      ++(got ? rejected : accepted);
      if (got.has_value() == oracle{schema->source()}.valid(schema->source(), value)) {
        FAIL(text << (got ? " wrongly rejects " : " wrongly accepts ") << value.dump());
      }
      if (validation_walk{validator, 1}(value) != got) {
        FAIL(text << " depends on cuts in " << value.dump());
      }
    }
  }
  CHECK(std::min(accepted, rejected) > 5000);
}

TEST_CASE("lowering never rejects an instance that the original accepts") {
  const auto form = GENERATE(runnel::schema_form::format, runnel::schema_form::openapi);
  const std::vector<tree> values = documents();
  std::size_t compared = 0;
  for (unsigned seed = 0; seed < schema_count; ++seed) {
    const std::string text = generator{seed}.root();
    const auto schema = runnel::schema::compile(text);
    const auto lowered = schema.and_then([&](const auto& whole) { return lower(whole, form); });
    if (!lowered) continue;
    CAPTURE(text, lowered->json);
    const runnel::schema sent = compiled(lowered->json);
    REQUIRE(stray_keyword(sent.source(), form == runnel::schema_form::openapi).empty());
    runnel::validation::validator original{*schema};
    runnel::validation::validator widened{sent};
    for (const tree& value : values) {
      const bool is_valid = !validation_walk{original}(value);
      const bool is_sent_valid = !validation_walk{widened}(value);
      compared += is_valid ? 1 : 0;
      if (is_valid && !is_sent_valid) FAIL("it rejects " << value.dump());
      if (!is_valid && is_sent_valid && lowered->enforced_locally.empty()) {
        FAIL("it lists nothing as local, yet accepts " << value.dump());
      }
    }
  }
  CHECK(compared > 5000);
}
