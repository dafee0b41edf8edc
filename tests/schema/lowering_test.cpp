#include <runnel/schema/lowering.hpp>

#include "helpers.hpp"

namespace {

using runnel::schema_form;
using pointers = std::vector<std::string>;

runnel::lowered_schema lowered(std::string_view schema, schema_form form = schema_form::format,
                               bool property_ordering = false) {
  auto result = runnel::lower(compiled(schema), form, property_ordering);
  if (!result) FAIL(result.error().message);
  return *result;
}

std::string refusal(std::string_view schema, schema_form form = schema_form::format) {
  const auto result = runnel::lower(compiled(schema), form);
  REQUIRE_FALSE(result);
  return result.error().message;
}

std::string compact(std::string_view text) { return parsed(text).dump(); }

constexpr auto thread = R"({"type": "object", "required": ["by"], "properties": {
    "by": {"type": "string"}, "replies": {"type": "array", "items": {"$ref": "#"}}}})";

}  // namespace

TEST_CASE("a schema that Gemini honours is sent as it is") {
  constexpr auto schema = R"({"type": "object", "properties": {
      "z": {"type": ["string", "null"], "format": "date", "description": "When"},
      "a": {"type": "array", "items": {"type": "number", "minimum": 0.10}, "maxItems": 3}},
    "required": ["z"], "additionalProperties": false, "title": "T"})";
  const auto result = lowered(schema);
  CHECK(result.json == compact(schema));
  CHECK(result.enforced_locally.empty());
  CHECK(result.unenforced.empty());
}

TEST_CASE("what Gemini ignores is left out and listed") {
  const auto result = lowered(R"({"type": "object", "properties": {
      "mail": {"type": "string", "format": "email", "pattern": "@", "maxLength": 9},
      "kg": {"type": "number", "exclusiveMinimum": 0},
      "n": {"type": "integer", "exclusiveMinimum": 0, "maximum": 2147483647}},
    "patternProperties": {"^x-": true}, "additionalProperties": false})");
  CHECK(result.json == compact(R"({"type": "object", "properties": {
      "mail": {"type": "string", "format": "email"},
      "kg": {"type": "number", "minimum": 0},
      "n": {"type": "integer", "minimum": 1}}})"));
  CHECK(result.enforced_locally ==
        pointers{"/properties/mail/pattern", "/properties/mail/maxLength",
                 "/properties/kg/exclusiveMinimum", "/properties/n/maximum", "/patternProperties",
                 "/additionalProperties"});
  CHECK(result.unenforced == pointers{"/properties/mail/format"});
}

TEST_CASE("const becomes an enum of strings or numbers") {
  CHECK(lowered(R"({"const": "a"})").json == R"({"type":"string","enum":["a"]})");
  CHECK(lowered(R"({"enum": [1, null]})").json ==
        R"({"anyOf":[{"type":"number","enum":[1]},{"type":"null"}]})");
  const auto flag = lowered(R"({"const": true})");
  CHECK(flag.json == R"({"type":"boolean"})");
  CHECK(flag.enforced_locally == pointers{"/const"});
}

TEST_CASE("nothing stays beside a reference") {
  CHECK(lowered(R"({"type": "array", "definitions": {"N": {"type": "number", "title": "N"}},
    "items": [{"$ref": "#/definitions/N"}, {"$ref": "#/definitions/N", "description": "D"},
              {"$ref": "#/definitions/N", "minimum": 1}]})")
            .json == compact(R"({"type": "array", "prefixItems": [
      {"$ref": "#/$defs/N"}, {"anyOf": [{"$ref": "#/$defs/N"}], "description": "D"},
      {"$ref": "#/$defs/N-1"}],
    "$defs": {"N": {"type": "number", "title": "N"},
              "N-1": {"type": "number", "minimum": 1, "title": "N"}}})"));
}

TEST_CASE("allOf is merged and what stands beside a union moves into its branches") {
  CHECK(lowered(R"({"type": "object", "allOf": [
      {"properties": {"a": {"type": "number", "maximum": 5}}, "required": ["a"]},
      {"properties": {"a": {"type": "integer", "maximum": 9}, "b": {"type": "null"}}}]})")
            .json == compact(R"({"type": "object", "properties": {
      "a": {"type": "integer", "maximum": 5}, "b": {"type": "null"}}, "required": ["a"]})"));

  const auto split = lowered(R"({"type": "integer", "oneOf": [{"maximum": 1}, {"minimum": 5}]})");
  CHECK(split.json == compact(R"({"anyOf": [{"type": "integer", "maximum": 1},
                                            {"type": "integer", "minimum": 5}]})"));
  CHECK(split.enforced_locally == pointers{"/oneOf"});
}

