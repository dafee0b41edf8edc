#include <cmath>
#include <random>

#include <runnel/json/characters.hpp>
#include <runnel/json/tree.hpp>
#include <support/catch.hpp>
#include <support/observed.hpp>

namespace {

namespace json = runnel::json;
using kind = runnel::fault::kind;
using support::lines;
using support::parse;

json::number number(std::string_view digits) { return json::number::parse(digits).value(); }

std::string object_with_keys(int count) {
  std::string text = "{";
  for (int i = 0; i < count; ++i) text += "\"k" + std::to_string(i) + "\":0,";
  return text;
}

}  // namespace

TEST_CASE("a document gives the same events however it is cut") {
  const std::string_view text =
      R"( {"a/b": [1250, -0.5e+2, true, false, null, {}], "\u00e9~": "x\ud83d\ude00\né", "": ""} )";
  const std::size_t chunk = GENERATE(range<std::size_t>(1, 95));
  const auto seen = parse(text, chunk);

  CHECK(seen.events == lines{"begin ", "begin /a~1b", "value /a~1b/0 1250", "value /a~1b/1 -0.5e+2",
                             "value /a~1b/2 true", "value /a~1b/3 false", "value /a~1b/4 null",
                             "begin /a~1b/5", "end /a~1b/5", "end /a~1b", "text /é~0 x😀\né",
                             "value /é~0 x😀\né", "value / ", "end "});
  CHECK(seen.result.value() == json::trimmed(text));
}

TEST_CASE("malformed JSON is refused with its cause and place") {
  using row = std::tuple<std::string, std::string, std::size_t, std::string>;
  const auto [text, path, offset, cause] = GENERATE(
      row{R"({"a":[1,]})", "/a/1", 8, "trailing comma"},
      row{R"({"a":1,})", "", 7, "trailing comma"}, row{R"({"a" 1})", "/a", 5, "expected ':'"},
      row{"[1 2]", "", 3, "expected ','"}, row{"[01]", "/0", 1, "number is malformed"},
      row{"[1.]", "/0", 1, "number is malformed"}, row{"[tru]", "/0", 1, "expected a value"},
      row{"// hi\n1", "", 0, "no comments"}, row{"{'a':1}", "", 1, "single quote"},
      row{R"(["a\q"])", "/0", 3, "escape"}, row{R"(["\ud83dx"])", "/0", 2, "surrogate"},
      row{"[\"a\nb\"]", "/0", 3, "line break"}, row{"{} {}", "", 3, "nothing after"},
      row{"[\"caf\xE9\"]", "", 5, "not UTF-8"}, row{"\xFF\xFE{", "", 0, "UTF-16"},
      row{R"({"a":1,"\u0061":2})", "/a", 7, "key repeats"},
      row{R"({"a":)", "/a", 5, "ends before"});
  const auto seen = parse(text, GENERATE(1, 100));

  CAPTURE(text);
  REQUIRE(seen.result.fault);
  CHECK(seen.result.outcome == runnel::outcome::invalid);
  CHECK(seen.result.fault->path == path);
  CHECK(seen.result.fault->offset == offset);
  CHECK_CONTAINS(seen.result.message, cause);
}

TEST_CASE("a repeated key is found in an object of any size and only within one object") {
  const int count = GENERATE(1, 23, 24, 25, 3000);
  const std::string open = object_with_keys(count);

  const std::string after_inner = open + R"("in":)" + open + R"("z":0},")";

  CHECK(parse(after_inner + R"(z":0})", 50).result.value());
  for (const int repeated : {0, count / 2, count - 1}) {
    const std::string key = "k" + std::to_string(repeated);
    const auto seen = parse((after_inner + key).append("\":0}"), 50);
    REQUIRE(seen.result.fault);
    CHECK(seen.result.fault->what == kind::repeated_key);
    CHECK(seen.result.fault->path == '/' + key);
  }
}

