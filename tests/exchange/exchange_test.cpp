#include <runnel/exchange/exchange.hpp>
#include <support/bodies.hpp>
#include <support/catch.hpp>
#include <support/observed.hpp>

using namespace runnel;
using namespace support;

using namespace std::chrono_literals;

namespace {

struct response {
  std::string body{};
  int status = 200;
  bool breaks = false;
  std::optional<exchange::duration> retry_after{};
};

struct conversation_log {
  lines bodies;
  std::vector<exchange::duration> waits;
  lines events;
  runnel::result result;
};

/// Plays the responses in order, and the last one for as long as it is asked.
conversation_log play(request asked, const std::vector<response>& script,
                      const exchange_options& options = {}, exchange::duration time_left = 1h) {
  exchange turn = exchange::start(std::move(asked), options).value();
  conversation_log seen;
  event_log log;
  for (;;) {
    const response& next = script[std::min(seen.bodies.size(), script.size() - 1)];
    seen.bodies.push_back(*turn.outgoing().body);
    turn.begin_response(next.status, next.retry_after);
    turn.feed(next.body, log);
    const auto wait = next.breaks ? turn.break_response({.message = "Reset."}, log, time_left)
                                  : turn.end_response(log, time_left);
    if (!wait) break;
    seen.waits.push_back(*wait);
  }
  seen.events = log.events;
  seen.result = turn.take_result();
  return seen;
}

std::string token(const std::string& name) { return R"("continuationToken": ")" + name + "\","; }

response quota(const std::string& id) {
  return {
      R"({"error":{"code":429,"details":[{"@type":"type.googleapis.com/google.rpc.RetryInfo","retryDelay":"12.5s"},)"
      R"({"@type":"type.googleapis.com/google.rpc.QuotaFailure","violations":[{"quotaId":")" +
          id + "\"}]}]}}",
      429};
}

const request plain{.prompt = "?"};
const response good{reply_of({"[1]"})};
const response overloaded{R"({"error":{"code":503,"status":"UNAVAILABLE"}})", 503};

}  // namespace

TEST_CASE("a failure that can pass is retried in silence") {
  const response failure = GENERATE(
      response{overloaded}, response{"<html>Bad gateway</html>", 502}, response{"", 200, true},
      response{"data: {\"error\":{\"code\":500}}\n\n"}, response{piece("")});
  const conversation_log seen = play(plain, {failure, good});

  CHECK(seen.result.value() == "[1]");
  CHECK(seen.result.attempts == 2);
  CHECK(seen.events == lines{"begin ", "value /0 1", "end "});
  CHECK(seen.bodies[1] == seen.bodies[0]);
}

TEST_CASE("waits double with jitter until the retries are spent") {
  const conversation_log seen =
      play(plain, {overloaded}, {.retry = {4, 100ms, 300ms}, .jitter_seed = 7});
  const std::array ceilings{100ms, 200ms, 300ms, 300ms};

  REQUIRE(seen.waits.size() == 4);
  for (std::size_t i = 0; i < 4; ++i)
    CHECK((seen.waits[i] >= ceilings[i] / 2 && seen.waits[i] <= ceilings[i]));
  CHECK(seen.waits !=
        play(plain, {overloaded}, {.retry = {4, 100ms, 300ms}, .jitter_seed = 8}).waits);
  CHECK(seen.result.error.value().status == "UNAVAILABLE");
}

TEST_CASE("the service's own wait is honoured unless it passes the deadline") {
  CHECK(play(plain, {quota("PerMinute"), good}).waits.at(0) >= 12500ms);
  CHECK(play(plain, {{"", 503, false, 40s}, good}).waits.at(0) >= 40s);
  CHECK_CONTAINS(play(plain, {quota("PerMinute"), good}, {}, 10s).result.message, "deadline");
}

TEST_CASE("what cannot pass fails at once") {
  const response failure =
      GENERATE(quota("RequestsPerDay"), response{R"([{"error":{"code":400}}])", 400},
               response{"", 302}, response{R"({"error":{"code":"quota_exceeded"}})", 429});
  const result ended = play(plain, {failure, good}).result;

  CHECK(ended.outcome == outcome::error);
  CHECK(ended.error.value().code == failure.status);
  CHECK(ended.attempts == 1);
}

TEST_CASE("a schema that the service finds too complex gets advice") {
  const response refusal{
      R"({"error":{"code":400,"message":"The specified schema produces a constraint that has too many states for serving."}})",
      400};
  CHECK_CONTAINS(play(plain, {refusal}).result.message,
                 "shorten names, reduce nesting or drop bounds");
}

TEST_CASE("a shared budget bounds retries and successes refill it") {
  retry_budget budget{2, 0.5};
  CHECK(play(plain, {overloaded}, {.budget = &budget}).result.attempts == 3);
  CHECK_CONTAINS(play(plain, {overloaded}, {.budget = &budget}).result.message, "retry budget");

  for (int i = 0; i < 2; ++i) play(plain, {good}, {.budget = &budget});
  CHECK(play(plain, {overloaded}, {.budget = &budget}).result.attempts == 2);
}

TEST_CASE("after an event there is no silent retry") {
  const std::vector<response> script{{piece("[9,"), 200, true}, good};
  CHECK(play(plain, script).result.outcome == outcome::interrupted);

  const conversation_log seen =
      play({.prompt = "?", .recovery = {.restarts = 1, .after_interrupted = true}}, script);
  CHECK(seen.events == lines{"begin ", "value /0 9", "restart The reply broke off.", "begin ",
                             "value /0 1", "end "});
  CHECK(seen.result.value() == "[1]");
}

