#include <runnel/tools/async.hpp>

#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/asio/use_awaitable.hpp>

#include <runnel/sim/server.hpp>
#include <runnel/tools/typed_tool.hpp>

#include "shop.hpp"

namespace runnel::tools {
namespace {

namespace asio = boost::asio;

const sim::reply farewell{.answer = {.text = R"({"settled":true})"}};

sim::reply calling(std::vector<sim::call> calls, std::string finish_reason = "STOP") {
  return {.answer = {.calls = std::move(calls), .finish_reason = std::move(finish_reason)}};
}

/// A shop that talks to the simulator, which refuses a missing signature or a misplaced result.
struct online_shop : shop {
  void serve(std::vector<sim::reply> replies) {
    server.emplace(sim::in_order(std::move(replies)));
    through.emplace(settings{.api_key = "dummy", .base_url = server->url()});
  }

  run_result run() { return tools::run(*through, open(), asked, trusted, budget); }

  /// By way of its text, as after a restart.
  run_result resume(const run_result& earlier) {
    const paused_run stored = or_fail(paused_run::parse(earlier.paused.value().to_json()));
    return tools::resume(*through, open(), asked, stored, trusted, budget);
  }

  [[nodiscard]] std::vector<function_result> told() const {
    return server->requests().back().results;
  }