TEST_CASE("paths survive the text moving as it grows") {
  const std::string filler(5000, 'x');
  const auto seen = parse(R"({"outer":{"inner":[")" + filler + R"(",1]}})", 7);
  CHECK(seen.events[5] == "value /outer/inner/1 1");
}

TEST_CASE("limits and guards hold at exactly their stated size") {
  const std::size_t chunk = GENERATE(1, 100'000);
  const auto keyword = [&](const std::string& text) {
    return parse(text, chunk).result.fault.value_or(runnel::fault{.keyword = "none"}).keyword;
  };
  const auto nested = [](std::size_t depth) {
    return std::string(depth, '[') + std::string(depth, ']');
  };

  CHECK(keyword(nested(256)) == "none");
  CHECK(keyword(nested(257)) == "depth");
  CHECK(keyword('[' + std::string(4096, '\n') + ']') == "none");
  CHECK(keyword('[' + std::string(4097, '\n') + ']') == "whitespace_bytes");
  CHECK(keyword("[]" + std::string(4097, ' ')) == "whitespace_bytes");
  CHECK(keyword(std::string(1024, '7')) == "none");
  CHECK(keyword(std::string(1025, '7')) == "number_bytes");
}

TEST_CASE("an abandoned text does not finish its last number") {
  runnel::parser reader;
  reader.feed("[1,12", runnel::ignore_events);
  const runnel::result& ended = reader.abandon();

  CHECK(ended.outcome == runnel::outcome::cancelled);
  CHECK(ended.partial() == "[1]");
}

TEST_CASE("numbers convert exactly") {
  CHECK(number("9007199254740993").to_int64() == 9007199254740993);
  CHECK(number("-9223372036854775808").to_int64() == INT64_MIN);
  CHECK(number("9223372036854775808").to_int64() == std::nullopt);
  CHECK(number("18446744073709551615").to_uint64() == UINT64_MAX);
  CHECK(number("-1").to_uint64() == std::nullopt);
  CHECK(number("1.50e1").to_int64() == 15);
  CHECK(number("1.5").to_int64() == std::nullopt);
  CHECK(std::isinf(number("1e400").to_double()));
  CHECK(number("1e-400").to_double() == 0);
  CHECK(std::signbit(number("-0.0").to_double()));

  std::mt19937_64 random{1};
  for (int round = 0; round < 20'000; ++round) {
    const std::string digits = std::to_string(random() >> (20 + random() % 44)) + '.' +
                               std::to_string(random() >> random() % 64);
    if (number(digits).to_double() != std::stod(digits)) FAIL(digits);
  }
}

TEST_CASE("a tree keeps order and digits and says where a file is wrong") {
  CHECK(json::tree::parse("\xEF\xBB\xBF{\"z\": 1.10,\r\n\"a\": [1e400]}").value().dump() ==
        R"({"z":1.10,"a":[1e400]})");
  CHECK_CONTAINS(json::tree::parse("{\r\n  \"é\": 1,}").error().message,
                 "line 2, column 10: found a trailing comma");
  CHECK_CONTAINS(json::tree::parse({"{\0}\0", 4}).error().message, "UTF-16");
}

TEST_CASE("quoted text holds no control character") {
  CHECK(json::quote("\x1B[2J\x7F\xC2\x9B£\"\\\n") == R"("\u001b[2J\u007f\u009b£\"\\\n")");
}

TEST_CASE("a pattern matches by index and key and wildcard") {
  const std::array steps{json::path_step{"a/b"}, json::path_step{std::size_t{10}},
                         json::path_step{"*"}};
  const auto matches = [&](std::string_view pointer) {
    return json::path_pattern::parse(pointer).value().matches(steps);
  };

  CHECK(matches("/a~1b/10/~2"));
  CHECK(matches("/*/*/*"));
  CHECK_FALSE(matches("/~2/*/*"));
  CHECK_FALSE(matches("/*/010/*"));
  CHECK_FALSE(matches("/*/*"));
  CHECK_FALSE(json::path_pattern::parse("items"));
  CHECK_FALSE(json::path_pattern::parse("/a~"));
}
