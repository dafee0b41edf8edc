#include <array>

#include <runnel/schema/pattern.hpp>

#include "helpers.hpp"

namespace {

struct failing {
  std::string schema;
  std::string document;
  std::string keyword;
  std::string passed;
  std::string message;
};

void check(const failing& wanted) {
  CAPTURE(wanted.schema, wanted.document);
  const auto got = judge(wanted.schema, wanted.document);
  REQUIRE(got);
  CHECK(got->why.keyword == wanted.keyword);
  CHECK(got->passed == wanted.passed);
  CHECK(got->why.message == wanted.message);
}

std::string tokens(std::string_view schema, std::string_view document) {
  runnel::validation::validator validator{compiled(schema)};
  validation_walk walk{validator};
  REQUIRE_FALSE(walk(parsed(document)));
  return walk.passed();
}

constexpr auto payment = R"({"oneOf": [
  {"type": "object", "required": ["how", "last4"],
   "properties": {"how": {"const": "card"}, "last4": {"pattern": "^\\d{4}$"}}},
  {"type": "object", "required": ["how"], "additionalProperties": false,
   "properties": {"how": {"const": "cash"}, "tip": {"minimum": 0}}}]})";

}  // namespace

TEST_CASE("a violation names its keyword at the first token that decides it") {
  const std::vector<failing> cases{
      {R"({"type": "string"})", "[1]", "type", "", "expected a string, got an array"},
      {R"({"type": ["integer", "null"]})", "1.5", "type", "",
       "expected an integer or null, got 1.5"},
      {"false", "1", "false", "", "expected no value here, got 1"},
      {R"({"enum": ["yes", "no"]})", R"("maybe")", "enum", "",
       R"(expected one of "yes", "no", got "maybe")"},
      {R"({"const": {"a": [1]}})", R"({"a": [2]})", "const", "{ a: [ 2 ] ",
       R"(expected {"a":[1]}, got an object with 1 key)"},
      {R"({"items": {"minimum": 1}})", "[1, 0, 1]", "minimum", "[ 1 ",
       "expected at least 1, got 0"},
      {R"({"exclusiveMaximum": 2.50})", "2.5", "exclusiveMaximum", "",
       "expected less than 2.50, got 2.5"},
      {R"({"multipleOf": 0.5})", "0.75", "multipleOf", "", "expected a multiple of 0.5, got 0.75"},
      {R"({"maxLength": 3})", R"("héllo")", "maxLength", "\"hél",
       "expected at most 3 characters, got a string of more than 3 characters"},
      {R"({"minLength": 2})", R"("🙂")", "minLength", "\"🙂",
       R"(expected at least 2 characters, got "🙂")"},
      {R"({"format": "date"})", R"("2023-02-29")", "format", "\"2023-02-29",
       R"(expected a date such as "2030-12-31", got "2023-02-29")"},
      {R"({"maxItems": 1})", "[1, [2]]", "maxItems", "[ 1 ", "expected at most 1 item, got more"},
      {R"({"minItems": 2})", "[1]", "minItems", "[ 1 ",
       "expected at least 2 items, got an array with 1 item"},
      {R"({"prefixItems": [true], "items": false})", "[1, 2]", "items", "[ 1 ",
       "expected no value here, got 2"},
      {R"({"uniqueItems": true})", "[1, 2, 1.0, 3]", "uniqueItems", "[ 1 2 ",
       "expected distinct items, got 1.0 again"},
      {R"({"contains": {"const": 1}, "maxContains": 1})", "[1, 1, 2]", "maxContains", "[ 1 ",
       "expected at most 1 item matching `contains`, got more"},
      {R"({"required": ["a", "b"]})", R"({"a": 1})", "required", "{ a: 1 ",
       R"(expected the key "b", got an object without it)"},
      {R"({"additionalProperties": false})", R"({"x": 1})", "additionalProperties", "{ ",
       R"(expected no such key, got the key "x")"},
      {R"({"propertyNames": {"enum": ["a"]}})", R"({"a": 1, "b": 2})", "enum", "{ a: 1 ",
       R"(expected "a", got the key "b")"},
      {R"({"dependentRequired": {"a": ["b"]}})", R"({"a": 1})", "dependentRequired", "{ a: 1 ",
       R"(expected the key "b", got an object without it)"},
  };
  for (const failing& each : cases) check(each);
}