TEST_CASE("the OpenAPI form has no references and no unknown keyword") {
  const auto result = lowered(R"({"$schema": "https://json-schema.org/draft/2020-12/schema",
    "type": "object", "additionalProperties": false, "$defs": {"S": {"enum": ["x"]}},
    "properties": {
      "s": {"anyOf": [{"$ref": "#/$defs/S"}, {"type": "null"}], "description": "D"},
      "grade": {"type": "integer", "enum": [2, 1, 3]},
      "pair": {"type": "array", "prefixItems": [{"type": "string"}, {"type": "number"}],
               "items": false}}})",
                              schema_form::openapi);
  CHECK(result.json == compact(R"({"type": "OBJECT", "properties": {
      "s": {"type": "STRING", "enum": ["x"], "nullable": true, "description": "D"},
      "grade": {"type": "INTEGER", "minimum": 1, "maximum": 3},
      "pair": {"type": "ARRAY", "items": {"anyOf": [{"type": "STRING"}, {"type": "NUMBER"}]},
               "maxItems": "2"}},
    "propertyOrdering": ["s", "grade", "pair"]})"));
  CHECK(result.enforced_locally == pointers{"/additionalProperties", "/properties/grade/enum",
                                            "/properties/pair/prefixItems",
                                            "/properties/pair/items"});
}

TEST_CASE("property order is stated where the model or the user asks for it") {
  CHECK(lowered(R"({"properties": {"b": {}, "a": {}}})", schema_form::json_schema, true).json ==
        R"({"properties":{"b":{},"a":{}},"propertyOrdering":["b","a"]})");
  CHECK(lowered(R"({"properties": {"b": {}, "a": {}}, "property_ordering": ["a", "gone"]})").json ==
        R"({"properties":{"a":{},"b":{}},"propertyOrdering":["a","b"]})");
}

TEST_CASE("a cycle must pass through an optional property") {
  CHECK_CONTAINS(lowered(thread).json, R"("items":{"$ref":"#/$defs/root"})");
  CHECK_CONTAINS(refusal(thread, schema_form::openapi), R"("#/properties/replies/items/$ref")");

  // The optional way to B must not hide the required one.
  const std::string message = refusal(R"({"$ref": "#/$defs/A", "$defs": {
    "A": {"properties": {"maybe": {"$ref": "#/$defs/B"}, "b": {"$ref": "#/$defs/B"}},
          "required": ["b"]},
    "B": {"properties": {"a": {"anyOf": [{"$ref": "#/$defs/A"}, {"type": "null"}]}},
          "required": ["a"]}}})");
  CAPTURE(message);
  CHECK(contains(message, R"(cycle through the required properties "/a/b")"));
}

TEST_CASE("a cycle through no property at all is cut") {
  const auto result = lowered(R"({"type": "array", "items": {"$ref": "#"}})");
  CHECK(result.json ==
        R"({"type":"array","items":{"$ref":"#/$defs/root"},"$defs":{"root":{"type":"array"}}})");
  CHECK(result.enforced_locally == pointers{"/items/$ref"});
}

TEST_CASE("a union of thousands of words is sent") {
  CHECK_CONTAINS(lowered(R"({"oneOf": [)" + numbered(R"({"const": "w@"})", 3000) + "]}").json,
                 "w2999");
}

TEST_CASE("a schema that explodes or that nothing satisfies is refused") {
  const std::string doubling =
      R"({"$ref": "#/$defs/0", "$defs": {"40": {}, )" +
      numbered(R"("@": {"properties": {"l": {"$ref": "#/$defs/^"}, "r": {"$ref": "#/$defs/^"}}})",
               40) +
      "}}";
  CHECK(lowered(doubling).json.size() < doubling.size() * 2);
  CHECK_CONTAINS(refusal(doubling, schema_form::openapi), "too large");
  CHECK_CONTAINS(refusal(R"({"type": "string", "enum": [1]})"), "no value can satisfy it");
}

TEST_CASE("one schema lowers to each form as a fresh one does") {
  constexpr auto pair = R"({"type": "object", "properties": {"b": {"type": "string"},
                                                            "a": {"type": "integer"}}})";
  const runnel::schema shared = compiled(pair);
  for (const bool ordering : {false, true, false}) {
    for (const auto form : {schema_form::format, schema_form::openapi}) {
      CHECK(runnel::lower(shared, form, ordering).value().json ==
            lowered(pair, form, ordering).json);
    }
  }
}
