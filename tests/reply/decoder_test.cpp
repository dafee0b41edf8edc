#include <runnel/json/characters.hpp>
#include <support/bodies.hpp>
#include <support/catch.hpp>
#include <support/observed.hpp>

using namespace runnel;
using namespace support;

TEST_CASE("a field is delivered by the SSE event that decides it") {
  decoder reader;
  event_log log;
  reader.feed(piece(R"({"decision":"approve","cents":12)"), log);
  CHECK(log.events == lines{"begin ", "text /decision approve", "value /decision approve"});

  reader.feed(piece("50,"), log);
  CHECK(log.events.back() == "value /cents 1250");
}

TEST_CASE("a reply cut at any byte is never complete and shows no cut number") {
  const std::string body =
      reply_of({R"({"cents":12)", R"(50,"tags":["a\)", R"(u00e9",-3.2)", R"(5e1],"ok":tr)", "ue}"});
  const observed whole = decode(body);
  REQUIRE(whole.result.value() == R"({"cents":1250,"tags":["a\u00e9",-3.25e1],"ok":true})");

  for (std::size_t size = 0; size <= body.rfind('}'); ++size) {
    CAPTURE(size);
    const observed seen = decode(body.substr(0, size));
    REQUIRE(seen.result.outcome == outcome::interrupted);
    REQUIRE(json::is_valid(seen.result.partial().value_or("null")));
    for (const std::string& line : seen.events) {
      if (line.starts_with("value")) REQUIRE(std::ranges::count(whole.events, line) == 1);
    }
  }
}

TEST_CASE("a text cut at any byte by MAX_TOKENS has a partial of finished values only") {
  const std::string_view text = R"({"n":125,"list":[{"s":"ab"},true]})";
  lines partials;
  for (std::size_t size = 0; size <= text.size(); ++size) {
    const result ended = decode(reply_of({text.substr(0, size)}, "MAX_TOKENS")).result;
    REQUIRE(ended.outcome == outcome::truncated);
    REQUIRE_FALSE(ended.value());
    const std::string partial{ended.partial().value_or("none")};
    if (partials.empty() || partials.back() != partial) partials.push_back(partial);
  }
  CHECK(partials == lines{"none", "{}", R"({"n":125})", R"({"n":125,"list":[]})",
                          R"({"n":125,"list":[{}]})", R"({"n":125,"list":[{"s":"ab"}]})",
                          std::string{text}});
}

TEST_CASE("nothing depends on where the network cuts a body") {
  const std::string body =
      "\xEF\xBB\xBF: hello\r\n\r\n" + piece("[1") + piece("2,\"é") + piece("\",3") + piece("4]") +
      GENERATE(ending(), piece("oops") + ending(), std::string{"{\n\"error\":{\"code\":500}}"});
  const std::string whole = decode(body).summary();
  for (std::size_t chunk = 1; chunk < body.size(); ++chunk)
    REQUIRE(decode(body, {}, chunk).summary() == whole);
}

TEST_CASE("SSE follows the full grammar") {
  const std::string end = GENERATE("\n", "\r", "\r\n");
  const std::string body =
      "id: 7" + end + "retry: 10" + end + end + "event: x" + end + R"(data:{"candidates":)" + end +
      ": comment" + end + "data" + end + "unknown: 1" + end +
      R"(data: [{"content":{"parts":[{"text":"[]"}]},"finishReason":"STOP"}]})" + end + end;
  CHECK(decode(body, {}, GENERATE(1, 1000)).result.value() == "[]");
}

TEST_CASE("a JSON array and an unstreamed object read like SSE") {
  const auto object = [](const std::string& event) {
    return std::string{json::trimmed(event.substr(6))};
  };
  const std::string array =
      '[' + object(piece("[\"]}\\\"\"")) + "\n,\r\n" + object(piece("]")) + ',' + object(ending());

  CHECK(decode(array + "\n]", {}, GENERATE(1, 1000)).result.value() == R"(["]}\""])");
  CHECK(decode(array).result.outcome == outcome::interrupted);
  CHECK(decode(array + ",7]").result.outcome == outcome::error);
  CHECK(decode(object(chunk(text_part("7"), R"("finishReason":"STOP",)"))).result.value() == "7");
}

TEST_CASE("each finish reason has its outcome") {
  using row = std::pair<std::string, outcome>;
  const auto [reason, expected] = GENERATE(
      row{"STOP", outcome::complete}, row{"MAX_TOKENS", outcome::truncated},
      row{"SAFETY", outcome::blocked}, row{"RECITATION", outcome::blocked},
      row{"LANGUAGE", outcome::blocked}, row{"MALFORMED_RESPONSE", outcome::invalid},
      row{"UNEXPECTED_TOOL_CALL", outcome::invalid}, row{"CONTINUATION", outcome::interrupted},
      row{"IMAGE_OTHER", outcome::error}, row{"NEW_IN_2030", outcome::error});
  const result ended = decode(reply_of({"{}"}, reason)).result;

  CHECK(ended.outcome == expected);
  CHECK(ended.finish_reason == reason);
  CHECK(ended.value().has_value() == (expected == outcome::complete));
  CHECK(ended.partial().has_value() == (expected != outcome::complete));
}