TEST_CASE("a union fails with its last branch and blames that branch") {
  check({payment, R"({"how": "cheque", "tip": 1})", "oneOf",
         "{ how: ", R"(expected "card" or "cash", got "cheque")"});
  check({payment, R"({"how": "cash", "tip": -1})", "minimum",
         "{ how: cash tip: ", "expected at least 0, got -1"});
  check({payment, R"({"tip": -1, "how": "cash"})", "const",
         "{ tip: -1 how: ", R"(expected "card", got "cash")"});
  check({R"({"anyOf": [{"type": "integer", "minimum": 1}, {"type": "null"}]})", "0", "minimum", "",
         "expected at least 1, got 0"});
  check({R"({"oneOf": [{"minimum": 1}, {"maximum": 3}]})", "2", "oneOf", "",
         "expected a match for exactly one alternative, got a value that matches several"});
  check({R"({"anyOf": [{"maxLength": 2}, {"maxLength": 4}]})", R"("abcdef")", "maxLength", "\"abcd",
         "expected at most 4 characters, got a string of more than 4 characters"});
}

TEST_CASE("conditions and negations are decided before their object ends") {
  constexpr auto conditional = R"({"if": {"properties": {"kind": {"const": "a"}}},
                                   "then": {"properties": {"n": {"maximum": 1}}}})";
  check({conditional, R"({"kind": "a", "n": 2, "z": 0})", "maximum",
         "{ kind: \"a\" n: ", "expected at most 1, got 2"});
  check({conditional, R"({"n": 2, "kind": "a", "z": 0})", "then", "{ n: 2 kind: \"a",
         "expected a value that matches `then`, since it matches `if`, got one that does not"});
  CHECK(accepts(conditional, R"({"n": 2, "kind": "b"})"));
  check({R"({"not": {"required": ["secret"]}})", R"({"a": 1, "secret": 2})", "not", "{ a: 1 ",
         "expected a value that does not match `not`, got one that does"});
}

TEST_CASE("text is withheld while a live branch limits it to an enum") {
  CHECK(tokens(R"({"enum": ["approve", "approve_all"]})", R"("approve")") == "approve ");
  CHECK(tokens(R"({"anyOf": [{"const": "a"}, {"type": "string"}]})", R"("b")") == "b ");
  CHECK(tokens(R"({"not": {"const": "a"}})", R"("b")") == R"("b" )");

  constexpr auto either = R"({"anyOf": [{"properties": {"n": {"const": 1}, "s": {"enum": ["x"]}}},
                                        {"properties": {"n": {"const": 2}}}]})";
  CHECK(tokens(either, R"({"s": "x", "n": 2})") == "{ s: x n: 2 } ");
  CHECK(tokens(either, R"({"n": 2, "s": "x"})") == R"({ n: 2 s: "x" } )");
}

TEST_CASE("a withheld string cannot run on") {
  check({R"({"const": "a"})", '"' + std::string(500, 'b') + '"', "const", "",
         R"(expected "a", got a string of more than 64 characters)"});
  const std::string long_word = '"' + std::string(500, 'b') + '"';
  CHECK(accepts(R"({"const": )" + long_word + "}", long_word));
}

