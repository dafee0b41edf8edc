#include <runnel/sim/instance.hpp>

#include <set>

#include <runnel/reply/parser.hpp>
#include <support/catch.hpp>

using namespace runnel;

TEST_CASE("an instance passes its schema for any seed") {
  const std::string text = GENERATE(
      R"({"type":"object","required":["a","z"],"additionalProperties":{"type":"integer"},
          "properties":{"a":{"enum":["x",2,null]},"b":{"type":["boolean","null"]},"no":false}})",
      R"({"type":"OBJECT","required":["list"],"properties":{"list":{"type":"ARRAY","minItems":"4",
          "max_items":5,"items":{"type":"NUMBER","nullable":true,"minimum":-0.5,"maximum":-0.499}}}})",
      R"({"prefixItems":[{"format":"date"},{"format":"time"},{"format":"date-time"}],"items":false})",
      R"({"prefixItems":[{"type":"integer","minimum":1.5,"maximum":2.5},{"type":"integer","maximum":-7},
          {"type":"integer","minimum":123456789012345678901},{"minimum":1e-9,"maximum":2e-9}]})",
      R"({"$ref":"#/$defs/a~1b","$defs":{"a/b":{"$ref":"#leaf"},"c":{"$anchor":"leaf","type":"null"}}})",
      R"({"type":"object","required":["kids"],"properties":{"kids":{"type":"array","items":{"$ref":"#"}},
          "next":{"$ref":"#"}}})",
      R"({"anyOf":[{"type":"integer"},{"type":"object","required":["l","m","r"],
          "properties":{"l":{"$ref":"#"},"m":{"$ref":"#"},"r":{"$ref":"#"}}}]})");
  const auto shape = schema::compile(text).value();
  for (std::uint64_t seed = 0; seed < 50; ++seed) {
    const std::string instance = sim::make_instance(shape.source(), seed);
    parser check{shape};
    check.feed(instance, ignore_events);
    const result& verdict = check.finish(ignore_events);
    CAPTURE(text, instance, verdict.message);
    REQUIRE(verdict.outcome == outcome::complete);
  }
}

TEST_CASE("the seed alone decides an instance") {
  const auto shape = json::tree::parse(R"({"items":{"type":"string"}})").value();
  std::set<std::string> instances;
  for (std::uint64_t seed = 0; seed < 40; ++seed)
    instances.insert(sim::make_instance(shape, seed % 20));
  CHECK(instances.size() == 20);
}

TEST_CASE("propertyOrdering orders an instance") {
  const auto shape = json::tree::parse(R"({"properties":{"a":{"enum":[1]},"b":{"enum":[2]}},
      "required":["a","b"],"propertyOrdering":["b","a"]})");
  CHECK(sim::make_instance(shape.value()) == R"({"b":2,"a":1})");
}

TEST_CASE("a schema that nothing of a fair size fits gives null") {
  const std::string text = GENERATE(R"({"$ref":"#"})", R"({"$ref":"#/nowhere"})",
                                    R"({"minItems":1e12,"items":{"enum":[0]}})");
  CHECK(sim::make_instance(json::tree::parse(text).value()) == "null");
}
