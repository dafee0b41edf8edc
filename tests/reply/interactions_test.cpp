#include <support/bodies.hpp>
#include <support/catch.hpp>
#include <support/observed.hpp>

using namespace runnel;
using namespace support;

namespace {

const std::string output_starts = step_start(1, R"({"type":"model_output"})");

std::string call_starts(int index, const std::string& name) {
  return step_start(index, R"({"id":"id-)" + name +
                               R"(","signature":"","type":"function_call","name":")" + name +
                               R"(","arguments":{}})");
}

}  // namespace

TEST_CASE("an interaction streams its document and keeps its thought's signature") {
  const observed seen = decode(
      step_event("interaction.created", R"("interaction":{"id":"v1_a","model":"m"})") +
          step_start(0, R"({"type":"thought"})") +
          step_delta(0, R"({"content":{"text":"Hm","type":"text"},"type":"thought_summary"})") +
          step_delta(0, R"({"signature":"c2ln","type":"thought_signature"})") +
          step_event("step.stop", R"("index":0)") +
          step_event("news.from.the.future", R"("index":1)") + output_starts + text_delta(1, "[1") +
          text_delta(1, "2,") + step_delta(1, R"({"type":"smell"})") + text_delta(1, "3]") +
          completed(),
      {}, GENERATE(1, 9999));

  CHECK(seen.events == lines{"thought Hm", "begin ", "value /0 12", "value /1 3", "end "});
  CHECK(seen.result.value() == "[12,3]");
  CHECK(seen.result.api == api::interactions);
  CHECK(seen.result.response_id == "v1_a");
  CHECK(seen.result.usage.total_tokens == 9);
  CHECK(seen.result.turn() ==
        R"([{"type":"thought","summary":[{"text":"Hm","type":"text"}],"signature":"c2ln"},)"
        R"({"type":"model_output","content":[{"type":"text","text":"[12,3]"}]}])");
}

TEST_CASE("each status has its outcome") {
  using row = std::pair<std::string, outcome>;
  const auto [status, expected] =
      GENERATE(row{"completed", outcome::complete}, row{"incomplete", outcome::truncated},
               row{"queued", outcome::interrupted}, row{"in_progress", outcome::interrupted},
               row{"requires_continuation", outcome::interrupted}, row{"failed", outcome::error},
               row{"cancelled", outcome::error}, row{"budget_exceeded", outcome::error},
               row{"idle", outcome::error}, row{"requires_action", outcome::error});
  const result ended = decode(output_starts + text_delta(1, "{}") + completed(status)).result;

  CHECK(ended.outcome == expected);
  CHECK(ended.finish_reason == status);
}

TEST_CASE("each error code has its outcome") {
  using row = std::pair<std::string, outcome>;
  const auto [code, expected] =
      GENERATE(row{"safety", outcome::blocked}, row{"content_blocked", outcome::blocked},
               row{"image_other", outcome::blocked}, row{"malformed_tool_call", outcome::invalid},
               row{"api_error", outcome::error});
  const std::string error = R"({"code":")" + code + R"(","message":"No."})";

  CHECK(decode(step_event("error", R"("error":)" + error)).result.outcome == expected);
  CHECK(decode(completed("failed", R"("errors":[)" + error + "],")).result.outcome == expected);
}

TEST_CASE("an interaction that never completes is interrupted") {
  CHECK(decode(text_delta(0, "{}") + "event: done\ndata: [DONE]\n\n").result.outcome ==
        outcome::interrupted);
}

TEST_CASE("the arguments of parallel calls are routed by index") {
  const observed seen =
      decode(call_starts(0, "f") + call_starts(1, "g") + call_starts(2, "h") +
             arguments_delta(0, R"({"n":1)") + arguments_delta(1, R"({"m":true})") +
             arguments_delta(0, "2}") + completed("requires_action"));

  CHECK(seen.events == lines{"f: begin ", "g: begin ", "g: value /m true", "g: end ",
                             "f: value /n 12", "f: end ", "h: begin ", "h: end "});
  REQUIRE(seen.result.calls.size() == 3);
  CHECK(seen.result.calls[0].id == "id-f");
  CHECK(seen.result.calls[0].arguments == R"({"n":12})");
  CHECK(seen.result.signatures.empty());
}

TEST_CASE("malformed arguments are offered with their fault and leave a history that can be sent") {
  const result ended =
      decode(call_starts(0, "f") + arguments_delta(0, R"({"n":)") + completed("requires_action"))
          .result;

  CHECK(ended.calls.at(0).arguments == R"({"n":)");
  CHECK(ended.calls.at(0).fault);
  CHECK(ended.turn() == R"([{"id":"id-f","type":"function_call","name":"f","arguments":{}}])");
}

TEST_CASE("a built-in tool's steps stay in the turn and the document follows them") {
  const result ended =
      decode(
          text_delta(0, "Searching.") +
              step_start(1, R"({"id":"s","signature":"","type":"google_search_call"})") +
              step_delta(
                  1,
                  R"({"type":"google_search_call","arguments":{"queries":["q"]},"signature":"c2ln"})") +
              text_delta(2, "[1]") + completed(),
          {.builtin_tools_offered = true})
          .result;

  CHECK(ended.value() == "[1]");
  CHECK_CONTAINS(
      ended.turn(),
      R"({"id":"s","type":"google_search_call","arguments":{"queries":["q"]},"signature":"c2ln"})");
}

TEST_CASE("an unstreamed interaction reads the same") {
  const result ended =
      decode(
          R"({"status":"completed","object":"interaction","steps":[{"type":"thought","signature":"c2ln"},
      {"type":"function_call","id":"k","name":"f","arguments":{"x":1.50}}]})")
          .result;

  CHECK(ended.signatures == lines{"c2ln"});
  CHECK(ended.calls.at(0).arguments == R"({"x":1.50})");
}

TEST_CASE("a call's arguments may span two legs") {
  decoder reader;
  observe(reader, call_starts(0, "f") + arguments_delta(0, R"({"n":1)") +
                      completed("requires_continuation", R"("continuation_token":"t",)"));
  REQUIRE(reader.continuation_token() == "t");
  reader.next_leg();
  const result ended =
      observe(reader, call_starts(0, "f") + arguments_delta(0, "2}") + completed("requires_action"))
          .result;

  REQUIRE(ended.calls.size() == 1);
  CHECK(ended.calls[0].arguments == R"({"n":12})");
}