TEST_CASE("numbers are compared exactly") {
  CHECK_FALSE(accepts(R"({"maximum": 9007199254740992})", "9007199254740993"));
  CHECK_FALSE(accepts(R"({"maximum": 0.1})", "0.10000000000000000000001"));
  CHECK(accepts(R"({"exclusiveMinimum": 0})", "1e-400"));
  CHECK(accepts(R"({"exclusiveMinimum": -1e-30, "exclusiveMaximum": 1e-30})", "-0"));
  CHECK_FALSE(accepts(R"({"minimum": 1e-30})", "0"));
  CHECK_FALSE(accepts(R"({"maximum": -1e-30})", "0.0"));
  CHECK_FALSE(accepts(R"({"minimum": 1e40})", "999999999999999999"));
  CHECK(accepts(R"({"minimum": -1e40, "maximum": 1e400})", "-99999999999999999"));
  CHECK(accepts(R"({"type": "integer"})", "1.50e1"));
  CHECK(accepts(R"({"multipleOf": 0.01})", "19.99"));
  CHECK(accepts(R"({"multipleOf": 1024})", "1e999999999"));
  CHECK_FALSE(accepts(R"({"multipleOf": 3})", "1e999999999"));
  CHECK(accepts(R"({"enum": [100, 0]})", "1.0e2"));
  CHECK(accepts(R"({"enum": [100, 0]})", "-0.0"));
}

TEST_CASE("equality ignores the order of keys and nothing else") {
  constexpr auto unique = R"({"uniqueItems": true})";
  CHECK_FALSE(accepts(unique, R"([{"a": 1, "b": [2]}, {"b": [2.0], "a": 1}])"));
  CHECK(
      accepts(unique, R"([[1, 2], [2, 1], [[1], 2], "1", 1, true, "true", {}, [], null, [1, 1]])"));
  CHECK(accepts(unique, "[" + numbered("[@]", 5000) + "]"));
}

TEST_CASE("keys and words that differ only in the middle are told apart") {
  const std::size_t size = GENERATE(range<std::size_t>(1, 40));
  const std::string word(size, 'a');
  runnel::validation::validator validator{
      compiled(R"({"additionalProperties": false, "properties": {")" + word + R"(": {"const": ")" +
               word + R"("}}})")};
  const auto passes = [&](const std::string& key, const std::string& value) {
    return !validation_walk{validator}(parsed("{\"" + key + "\": \"" + value + "\"}"));
  };
  CHECK(passes(word, word));
  for (std::size_t at = 0; at < size; ++at) {
    std::string other = word;
    other[at] = 'b';
    CHECK_FALSE(passes(other, word));
    CHECK_FALSE(passes(word, other));
  }
}

TEST_CASE("an object may require any number of keys") {
  const std::size_t count = GENERATE(64, 65);
  const std::string schema = R"({"required": [)" + numbered(R"("k@")", count) + "]}";
  CHECK(accepts(schema, "{" + numbered(R"("k@": 0)", count) + "}"));
  CHECK_FALSE(accepts(schema, "{" + numbered(R"("k@": 0)", count - 1) + "}"));
}

TEST_CASE("dates and times follow RFC 3339") {
  CHECK(accepts(R"({"format": "date"})", R"("2024-02-29")"));
  CHECK_FALSE(accepts(R"({"format": "date"})", R"("2024-13-01")"));
  CHECK(accepts(R"({"format": "time"})", R"("15:59:60.5-08:00")"));
  CHECK_FALSE(accepts(R"({"format": "time"})", R"("15:59:60Z")"));
  CHECK_FALSE(accepts(R"({"format": "time"})", R"("12:00")"));
  CHECK(accepts(R"({"format": "date-time"})", R"("2030-01-31t08:00:00z")"));
  CHECK_FALSE(accepts(R"({"format": "date-time"})", R"("2030-01-31T08:00:00")"));
  CHECK(accepts(R"({"format": "email"})", R"("not asserted")"));
}