TEST_CASE("a request with an MCP server is not resent once it may have been processed") {
  const request risky{.prompt = "?", .extra = R"({"tools":[{"mcp_servers":[]}]})"};

  CHECK(play(risky, {{"", 200, true}, good}).result.attempts == 1);
  CHECK(play(risky, {overloaded, good}).result.attempts == 1);
  CHECK(play(risky, {quota("PerMinute"), good}).result.attempts == 2);
}

TEST_CASE("a document cut anywhere between two legs is one reply") {
  const std::string_view text = R"({"n":1250,"s":"a\u00e9"})";
  const std::size_t cut = GENERATE_COPY(range<std::size_t>(0, text.size() + 1));
  const std::string_view first = text.substr(0, cut);
  const std::string_view second = text.substr(cut);

  const conversation_log generated =
      play(plain, {{piece(first) + ending("CONTINUATION", token("t1"))}, {reply_of({second})}});
  CHECK(generated.events == parse(text).events);
  CHECK(generated.result.value() == text);
  CHECK(generated.result.usage.output_tokens == 10);
  CHECK_CONTAINS(
      generated.bodies.at(1),
      R"("continuationToken":"t1","contents":[{"role":"user","parts":[{"text":"?"}]}]})");

  const conversation_log stepped = play(
      {.prompt = "?", .api = api::interactions},
      {{text_delta(0, first) + completed("requires_continuation", R"("continuation_token":"t1",)")},
       {text_delta(0, second) + completed()}});
  CHECK(stepped.events == generated.events);
  CHECK_CONTAINS(stepped.bodies.at(1), R"("continuation_token":"t1","input":)");
}

TEST_CASE("a stored interaction continues from the leg that issued the token") {
  const conversation_log seen = play(
      {.prompt = "?", .api = api::interactions, .store = true},
      {{text_delta(0, "[") + completed("requires_continuation", R"("continuation_token":"t1",)")},
       {text_delta(0, "]") + completed()}});
  CHECK(seen.bodies.at(1).ends_with(
      R"("continuation_token":"t1","previous_interaction_id":"v1_a"})"));
}

TEST_CASE("continuation stops when a leg makes no progress") {
  const response first{piece("[1,") + ending("CONTINUATION", token("t1"))};
  const response stuck = GENERATE(
      response{ending("CONTINUATION", token("t1"))},
      response{R"(data: {"candidates":[{)" + token("t2") + R"("finishReason":"CONTINUATION"}]})"});
  const result ended = play(plain, {first, stuck}).result;

  CHECK(ended.outcome == outcome::interrupted);
  CHECK(ended.attempts == 2);
  CHECK(ended.partial() == "[1]");
}

TEST_CASE("a leg that fails before its content is asked for again") {
  const conversation_log seen = play(plain, {{piece("[1") + ending("CONTINUATION", token("t1"))},
                                             overloaded,
                                             {"", 200, true},
                                             {reply_of({"2]"})}});

  CHECK(seen.result.value() == "[12]");
  CHECK(seen.bodies.at(3) == seen.bodies.at(1));
}

TEST_CASE("a checkpoint is used only if nothing followed it") {
  const std::string up_to_checkpoint = chunk(text_part("[1"), token("c1"));
  const response rest{reply_of({"2]"})};

  CHECK(play(plain, {{up_to_checkpoint, 200, true}, rest}).result.value() == "[12]");
  CHECK(play(plain, {{up_to_checkpoint + piece("7"), 200, true}, rest}).result.outcome ==
        outcome::interrupted);
}

TEST_CASE("recovery from truncation doubles the budget up to its ceiling and adds up usage") {
  const request asked{
      .prompt = "?",
      .generation = {.max_output_tokens = 100},
      .recovery = {.restarts = 5, .after_truncated = true, .max_output_tokens_ceiling = 300}};
  const conversation_log seen = play(asked, {{reply_of({"[1,"}, "MAX_TOKENS")}});

  REQUIRE(seen.bodies.size() == 3);
  CHECK_CONTAINS(seen.bodies[1], R"("maxOutputTokens":200)");
  CHECK_CONTAINS(seen.bodies[2], R"("maxOutputTokens":300)");
  CHECK(seen.result.outcome == outcome::truncated);
  CHECK(seen.result.usage.total_tokens == 45);
}

TEST_CASE("a truncated request is never repeated unchanged nor after a loop") {
  request asked{.prompt = "?", .recovery = {.restarts = 5, .after_truncated = true}};
  CHECK(play(asked, {{reply_of({"\"" + std::string(500, 'a')}, "MAX_TOKENS")}}).result.attempts ==
        1);

  asked.extra = R"({"generationConfig":{"maxOutputTokens":5}})";
  CHECK(play(asked, {{reply_of({"[1,"}, "MAX_TOKENS")}}).result.attempts == 1);
}

TEST_CASE("recovery from an invalid reply names the fault within its budget") {
  const request asked{.prompt = "?",
                      .schema = compiled(R"({"items":{"maximum":5}})"),
                      .recovery = {.restarts = 2, .after_invalid = true}};
  const response bad{reply_of({"[9]"})};
  const conversation_log seen = play(asked, {bad, good});

  CHECK(seen.result.value() == "[1]");
  CHECK_CONTAINS(seen.bodies.at(1), R"(Invalid at \"/0\" (byte 1): maximum)");
  CHECK(play(asked, {bad}).result.attempts == 3);
}

TEST_CASE("cancelling during a wait ends the reply") {
  exchange turn = exchange::start(plain).value();
  turn.begin_response(503);
  REQUIRE(turn.end_response(ignore_events));

  CHECK_FALSE(turn.break_response({outcome::cancelled, cause::none, "Stopped."}, ignore_events));
  CHECK(turn.take_result().outcome == outcome::cancelled);
}
