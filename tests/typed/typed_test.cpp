#include <map>
#include <support/catch.hpp>

#include <runnel/reply/parser.hpp>
#include <runnel/schema/lowering.hpp>
#include <runnel/typed/typed.hpp>

namespace shop {

enum class verdict { approve, reject };
BOOST_DESCRIBE_ENUM(verdict, approve, reject)

struct line {
  std::string sku;
  std::uint8_t quantity = 0;

  bool operator==(const line&) const = default;
};
BOOST_DESCRIBE_STRUCT(line, (), (sku, quantity))

struct review {
  verdict decision{};
  std::optional<std::string> reason;
  std::vector<line> lines;
};
BOOST_DESCRIBE_STRUCT(review, (), (decision, reason, lines))

void annotate(runnel::notes<review>& notes) {
  notes.description = "A decision";
  notes[&review::reason] = {.description = "Why", .max_length = 5};
  notes[&review::lines] = {.max_items = 2};
}

struct sampler : line {
  std::int64_t low = 0;
  std::uint64_t high = 0;
  float ratio = 0;
  std::vector<bool> flags;
  std::array<double, 2> point{};
  std::map<std::string, std::vector<double>> series;
  std::variant<std::monostate, int, double, std::string> any;
};
BOOST_DESCRIBE_STRUCT(sampler, (line), (low, high, ratio, flags, point, series, any))

struct sum;
struct product;
using term = std::variant<int, sum, product>;

BOOST_DEFINE_ENUM_CLASS(sum_tag, sum)
BOOST_DEFINE_ENUM_CLASS(product_tag, product)

struct sum {
  sum_tag kind{};
  std::vector<term> terms;
};
struct product {
  product_tag kind{};
  std::vector<term> terms;
};
BOOST_DESCRIBE_STRUCT(sum, (), (kind, terms))
BOOST_DESCRIBE_STRUCT(product, (), (kind, terms))

struct chain {
  int value = 0;
  std::unique_ptr<chain> next;
};
BOOST_DESCRIBE_STRUCT(chain, (), (value, next))

struct misnoted {
  int count = 0;
};
BOOST_DESCRIBE_STRUCT(misnoted, (), (count))

void annotate(runnel::notes<misnoted>& notes) { notes[&misnoted::count].max_length = 1; }

}  // namespace shop

namespace {

template <class T>
T bound(std::string_view document) {
  auto result = runnel::from_json<T>(document);
  if (!result) FAIL(result.error().message);
  return std::move(*result);
}

template <class T>
std::string error(std::string_view document) {
  const auto result = runnel::from_json<T>(document);
  REQUIRE_FALSE(result);
  return result.error().message;
}

std::string compact(std::string_view text) {
  return runnel::json::tree::parse(text).value().dump();
}

}  // namespace

TEST_CASE("a struct gives a closed schema with its notes") {
  CHECK(runnel::schema_of<shop::review>().source().dump() == compact(R"({
    "type": "object", "description": "A decision", "properties": {
      "decision": {"type": "string", "enum": ["approve", "reject"]},
      "reason": {"anyOf": [{"type": "string", "maxLength": 5}, {"type": "null"}],
                 "description": "Why"},
      "lines": {"type": "array", "items": {"type": "object", "properties": {
          "sku": {"type": "string"}, "quantity": {"type": "integer", "minimum": 0, "maximum": 255}},
        "required": ["sku", "quantity"], "additionalProperties": false}, "maxItems": 2}},
    "required": ["decision", "lines"], "additionalProperties": false})"));
}

TEST_CASE("a note that its member cannot take is not ignored") {
  CHECK_THROWS_AS(runnel::schema_of<shop::misnoted>(), std::invalid_argument);
}

TEST_CASE("members bind in any order and an optional may be absent") {
  const auto review = bound<shop::review>(
      R"({"lines": [{"quantity": 2.0, "s\u006bu": "a\n"}, {"sku": "b\t", "quantity": 1e2}],
          "decision": "reject"})");
  CHECK(review.decision == shop::verdict::reject);
  CHECK_FALSE(review.reason);
  CHECK(review.lines == std::vector<shop::line>{{"a\n", 2}, {"b\t", 100}});
}