TEST_CASE("patterns read as in ECMA-262") {
  CHECK(accepts(R"({"pattern": "b+"})", R"("a\nbc")"));
  CHECK_FALSE(accepts(R"({"pattern": "^a$"})", R"("a\n")"));
  CHECK_FALSE(accepts(R"({"pattern": "^a.b$"})", R"("a\rb")"));
  CHECK_FALSE(accepts(R"({"pattern": "^\\d$"})", R"("৪")"));
  CHECK(accepts(R"({"pattern": "^\\s[\\s]\\S$"})", R"("\u00a0\u2003é")"));
  CHECK(accepts(R"({"pattern": "^[\\w-.]+[^]\\u{1F642}$"})", R"("a-.\n🙂")"));
  CHECK(accepts(R"({"pattern": "^[^\\S\\n][\\S]+$"})", R"("\u00a0aé🙂")"));
  CHECK_FALSE(accepts(R"({"pattern": "[\\S]"})", R"(" \t\u00a0\u1680\u2003\u2028\u3000\ufeff")"));
  CHECK(accepts(R"({"pattern": "^[.-\\w][+-\\s]$"})", R"("--")"));
  CHECK(accepts(R"({"pattern": "^(a|b)*$"})", '"' + std::string(100'000, 'a') + '"'));
}

TEST_CASE("a Unicode property may have any of its names") {
  for (const std::string name : {"L", "Letter", "Cased_Letter", "LC", "gc=Ll", "Script=Greek",
                                 "General_Category=Lowercase_Letter", "Alphabetic"}) {
    CAPTURE(name);
    const std::string schema =
        (R"({"pattern": "^\\p{)" + name).append(R"(}[\\P{)").append(name) + R"(}]$"})";
    CHECK(accepts(schema, R"("λ1")"));
    CHECK_FALSE(accepts(schema, R"("λλ")"));
  }
  CHECK(accepts(R"({"pattern": "^\\p{Assigned}\\P{Assigned}\\p{digit}$"})", R"("a\uffff৪")"));
  CHECK_FALSE(runnel::schema::compile(R"({"pattern": "\\p{Letter"})"));
}

TEST_CASE("a pattern that runs out of steps fails the document even under not") {
  const std::string text = '"' + std::string(40, 'a') + "!\"";
  for (const auto* schema :
       {R"({"pattern": "^(a+)+\\1$"})", R"({"not": {"pattern": "(a+)+\\1$"}})"}) {
    const auto got = judge(schema, text);
    REQUIRE(got);
    CHECK(got->why.keyword == "pattern");
    CHECK_CONTAINS(got->why.message, "limit of steps");
  }
  const auto key = judge(R"({"patternProperties": {"^(a+)+\\1$": true}})", "{" + text + ": 1}");
  REQUIRE(key);
  CHECK(key->why.keyword == "patternProperties");
}

TEST_CASE("a search is charged for what it scans at every position") {
  const std::string letters(100'000, 'a');
  CHECK(accepts(R"({"pattern": "needle"})", '"' + letters + "needle\""));
  const auto quadratic = judge(R"j({"pattern": "a(?=.*[bc])"})j", '"' + letters + '"');
  REQUIRE(quadratic);
  CHECK_CONTAINS(quadratic->why.message, "limit of steps");
}

TEST_CASE("a short string has few steps to spend") {
  const auto got = judge(R"({"not": {"pattern": "^(a+)+\\1$"}})", R"("aaaaaaaaaaaaaaa!")");
  REQUIRE(got);
  CHECK_CONTAINS(got->why.message, "limit of steps");
  CHECK(accepts(R"({"not": {"pattern": "(\\w+)[-_]\\1"}})", '"' + std::string(500, 'a') + '"'));
}

TEST_CASE("a long list of words is sought in a long text") {
  std::string words = "end";
  for (int i = 0; i < 300; ++i) words += "|a" + std::to_string(i);
  CHECK(accepts(R"({"pattern": ")" + words + "\"}", '"' + std::string(20'000, 'a') + "end\""));
}

TEST_CASE("a repeat anywhere in a pattern passes over a long word") {
  const std::string pattern =
      GENERATE(R"(\\S+@\\S+)", R"((\\w+)@(\\w+))", ".*@.*", "[a-z]{1,256}@", "[a-z]{2,}@",
               R"(#|(?:\\s*\\p{L}+?)@)", "[a-z].*[@#]", R"([^@][a-z]{2,}@)", R"(^[^]*\\w+@\\w+$)",
               "([a-z]+)+@", R"(^(?!\\.)[^]*\\S+@)", R"(\\w\\u0061*[\\x61-z]+@)");
  const std::string schema = R"({"pattern": ")" + pattern + "\"}";
  const std::string word = '"' + std::string(50'000, 'a');
  CHECK(accepts(schema, word + R"(\nme@here")"));
  const auto without = judge(schema, word + '"');
  REQUIRE(without);
  CHECK_CONTAINS(without->why.message, "expected a match");
}

TEST_CASE("a search finds what a match from some start does") {
  const std::string pattern = GENERATE("a+b", "a*b+c", "a{2,}b", "a*?$", "(a+b){2}", "(a+|c)b|b+c",
                                       "c(a+|b+)c", "(a*)+b", R"((a+)b\\1$)", "(?=a+b)aa",
                                       "(?!a+b)a", "a+(?<=ca)b", "(a*)b+c", "[^]b]+c", "a{1,2}b");
  for (int code = 0; code < 3 * 3 * 3 * 3 * 3; ++code) {
    std::string text = "\"";
    for (int rest = code; rest != 0; rest /= 3) text += "cab"[rest % 3];
    text += '"';
    CAPTURE(pattern, text);
    REQUIRE(accepts(R"({"pattern": ")" + pattern + "\"}", text) ==
            accepts(R"({"pattern": "^[^]*(?:)" + pattern + ")\"}", text));
  }
}

TEST_CASE("a search in one pass finds what backtracking does") {
  const std::string source =
      GENERATE("^a+b$", "^a{2,}?b", "^(a|b+)+$", R"(^\u0061+\x62+$)", R"(^\u{e9}{2,}$)", "bé+a",
               R"(^\pL+b)", "^[ab]{2,}é", "(?=a+b)aa", "^(?!a+b)a", "a+(?<=éa)b", "(?<!a)b+$",
               R"(\ba\b)", "^(a*)*b", "^.{1,2}b", "a[]|^[^]b", R"(\-\.*a+$)", "^$|(?:ab){2,}");
  // Backtracking is lost in the first branch, which never matches.
  const auto lost = runnel::validation::pattern::compile("(?:|){24}[]|" + source).value();
  const auto plain = runnel::validation::pattern::compile(source).value();
  runnel::validation::matcher matcher;
  for (int code = 0; code < 4 * 4 * 4 * 4; ++code) {
    std::string text;
    for (int rest = code; rest != 0; rest /= 4) text += std::array{"-", "a", "b", "é"}[rest % 4];
    CAPTURE(source, text);
    REQUIRE(matcher.search(lost, text) == matcher.search(plain, text));
  }
}

TEST_CASE("unions that multiply their paths are followed once for each node") {
  // 2^100 ways through the operands, and 2^200 through the document.
  const std::string operands =
      R"({"$ref": "#/$defs/0", "$defs": {"100": {"minimum": 1}, )" +
      numbered(R"("@": {"anyOf": [{"$ref": "#/$defs/^"}, {"$ref": "#/$defs/^"}]})", 100) + "}}";
  CHECK(accepts(operands, "1"));
  CHECK_FALSE(accepts(operands, "0"));

  constexpr auto recursive = R"({"anyOf": [{"type": "array", "items": {"$ref": "#"}, "maxItems": 1},
                                           {"type": "array", "items": {"$ref": "#"}}]})";
  CHECK(accepts(recursive, std::string(200, '[') + std::string(200, ']')));
  CHECK_FALSE(accepts(recursive, std::string(200, '[') + "0" + std::string(200, ']')));
}
