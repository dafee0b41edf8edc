#include <support/bodies.hpp>
#include <support/catch.hpp>
#include <support/observed.hpp>

using namespace runnel;
using namespace support;

namespace {

std::string streamed(std::string_view entries) {
  return chunk(R"({"functionCall": {"partialArgs": [)" + std::string{entries} +
               R"(],"willContinue": true}})");
}

const std::string call_opens =
    chunk(R"({"functionCall": {"name": "f","willContinue": true},"thoughtSignature": "c2ln"})");
const std::string call_closes = chunk(R"({"functionCall": {}})");

}  // namespace

TEST_CASE("thoughts stay out of the document") {
  const observed seen =
      decode(piece("[1") + chunk(R"({"text": "Hm, 9","thought": true})") + reply_of({"2]"}));

  CHECK(seen.events == lines{"begin ", "thought Hm, 9", "value /0 12", "end "});
  CHECK(seen.result.text == "[12]");
}

TEST_CASE("only candidate 0 is read") {
  const std::string other =
      R"({"content":{"parts":[{"text":"9","thoughtSignature":"x"}]},"finishReason":"SAFETY","index":1})";
  const result ended =
      decode(R"({"candidates":[)" + other +
             R"(,{"content":{"parts":[{"text":"1"}]},"finishReason":"STOP"},)" + other + "]}")
          .result;

  CHECK(ended.value() == "1");
  CHECK(ended.signatures.empty());
}

TEST_CASE("a surrogate pair may be split between events") {
  const std::string first_half = piece("\"") + piece("a") + chunk(R"({"text": "\ud83d"})");
  const observed seen = decode(first_half + chunk(R"({"text": "\ude00"})") + reply_of({"\""}));

  CHECK(seen.result.value() == "\"a😀\"");
  CHECK(decode(first_half + ending(), {.format = formats::text}).result.outcome ==
        outcome::invalid);
}

TEST_CASE("token counts are the last event's while digits change and grow") {
  std::string body = piece("[0");
  for (int tokens = 1; tokens <= 120; ++tokens) {
    body += chunk(text_part(",0"), "", tokens);
    REQUIRE(decode(body).result.usage ==
            usage{.prompt_tokens = 10, .output_tokens = tokens, .total_tokens = 10 + tokens});
  }
}

TEST_CASE("the turn keeps each signature on its own part") {
  const std::string unknown = R"({"hologram": {"x": 1.10},"thoughtSignature": "s3"})";
  const result ended =
      decode(chunk(R"({"text": "a","thought": true},{"text": "b","thought": true})") + piece("[1") +
             piece(",") + chunk(R"({"text": "2","thoughtSignature": "s\u003d1"})") + piece("]") +
             chunk(unknown) +
             chunk(R"({"text": "","thoughtSignature": "s4"})", R"("finishReason": "STOP",)"))
          .result;

  CHECK(ended.signatures == lines{"s=1", "s3", "s4"});
  CHECK(
      ended.turn() ==
      R"([{"text":"ab","thought":true},{"text":"[1,"},{"text":"2","thoughtSignature":"s=1"},{"text":"]"},)" +
          unknown + R"(,{"text":"","thoughtSignature":"s4"}])");
}

TEST_CASE("a call's arguments stream as events that name it") {
  const observed seen = decode(
      chunk(
          R"({"functionCall": {"id": "c1","name": "f","args": {"n": 9007199254740993}}},{"functionCall": {"name": "g"}})") +
      ending());

  CHECK(seen.events ==
        lines{"f: begin ", "f: value /n 9007199254740993", "f: end ", "g: begin ", "g: end "});
  REQUIRE(seen.result.calls.size() == 2);
  CHECK(seen.result.calls[0].id == "c1");
  CHECK(seen.result.calls[0].arguments == R"({"n":9007199254740993})");
  CHECK(seen.result.calls[1].arguments == "{}");
}

TEST_CASE("calls are offered only after a normal finish") {
  const std::string call = chunk(R"({"functionCall": {"name": "f"}})");
  CHECK(decode(call + GENERATE(ending("SAFETY"), ending("MAX_TOKENS"), std::string{}))
            .result.calls.empty());
}

TEST_CASE("bad arguments end their events but not the turn") {
  const decoder_options options{
      .functions = {{"f", "", compiled(R"({"properties":{"n":{"maximum":5}}})")}}};
  const observed seen = decode(
      chunk(R"({"functionCall": {"name": "f","args": {"n": 6,"m": 1}}})") + ending(), options);

  CHECK(seen.events == lines{"f: begin "});
  REQUIRE(seen.result.outcome == outcome::requires_action);
  CHECK(seen.result.calls[0].fault.value().keyword == "maximum");
}

TEST_CASE("Vertex's streamed arguments become one call") {
  const result ended =
      decode(
          call_opens +
          streamed(R"({"jsonPath": "$.items[0].sku","stringValue": "L\"","willContinue": true})") +
          chunk(R"({"functionCall": {"willContinue": true}})") +
          streamed(R"({"jsonPath": "$.items[0].sku","stringValue": "A"})") +
          streamed(
              R"({"jsonPath": "$.items[0].qty","numberValue": 2},{"jsonPath": "$.items[1][0]","boolValue": false})") +
          streamed(
              R"({"jsonPath": "$.items[]"},{"jsonPath": "$['a.\\'b']","nullValue": "NULL_VALUE"},{"jsonPath": "$.none{}"})") +
          call_closes + ending())
          .result;
  const std::string arguments =
      R"({"items":[{"sku":"L\"A","qty":2},[false]],"a.'b":null,"none":{}})";

  REQUIRE(ended.calls.size() == 1);
  CHECK(ended.calls[0].arguments == arguments);
  CHECK(json::tree::parse(ended.turn()).value().items().at(0).dump() ==
        R"({"functionCall":{"name":"f","args":)" + arguments + R"(},"thoughtSignature":"c2ln"})");
}

TEST_CASE("a streamed call has no arguments only if it ends") {
  const auto calls =
      decode(call_opens + call_opens + call_closes + call_opens + ending()).result.calls;

  REQUIRE(calls.size() == 3);
  CHECK(calls[0].fault);
  CHECK(!calls[1].fault);
  CHECK(calls[1].arguments == "{}");
  CHECK(calls[2].fault);
}

TEST_CASE("streamed arguments that skip ahead or never end are not made whole") {
  CHECK(decode(call_opens + streamed(R"({"jsonPath": "$.a[4000000000]","numberValue": 1})"))
            .result.outcome == outcome::error);

  const std::string unfinished =
      call_opens + streamed(R"({"jsonPath": "$.to","stringValue": "bo","willContinue": true})");
  CHECK(decode(unfinished + GENERATE(std::string{}, call_closes) + ending())
            .result.calls.at(0)
            .fault);
}

TEST_CASE("a stored recording of two responses adds up their usage") {
  const std::string mark = "\n\ndata: {\"runnelNextLeg\":true}\n\n";
  const result replayed =
      decode(piece("[1,") + ending("CONTINUATION") + mark + reply_of({"2]"})).result;
  CHECK(replayed.value() == "[1,2]");
  CHECK(replayed.usage.total_tokens == 30);
}
