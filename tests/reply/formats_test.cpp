#include <support/bodies.hpp>
#include <support/catch.hpp>
#include <support/observed.hpp>

using namespace runnel;
using namespace support;

namespace {

/// The reply's text comes a byte at a time, and again whole; both must agree.
observed read_text(std::string_view text, const decoder_options& options = {},
                   std::string_view reason = "STOP") {
  std::string bytewise;
  for (const char& c : text) bytewise += piece({&c, 1});
  observed whole = decode(reply_of({text}, reason), options);
  const observed cut = decode(bytewise + ending(reason), options);
  CHECK(cut.events == whole.events);
  CHECK(cut.result.outcome == whole.result.outcome);
  CHECK(cut.result.partial() == whole.result.partial());
  return whole;
}

const std::string code_part = R"({"executableCode": {"code": "1+1"}})";

}  // namespace

TEST_CASE("a fenced document streams as the document") {
  const std::string text =
      GENERATE("```json\n[1]\n```", "Here it is:\n\n```JSON\r\n[1]\r\n```\r\nEnjoy {this}.",
               "```\n[1]", "```json[1]```", "``` json\n[1]\n```",
               "Run\n```sh\nls\n```\nto get\n```json\n[1]\n```\n```\nls\n```\n{sic}");
  const observed seen = read_text(text);

  CAPTURE(text);
  CHECK(seen.events == lines{"begin ", "value /0 1", "end "});
  CHECK(seen.result.value() == "[1]");
}

TEST_CASE("a second document or stray text is invalid") {
  const std::string text =
      GENERATE("[1] [2]", "[1] done", "[1]\n```", "```\n[1]\n[2]\n```", "```\n[1]\n```\n[2]",
               "```\n[1]\n```\nOr:\n```json\n2\n```", "```\n[1]\n```\nOr:\n```\n{}\n```");
  CAPTURE(text);
  CHECK(read_text(text).result.outcome == outcome::invalid);
}

TEST_CASE("a scalar is held until the model has finished") {
  CHECK(read_text(" 1250\n").events == lines{"value  1250"});
  CHECK(read_text("1250", {}, "MAX_TOKENS").events.empty());

  const observed prose = read_text(GENERATE("12 apples", "true story", "", " "));
  CHECK(prose.events.empty());
  CHECK(prose.result.outcome == outcome::invalid);
  CHECK_FALSE(prose.result.partial());
}

TEST_CASE("held prose is a runaway only where no tools were offered") {
  const std::string body = piece(std::string(5000, 'x')) + chunk(code_part) + reply_of({"[1]"});

  CHECK_CONTAINS(decode(body).result.message, "guards.prose_bytes");
  CHECK(decode(body, {.builtin_tools_offered = true}).result.value() == "[1]");
}

TEST_CASE("where tools were offered a bad document does not end the turn") {
  const decoder_options options{.functions = {{"f"}}};
  const std::string bad = piece("[sic] I will call f.");
  const std::string call = chunk(R"({"functionCall": {"name": "f"}})");

  CHECK(decode(bad + call + ending(), options).result.outcome == outcome::requires_action);
  CHECK(decode(bad + ending(), options).result.outcome == outcome::invalid);
  CHECK(decode(bad + call + ending()).result.outcome == outcome::invalid);
}

TEST_CASE("a text reply is one string at the root") {
  const decoder_options options{.format = formats::text};

  CHECK(read_text("{ hi", options).events == lines{"text  { hi", "value  { hi"});
  CHECK(read_text("hi", options, "MAX_TOKENS").events == lines{"text  hi"});
  CHECK_FALSE(read_text("hi", options, "MAX_TOKENS").result.partial());
  CHECK(read_text("", options).result.outcome == outcome::invalid);
}

TEST_CASE("an enum reply is a listed word that shows only once it is final") {
  const decoder_options options{
      .format = formats::enumeration,
      .schema = compiled(R"({"enum":["approve","approve_with_changes"]})")};

  CHECK(read_text("approve\n", options).events == lines{"value  approve"});
  CHECK(read_text("approve\n", options).result.value() == "approve");
  CHECK(read_text("approve", options, "MAX_TOKENS").events.empty());
  CHECK_CONTAINS(read_text("approve_with", options).result.message, R"(found "approve_with")");
  CHECK_FALSE(decoder{options}.feed(piece("deny"), ignore_events));
}

TEST_CASE("a schema withholds enum pieces and stops at the first bad field") {
  const decoder_options options{
      .schema = compiled(R"({"properties":{"d":{"enum":["yes","yes_if"]},"s":{"maxLength":3}}})")};
  const observed seen = read_text(R"({"d":"yes_if","s":"abcdef","later":1})", options);

  CHECK(seen.events == lines{"begin ", "value /d yes_if", "text /s abc"});
  CHECK(seen.result.partial() == R"({"d":"yes_if"})");
  REQUIRE(seen.result.fault);
  CHECK(seen.result.fault->path == "/s");
  CHECK(seen.result.fault->keyword == "maxLength");
}

TEST_CASE("an object that lacks a required member never ends") {
  const observed seen =
      read_text(R"([{"b":1}])", {.schema = compiled(R"({"items":{"required":["a"]}})")});

  CHECK(seen.events.back() == "value /0/b 1");
  CHECK(seen.result.partial() == R"([{"b":1}])");
  CHECK(seen.result.fault.value().path == "/0");
}