  request asked{.prompt = "Settle order A-7.",
                .api = GENERATE(api::generate, api::interactions),
                .schema = or_fail(schema::compile(
                    R"({"type":"object","properties":{"settled":{"type":"boolean"}}})"))};
  run_options budget;
  std::optional<sim::server> server;
  std::optional<client> through;
};

std::string story(const run_result& ran) {
  return std::string{to_string(ran.ending)} + ": " + summary(ran.decisions);
}

TEST_CASE_METHOD(online_shop, "only a call that passes every hurdle reaches its handler") {
  struct scene {
    std::string name;
    sim::reply turn;
    std::string story;
    int runs = 0;
  };
  const sim::call valid{"refund", seven, "a"};
  // Only Interactions carries arguments as text; generateContent ends the reply over them.
  const std::string malformed =
      asked.api == api::generate ? "failed: " : "complete: refused at schema";
  const scene played = GENERATE_COPY(values<scene>({
      {"valid", calling({valid}), "complete: done", 1},
      {"missing", calling({{"refund", R"({"order":"A"})"}}), "complete: refused at schema"},
      {"extra", calling({{"refund", R"({"order":"A","amount":1,"admin":true})"}}),
       "complete: refused at schema"},
      {"malformed", calling({{"refund", R"({"order":"A","amo)"}}), malformed},
      {"unknown", calling({{"wire_money", seven}}), "complete: refused at name"},
      {"senseless", calling({valid}), "complete: refused at meaning"},
      {"unauthorized", calling({valid}), "complete: refused at authorization"},
      {"unapproved", calling({valid}), "needs_review: pending at approval"},
      {"denied", calling({valid}), "complete: refused at approval"},
      {"withheld", calling({valid}), "complete: refused at name"},
      {"duplicate", calling({valid, valid}), "complete: done, done again", 1},
      {"reused id", calling({valid, {"refund", eight, "a"}}), "complete: done, refused at identity",
       1},
      {"blocked", calling({valid}, "SAFETY"), "failed: "},
      {"truncated", calling({valid}, "MAX_TOKENS"), "failed: "},
      {"unfinished", calling({valid}, ""), "failed: "},
  }));
  CAPTURE(asked.api, played.name);
  if (played.name == "senseless") refunds().check = [](const invocation&) { return "no order"; };
  if (played.name == "unauthorized") trusted.principal = "guest";
  if (played.name == "unapproved" || played.name == "denied") {
    refunds().effect = effect::consequential;
  }
  if (played.name == "denied") options.approver = [](const entry&) { return review{false, "bo"}; };
  if (played.name == "withheld") asked.tools.mode = tool_mode::none;
  serve({played.turn, farewell});

  const run_result ran = run();
  CAPTURE(ran.message);
  CHECK(story(ran) == played.story);
  CHECK(runs == played.runs);
  CHECK(server->seen().rejected == 0);
  if (ran.ending == ending::failed) CHECK_CONTAINS(log, R"("stopped_at":"finish")");
  if (ran.ending == ending::complete) {
    CHECK(ran.reply->value() == farewell.answer.text);
    CHECK(told().back().is_error == (ran.decisions.back().verdict == verdict::refused));
  }
}

TEST_CASE_METHOD(online_shop, "parallel calls without ids are answered in order") {
  refunds().parallel = true;
  refunds().run = [&](const invocation& call) { return ++runs, call.arguments.dump(); };
  serve({calling({{"refund", seven, ""}, {"refund", eight, ""}, {"refund", seven, ""}}), farewell});
  const run_result ran = run();
  CAPTURE(ran.message);
  CHECK(story(ran) == "complete: done, done, done");
  CHECK(runs == 3);
  const auto results = told();
  REQUIRE(results.size() == 3);
  CHECK(results[0].json + results[1].json + results[2].json == seven + eight + seven);
  CHECK(server->requests().back().signatures == 1);
}

TEST_CASE_METHOD(online_shop, "a job that is tried again gets its results under the new ids") {
  const sim::reply refusal{.fault = {.kind = sim::fault_kind::status, .status = 400}};
  serve({calling({{"refund", seven, "old"}}), refusal, calling({{"refund", seven, "new"}}),
         farewell});
  CHECK(story(run()) == "failed: done");
  CHECK(story(run()) == "complete: done again");
  CHECK(told().at(0).call_id == "new");
  CHECK(told().at(0).json == R"({"repeat":true,"result":1})");
  CHECK(runs == 1);
}

TEST_CASE_METHOD(online_shop, "a refusal tells the model what to correct") {
  serve({calling({{"refund", R"({"order":"A","amount":-7})"}}), calling({{"refund", seven}}),
         farewell});
  const run_result ran = run();
  CHECK(story(ran) == "complete: refused at schema, done");
  CHECK_CONTAINS(server->requests().at(1).results.at(0).json, "/amount");
  CHECK(server->requests().back().signatures == 2);
  CHECK(ran.usage.total_tokens > ran.reply->usage.total_tokens);
  CHECK_FALSE(ran.paused);
}

TEST_CASE_METHOD(online_shop, "spent retries end in a review and the run can go on") {
  const sim::reply wrong = calling({{"refund", "{}"}});
  serve({wrong, wrong, calling({{"refund", seven}}), farewell});
  budget.max_retries = 1;
  const run_result ran = run();
  CHECK(story(ran) == "needs_review: refused at schema, refused at schema");
  CHECK(story(resume(ran)) == "complete: refused at schema, done");
}

TEST_CASE_METHOD(online_shop, "spent steps end in a review before another call runs") {
  serve({calling({{"refund", seven}}), calling({{"refund", eight}}), farewell});
  budget.max_steps = 1;
  const run_result ran = run();
  CHECK(story(ran) == "needs_review: done");
  CHECK(runs == 1);
  CHECK(story(resume(ran)) == "complete: done");
  CHECK(runs == 2);
}

TEST_CASE_METHOD(online_shop, "a run waits through a restart for its approval") {
  refunds().effect = effect::consequential;
  serve({calling({{"refund", seven}}), farewell});
  run_result ran = run();
  CHECK(story(resume(ran)) == "needs_review: pending at approval");
  or_fail(open().decide(ran.decisions.at(0).key, {true, "grace"}));

  run_result edited = ran;
  edited.paused->calls.at(0) = refund(eight);
  CHECK(story(resume(edited)) == "needs_review: pending at approval");
  edited.paused->operation = "ticket-2";
  CHECK_CONTAINS(resume(edited).message, "another operation");
  CHECK(runs == 0);

  CHECK(story(resume(ran)) == "complete: done");
  CHECK(story(resume(ran)) == "complete: done again");
  CHECK(runs == 1);
}

TEST_CASE_METHOD(online_shop, "a run with an unknown call goes on once that is reconciled") {
  refunds().run = [&](const invocation&) -> std::string {
    throw std::runtime_error{(++runs, "lost")};
  };
  refunds().reconcile = [](const invocation&) { return finding::happened(R"("found")"); };
  serve({calling({{"refund", seven}}), farewell});
  const run_result ran = run();
  CHECK(story(ran) == "needs_review: unknown");
  CHECK(story(resume(ran)) == "complete: done again");
  CHECK_CONTAINS(told().at(0).json, "found");
  CHECK(runs == 1);
}

TEST_CASE_METHOD(online_shop, "a final reply that breaks its schema fails and can be compensated") {
  refunds().compensate = [&](const auto&...) { return --runs, expected<void>{}; };
  serve({calling({{"refund", seven}}), {.answer = {.text = R"({"settled":"maybe"})"}}});
  const run_result ran = run();
  CHECK(story(ran) == "failed: done");
  CHECK(ran.reply->outcome == outcome::invalid);
  CHECK(ran.paused);
  CHECK(compensate() == "done");
  CHECK(compensate() == "done again");
  CHECK(runs == 0);
}

TEST_CASE_METHOD(online_shop, "a run without an operation id sends nothing") {
  trusted.operation.clear();
  serve({farewell});
  CHECK_CONTAINS(run().message, "operation id");
  CHECK(server->seen().requests == 0);
}

TEST_CASE_METHOD(online_shop, "a model that had to call is then free to reply") {
  asked.tools.mode = tool_mode::any;
  serve({calling({{"refund", seven}}), farewell});
  CHECK(story(run()) == "complete: done");
  CHECK_CONTAINS(server->requests().back().body,
                 asked.api == api::generate ? "VALIDATED" : "validated");
}

TEST_CASE_METHOD(online_shop,
                 "a run on a stored interaction answers the turn that made the calls") {
  asked.api = api::interactions;
  refunds().effect = effect::consequential;
  serve({farewell, calling({{"refund", seven}}), farewell});
  asked.store = true;
  asked.previous_interaction_id = through->generate(asked).response_id;
  const run_result ran = run();
  or_fail(open().decide(ran.decisions.at(0).key, {true, "grace"}));
  CHECK(story(resume(ran)) == "complete: done");
  CHECK(ran.reply->response_id != asked.previous_interaction_id);
  CHECK(server->requests().back().json["previous_interaction_id"].as_string() ==
        ran.reply->response_id);

  asked.store = false;
  CHECK_CONTAINS(run().message, "store");
  CHECK_CONTAINS(resume(ran).message, "store");
  CHECK(server->seen().requests == 3);
}

TEST_CASE_METHOD(online_shop, "a handler that blocks holds up no other reply") {
  serve({calling({{"refund", seven}}), farewell});
  refunds().run = [&](const invocation&) {
    std::promise<result> other;
    through->start(asked, ignore_events, [&](result ended) { other.set_value(std::move(ended)); });
    return other.get_future().get().text;
  };
  CHECK(run().decisions.at(0).output == farewell.answer.text);
}

struct refund_order {
  std::string order;
  int amount = 0;
};
BOOST_DESCRIBE_STRUCT(refund_order, (), (order, amount))

asio::awaitable<expected<int>> pay_slowly(const refund_order& asked, const invocation& /*call*/) {
  asio::steady_timer timer{co_await asio::this_coro::executor, std::chrono::milliseconds{1}};
  co_await timer.async_wait(asio::use_awaitable);
  co_return 100 * asked.amount;
}

TEST_CASE_METHOD(online_shop, "a typed tool may be a coroutine and the loop may be asynchronous") {
  asio::thread_pool handlers{1};
  asio::thread_pool loops{1};
  int undone = 0;
  typed_tool<refund_order, int> typed{
      .name = "refund",
      .check = [](const refund_order& asked, const invocation&) -> std::optional<std::string> {
        return asked.amount > 7 ? std::optional{"too much"} : std::nullopt;
      },
      .key = [](const refund_order& asked, const invocation&) { return asked.order; },
      .run = awaited(pay_slowly),
      .compensate = [&](const auto&, const auto&, int cents) -> expected<void> {
        undone = cents;
        return {};
      }};
  if (GENERATE(false, true)) typed.run = awaited(handlers.get_executor(), pay_slowly);
  refunds() = typed;
  serve(
      {calling({{"refund", eight}, {"refund", R"({"order":"A","amount":0.5})"}, {"refund", seven}}),
       farewell});

  const gate guard = open();
  const auto pool = loops.get_executor();
  run_result ran = async_run(pool, *through, guard, asked, trusted, {}, asio::use_future).get();
  or_fail(guard.decide(ran.decisions.at(2).key, {true, "grace"}));
  ran =
      async_resume(pool, *through, guard, asked, *ran.paused, trusted, {}, asio::use_future).get();
  CHECK(story(ran) == "complete: refused at meaning, refused at schema, done");
  CHECK(compensate() == "done");
  CHECK(undone == 700);
}

}  // namespace
}  // namespace runnel::tools