TEST_CASE("truncation says why") {
  const auto cause_of = [](const std::string& body) { return decode(body).result.cause; };
  std::string loop = "[\"";
  while (loop.size() < 600) loop += "and so on, ";

  CHECK(cause_of(reply_of({"[1,2"}, "MAX_TOKENS")) == cause::answer_too_long);
  CHECK(cause_of(reply_of({loop}, "MAX_TOKENS")) == cause::model_looped);
  CHECK(cause_of(ending("MAX_TOKENS")) == cause::thinking_used_budget);
  CHECK(cause_of(reply_of({"["}, "MAX_TOKENS") +
                 R"(data: {"usageMetadata":{"thoughtsTokenCount":90}})") ==
        cause::thinking_used_budget);
}

TEST_CASE("STOP counts only at a clean end with no content after it") {
  const auto outcome_of = [](const std::string& rest) {
    return decode(reply_of({"[1]"}) + rest).result.outcome;
  };

  CHECK(outcome_of(piece("") + ": bye") == outcome::complete);
  CHECK(outcome_of(piece(" ")) == outcome::interrupted);
  CHECK(outcome_of(piece(" ") + ending()) == outcome::complete);
  CHECK(outcome_of("da") == outcome::interrupted);
  CHECK(outcome_of("data: {\"candi") == outcome::interrupted);
  CHECK(outcome_of("{\n  \"error\": {") == outcome::interrupted);
  CHECK(outcome_of("{\n  \"error\": {\"code\": 503}\n}") == outcome::error);

  decoder broken;
  broken.feed(reply_of({"[1]"}), ignore_events);
  CHECK(broken.abandon(outcome::interrupted, cause::connection_failed, "Reset.").partial() ==
        "[1]");
}

TEST_CASE("a last event counts without its blank line") {
  const std::string body{json::trimmed(reply_of({"[1]"}))};
  CHECK(decode(body).result.value() == "[1]");
  CHECK(decode(body + "\n{\"error\":{\"code\":500}}").result.outcome == outcome::error);
}

TEST_CASE("errors and blocks keep what the service said") {
  const result failed =
      decode(piece("[") + R"(data: {"error":{"code":503,"status":"UNAVAILABLE","message":"Busy."}})"
                          "\n\n")
          .result;
  CHECK(failed.error == service_error{.code = 503, .status = "UNAVAILABLE", .message = "Busy."});
  CHECK(failed.partial() == "[]");

  CHECK(decode(R"({"promptFeedback":{"blockReason":"JAILBREAK"}})").result.outcome ==
        outcome::blocked);
  CHECK(decode(R"({"promptFeedback":{"blockReason":"BLOCK_REASON_UNSPECIFIED"}})").result.outcome ==
        outcome::interrupted);
}

TEST_CASE("a body that is not Gemini's is an error") {
  const std::string body =
      GENERATE("<html>502</html>", "data: nonsense\n\n", "data: {\"candidates\":7}\n\n",
               "data: {} {}\n\n", R"({"candidates":[{"content":{"parts":[{"t\u0065xt":"1"}]}}]})",
               R"({"candidates":[{"content":{"parts":[{"text":"\ude00"}]}}]})",
               R"({"candidates":[{"content":{"parts":[{"inlineData":{"x":tru}}]}}]})");
  CAPTURE(body);
  CHECK(decode(body).result.outcome == outcome::error);
}

TEST_CASE("a fault ends the reply with the SSE event that held it") {
  decoder reader;
  CHECK_FALSE(reader.feed(piece(R"({"a":1,)") + chunk(text_part(R"("a":2,)"), "", 7) +
                              chunk(text_part(R"("b":3})"), "", 9) + ending(),
                          ignore_events));
  const result& ended = reader.finish(ignore_events);

  CHECK(ended.outcome == outcome::invalid);
  CHECK(ended.text == R"({"a":1,"a":2,)");
  CHECK(ended.partial() == R"({"a":1})");
  CHECK(ended.usage.output_tokens == 7);
  CHECK(ended.finish_reason.empty());
}

TEST_CASE("each limit is named when it is passed") {
  using row = std::pair<limits, std::string>;
  const auto [bounds, name] = GENERATE(
      row{{.document_bytes = 5}, "document_bytes"}, row{{.event_bytes = 100}, "event_bytes"},
      row{{.reply_bytes = 400}, "reply_bytes"}, row{{.depth = 1}, "depth"});
  const result ended =
      decode(reply_of({"[[1,", "2,", "3]]"}), {.rules = {.limits = bounds}}, GENERATE(1, 9999))
          .result;

  CHECK(ended.outcome == outcome::invalid);
  CHECK_CONTAINS(ended.message, "limits." + name);
}

TEST_CASE("the guard against repeated phrases is off unless asked for") {
  std::string text = "[";
  while (text.size() < 900) text += "1,2,3,";
  const std::string body = reply_of({text, "0]"});

  CHECK(decode(body).result.outcome == outcome::complete);
  CHECK_CONTAINS(decode(body, {.rules = {.guards = {.repeated_bytes = 400}}}).result.message,
                 "guards.repeated_bytes");
}

TEST_CASE("a reused decoder forgets its last reply") {
  decoder reader;
  const std::string body = reply_of({"[1", "]"});
  observe(reader, step_start(0, R"({"type":"thought","signature":"old"})") +
                      text_delta(1, "{\"a\":\"x\\n") + "data: {");
  reader.reset();
  CHECK(observe(reader, body).summary() == decode(body).summary());
}

TEST_CASE("options that contradict each other are refused") {
  CHECK(decode(reply_of({"a"}), {.format = formats::text, .schema = compiled("{}")}).result.cause ==
        cause::request_refused);
  CHECK_FALSE(decoder_options{.format = formats::enumeration}.validate());
  CHECK_FALSE(decoder_options{.rules = {.until = {"decision"}}}.validate());
}
