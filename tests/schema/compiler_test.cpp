#include "helpers.hpp"

namespace {

std::string refusal(std::string_view schema) {
  const auto result = runnel::schema::compile(schema);
  REQUIRE_FALSE(result);
  return result.error().message;
}

using words = std::vector<std::string>;

}  // namespace

TEST_CASE("what cannot be enforced refuses the schema by name and place") {
  CHECK(refusal(R"({"properties": {"a/b": {"unevaluatedProperties": false}}})") ==
        R"(the schema cannot be used: at "#/properties/a~1b/unevaluatedProperties", )"
        "runnel cannot enforce unevaluatedProperties");
  CHECK_CONTAINS(refusal(R"({"items": {"$dynamicRef": "#a"}})"), "$dynamicRef");
  CHECK_CONTAINS(refusal(R"({"$ref": "https://example.com/a.json"})"), "is remote");
  CHECK_CONTAINS(refusal(R"({"$schema": "https://example.com/meta"})"), "custom meta-schema");
  CHECK(accepts(R"({"properties": {"unevaluatedItems": true}, "x-note": 1})", "{}"));
}

TEST_CASE("a malformed keyword refuses the schema") {
  CHECK_CONTAINS(refusal("[]"), "must be an object, true or false");
  CHECK_CONTAINS(refusal(R"({"type": "text"})"), R"("#/type")");
  CHECK_CONTAINS(refusal(R"({"required": true})"), "required must be of type array, not boolean");
  CHECK_CONTAINS(refusal(R"({"required": [1]})"), R"("#/required/0")");
  CHECK_CONTAINS(refusal(R"({"minItems": -1})"), "minItems must be a whole number");
  CHECK_CONTAINS(refusal(R"({"multipleOf": 0})"), "multipleOf must be above 0");
  CHECK_CONTAINS(refusal(R"({"anyOf": []})"), "anyOf is empty");
  CHECK_CONTAINS(refusal(R"({"pattern": "a)(b"})"), "the pattern does not compile");
  CHECK_CONTAINS(refusal(R"({"$ref": "#/$defs/gone"})"), "points at nothing");
  CHECK_CONTAINS(refusal(R"({"allOf": [{"$id": "a"}, {"$id": "a"}]})"), "the same $id");
  CHECK_CONTAINS(refusal(R"({"anyOf": [{"$ref": "#"}]})"), "leads back here");
}

TEST_CASE("a schema file works as people save it or says what is wrong") {
  CHECK_FALSE(accepts("\xef\xbb\xbf{\r\n\t\"type\": \"null\"\r\n}", "1"));
  CHECK_CONTAINS(refusal("{\n  // why\n}"), "comment");
  CHECK_CONTAINS(refusal("{\"type\": \"null\",\n}"), "trailing comma");
  CHECK_CONTAINS(refusal(std::string_view{"\xff\xfe{\0}\0", 6}), "UTF-16");
  CHECK_CONTAINS(runnel::schema::compile("{} ", 2).error().message, "limit of 2");
}

TEST_CASE("references resolve by pointer and anchor and URI") {
  const std::string reference = GENERATE("#/$defs/a~1b%20c", "#low", "#/$defs/list/anyOf/0", "#old",
                                         "../shared/n.json", "/shared/n.json#inner", "urn:x:y");
  CAPTURE(reference);
  const std::string schema =
      R"({"$id": "https://example.com/app/root.json", "$ref": ")" + reference + R"(", "$defs": {
    "a/b c": {"$anchor": "low", "maximum": 1},
    "list": {"anyOf": [{"$id": "#old", "maximum": 1}]},
    "n": {"$id": "https://example.com/shared/n.json", "$ref": "#/$defs/own",
          "$defs": {"own": {"$anchor": "inner", "maximum": 1}}},
    "urn": {"$id": "urn:x:y", "maximum": 1}}})";
  CHECK(accepts(schema, "1"));
  CHECK_FALSE(accepts(schema, "2"));
}

TEST_CASE("a long chain of references costs no stack") {
  const std::string end = R"({"$ref": "#/$defs/0", "$defs": {"20000": {"type": "null"}, )";
  CHECK(accepts(end + numbered(R"("@": {"items": {"$ref": "#/$defs/^"}})", 20'000) + "}}", "[[]]"));
  CHECK_CONTAINS(refusal(end + numbered(R"("@": {"$ref": "#/$defs/^"})", 20'000) + "}}"),
                 "limit of 256 levels");
}

TEST_CASE("the spellings of earlier drafts are understood") {
  constexpr auto tuple = R"({"items": [{"type": "string"}], "additionalItems": false})";
  CHECK(accepts(tuple, R"(["a"])"));
  CHECK_FALSE(accepts(tuple, "[1]"));
  CHECK_FALSE(accepts(tuple, R"(["a", "b"])"));

  constexpr auto dependencies = R"({"dependencies": {"a": ["b"], "c": {"maxProperties": 1}}})";
  CHECK(accepts(dependencies, R"({"a": 1, "b": 2})"));
  CHECK_FALSE(accepts(dependencies, R"({"a": 1})"));
  CHECK_FALSE(accepts(dependencies, R"({"b": 1, "c": 2})"));

  CHECK_FALSE(accepts(R"({"minimum": 1, "exclusiveMinimum": true})", "1"));
  CHECK(accepts(R"({"minimum": 1, "exclusiveMinimum": false})", "1"));
}

TEST_CASE("the OpenAPI subset is understood") {
  constexpr auto list = R"({"type": "ARRAY", "max_items": "2", "items": {"any_of": [
      {"type": "STRING", "enum": ["a"], "nullable": true},
      {"type": "INTEGER", "format": "enum", "enum": ["101"]}]}})";
  CHECK(accepts(list, R"(["a", null])"));
  CHECK(accepts(list, "[101]"));
  CHECK_FALSE(accepts(list, "[102]"));
  CHECK_FALSE(accepts(list, R"(["101"])"));
  CHECK_FALSE(accepts(list, "[null, null, null]"));
  CHECK_FALSE(accepts(R"({"ref": "#/defs/n", "defs": {"n": {"type": "NULL"}}})", "1"));
}

TEST_CASE("a schema lists its words through references and unions") {
  CHECK(compiled(R"({"type": "STRING", "enum": ["b", "a"]})").words() == words{"b", "a"});
  CHECK(compiled(R"({"$ref": "#/$defs/e", "$defs": {"e": {"const": "a"}}})").words() == words{"a"});
  CHECK(compiled(R"({"anyOf": [{"const": "a"}, {"enum": ["b", "a"]}]})").words() ==
        words{"a", "b"});
  CHECK(compiled(R"({"anyOf": [{"const": "a"}, {"type": "string"}]})").words().empty());
  CHECK(compiled(R"({"enum": [1, 2]})").words().empty());
}