TEST_CASE("every kind of member survives a round trip") {
  const std::string any = GENERATE("null", "7", "1e+10", "0.5", R"("é\"")");
  const std::string document = compact(R"({"sku": "", "quantity": 255,
      "low": -9223372036854775808, "high": 18446744073709551615, "ratio": 0.1,
      "flags": [true, false], "point": [474.59380568556355, -0],
      "series": {"": [], "a/b": [1.5]}, "any": )" +
                                       any + "}");
  CHECK(runnel::to_json(bound<shop::sampler>(document)) == document);
}

TEST_CASE("what does not fit is an error with a path") {
  CHECK(
      error<shop::review>(R"({"decision": "approve", "lines": [{"sku": "a", "quantity": 256}]})") ==
      R"(at "/lines/0/quantity": expected at most 255, got 256)");
  CHECK(error<std::int64_t>("9223372036854775808") ==
        "expected at most 9223372036854775807, got 9223372036854775808");
  CHECK_CONTAINS(error<unsigned>("-1"), "at least 0");
  CHECK_CONTAINS(error<int>("1.5"), "an integer");
  using series = std::map<std::string, std::vector<std::vector<float>>>;
  CHECK(error<series>(R"({"a": [], "b": [[1], [2, 1e39, 1e40]]})") ==
        R"(at "/b/1/1": the number is too large for its member)");
  CHECK_CONTAINS(error<shop::line>(R"({"sku": "a"})"), R"(the key "quantity")");
  CHECK_CONTAINS(error<shop::line>(R"({"sku": "a", "sku": "b"})"), "/sku");
  CHECK_CONTAINS(error<std::string>("\"\xff\""), "UTF-8");
  CHECK_FALSE(error<shop::line>(R"({"sku": "a", "quantity": 1)").empty());
}

TEST_CASE("a variant takes the first alternative that fits wherever its tag stands") {
  const auto term = bound<shop::term>(
      R"({"terms": [1, {"terms": [2, 3], "kind": "sum"}, {"kind": "product"}], "kind": "product"})");
  CHECK(runnel::to_json(term) == R"({"kind":"product","terms":[1,{"kind":"sum","terms":[2,3]},)"
                                 R"({"kind":"product","terms":[]}]})");
  CHECK(bound<std::variant<std::int8_t, int, double>>("300").index() == 1);
}

TEST_CASE("a struct that holds its own type has a schema that Gemini takes") {
  CHECK(lower(runnel::schema_of<shop::term>(), runnel::schema_form::format));
  CHECK(lower(runnel::schema_of<shop::chain>(), runnel::schema_form::format));
  CHECK(bound<shop::chain>(R"({"value": 1, "next": {"value": 2}})").next->value == 2);
}

TEST_CASE("what JSON cannot hold is never written") {
  CHECK_THROWS_AS(runnel::to_json(std::numeric_limits<double>::infinity()), std::invalid_argument);
  CHECK_THROWS_AS(runnel::to_json(std::string{"\xff"}), std::invalid_argument);
  CHECK_THROWS_AS(runnel::to_json(static_cast<shop::verdict>(7)), std::invalid_argument);
}

TEST_CASE("each element is delivered as a typed value when it closes") {
  std::vector<std::string> seen;
  const auto on_event = runnel::each<shop::line>("/lines", [&](runnel::expected<shop::line> line) {
    seen.push_back(line ? line->sku : line.error().message);
  });
  runnel::parser parser;
  parser.feed(R"({"other": [1], "lines": [{"sku": "a", "quantity": 1)", on_event);
  CHECK(seen.empty());
  parser.feed("}", on_event);
  CHECK(seen == std::vector<std::string>{"a"});
  parser.feed(R"(, {"sku": 2}, {"sku": "c", "quantity": 3})", on_event);
  CHECK(seen ==
        std::vector<std::string>{"a", R"(at "/lines/1/sku": expected a string, got 2)", "c"});
}
