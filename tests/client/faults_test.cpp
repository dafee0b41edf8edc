// Retries, deadlines, hedging, cancellation and shutdown.

#include <atomic>

#include "fixture.hpp"

using namespace runnel;
using namespace support;
using enum sim::fault_kind;

TEST_CASE("a failure before any event is retried unseen") {
  const auto kind = GENERATE(status, reset, drop, cut, error_event, bare_error);
  CAPTURE(kind);
  sim::server server{sim::in_order({with_fault({kind, sim::after_events(0)}), review_reply})};
  client gemini{settings_for(server)};

  event_log log;
  const auto reply = gemini.generate(question, log);

  CHECK_ENDED(reply, complete, none);
  CHECK(reply.attempts == 2);
  CHECK(log.events == parse(review_text).events);
}

TEST_CASE("a break after an event is interrupted unless the caller opted in to a restart") {
  const auto kind = GENERATE(reset, drop, cut);
  sim::server server{sim::in_order({with_fault({kind, sim::after_text(22)}), review_reply})};
  client gemini{settings_for(server)};
  auto asked = question;
  asked.recovery = {.restarts = GENERATE(0, 1), .after_interrupted = true};

  int restarts = 0;
  const auto reply = gemini.generate(
      asked, [&](const event& next) { restarts += next.kind() == event_kind::restart; });

  CHECK(restarts == asked.recovery.restarts);
  CHECK(reply.attempts == 1 + restarts);
  if (restarts == 0) {
    CHECK(reply.outcome == outcome::interrupted);
    CHECK(reply.partial() == R"({"decision":"approve"})");
  } else {
    CHECK(reply.value() == review_text);
  }
}

TEST_CASE("the wait that the service asks for is kept") {
  const auto asking = GENERATE(sim::fault{.kind = status, .status = 429, .retry_delay = 1s},
                               sim::fault{.kind = status, .retry_after = "1"});
  sim::server server{sim::in_order({with_fault(asking), review_reply})};
  client gemini{settings_for(server)};

  const auto reply = gemini.generate(question);

  CHECK_ENDED(reply, complete, none);
  CHECK(reply.timings.end.value() >= 1s);
}

TEST_CASE("what waiting cannot cure in time is not tried again") {
  const auto hopeless =
      GENERATE(sim::fault{.kind = status, .status = 400},
               sim::fault{.kind = status, .status = 429, .retry_delay = 1s, .daily_quota = true},
               sim::fault{.kind = status, .retry_after = "86400"},
               sim::fault{.kind = status, .retry_after = "99999999999999999999"},
               sim::fault{.kind = status, .retry_after = "Fri, 31 Dec 2100 23:59:59 GMT"},
               sim::fault{.kind = redirect});
  sim::server server{sim::in_order({with_fault(hopeless), review_reply})};
  client gemini{settings_for(server)};

  CHECK(gemini.generate(question).outcome == outcome::error);
  CHECK(server.seen().requests == 1);
}

TEST_CASE("the shared budget bounds the retries of an outage") {
  sim::server server{sim::always(with_fault({status}))};
  auto chosen = settings_for(server);
  chosen.retry_burst = 10;
  client gemini{chosen};

  CHECK(audited_load::run(gemini, {.requests = 100, .at_once = 100}).complete == 0);
  CHECK(server.seen().requests == 110);
}

TEST_CASE("the result names the deadline that passed") {
  const auto run = [](const sim::reply& slow, deadlines limits) {
    sim::server server{sim::always(slow)};
    auto chosen = settings_for(server);
    chosen.retry.retries = 0;
    client gemini{chosen};
    REQUIRE(gemini.warm_up());
    auto reply = gemini.generate(question, ignore_events, {.deadlines = limits});
    CHECK(reply.timings.end.value() >= 50ms);
    CHECK(has_no_streams(server));
    return reply;
  };
  const auto never = std::chrono::milliseconds::max();
  const sim::reply dripping{.answer = {.text = counting(0, 50'000)}, .piece_bytes = 1, .pace = 5ms};

  CHECK_ENDED(run(held_at(sim::before_headers()), {never, 50ms, never, never}), interrupted,
              first_event_deadline);
  CHECK_ENDED(run(held_at(sim::after_events(0)), {.first_event = 50ms}), interrupted,
              first_event_deadline);
  CHECK_ENDED(run(held_at(sim::after_events(2)), {.idle = 50ms}), interrupted, idle_deadline);
  CHECK_ENDED(run(held_at(sim::before_end()), {.idle = 50ms}), interrupted, idle_deadline);
  CHECK_ENDED(run(dripping, {.reply = 50ms}), interrupted, reply_deadline);
}

TEST_CASE("a hedge wins over a slow start and the loser is cancelled") {
  // Interactions sends events before any content, and those must not win the race.
  const auto [protocol, stuck] = GENERATE(std::pair{api::generate, sim::before_headers()},
                                          std::pair{api::generate, sim::after_events(0)},
                                          std::pair{api::interactions, sim::after_events(1)});
  sim::server server{sim::in_order({held_at(stuck, {.answer = {.text = "[1]"}}), review_reply})};
  auto chosen = settings_for(server);
  chosen.hedge_after = 10ms;
  client gemini{chosen};

  event_log log;
  const auto reply = gemini.generate({.prompt = "Go.", .api = protocol}, log);

  CHECK(reply.value() == review_text);
  CHECK(log.events == parse(review_text).events);
  CHECK(reply.attempts == 2);
  CHECK(gemini.counters().hedged == 1);
  CHECK(has_no_streams(server));
}

TEST_CASE("a hedge that fails leaves the first request running") {
  const auto kind = GENERATE(status, reset, error_event);
  sim::server server{
      sim::in_order({held_at(sim::before_headers()), with_fault({kind, sim::after_events(0)})})};
  auto chosen = settings_for(server);
  chosen.hedge_after = 10ms;
  client gemini{chosen};

  auto reply = launch(gemini);
  REQUIRE(server.wait_until(
      [](const auto& seen) { return seen.requests == 2 && seen.open_streams == 1; }));
  server.release();

  CHECK(reply.result.get().value() == review_text);
  CHECK(server.seen().requests == 2);
}

TEST_CASE("a request with server-side effects is neither hedged nor resent") {
  sim::server server{sim::in_order({with_fault({refuse}), held_at(sim::before_headers())}),
                     {.strict = false}};
  auto chosen = settings_for(server);
  chosen.hedge_after = 1ms;
  client gemini{chosen};
  auto asked = question;
  asked.tools.builtin = {R"({"mcpServers":[{"name":"shop"}]})"};

  auto reply = launch(gemini, asked);
  REQUIRE(has_held(server, 1));
  std::this_thread::sleep_for(20ms);
  server.drop_connections();

  CHECK_ENDED(reply.result.get(), interrupted, connection_failed);
  CHECK(server.seen().requests == 2);  // The first was refused unprocessed.
}

TEST_CASE("cancelling from another thread ends a reply in any state") {
  const auto waiting = GENERATE(held_at(sim::before_headers()), held_at(sim::after_events(2)),
                                with_fault({.kind = status, .retry_after = "600"}));
  sim::server server{sim::always(waiting)};
  client gemini{settings_for(server)};
  const std::stop_source stop;

  auto called = launch(gemini);
  auto blocked = std::async(std::launch::async, [&] {
    return gemini.generate(question, ignore_events, {.stop = stop.get_token()});
  });
  REQUIRE(server.wait_until([](const auto& seen) { return seen.held + seen.finished == 2; }));
  called.handle.cancel();
  stop.request_stop();

  CHECK_ENDED(called.result.get(), cancelled, none);
  CHECK_ENDED(blocked.get(), cancelled, none);
  CHECK(has_no_streams(server));
  called.handle.cancel();

  CHECK_ENDED(gemini.generate(question, ignore_events, {.stop = stop.get_token()}), cancelled,
              none);
  CHECK(server.seen().requests == 2);
}

TEST_CASE("destroying a client completes every reply in flight or waiting") {
  sim::server server{sim::always(held_at(sim::after_events(2))), {.max_streams = 5}};
  auto chosen = settings_for(server);
  chosen.workers = GENERATE(0U, 2U);
  chosen.pool.max_connections = 1;
  std::vector<pending> replies(20);
  {
    client gemini{chosen};
    for (auto& each : replies) each = launch(gemini);
    REQUIRE(has_held(server, 5));
  }
  for (auto& each : replies) {
    REQUIRE(each.result.wait_for(0s) == std::future_status::ready);
    CHECK_ENDED(each.result.get(), cancelled, shutdown);
    each.handle.cancel();
  }
}

TEST_CASE("a graceful shutdown lets replies finish and refuses new ones") {
  sim::server server{sim::in_order({held_at(sim::after_events(2)), review_reply})};
  client gemini{settings_for(server)};
  auto running = launch(gemini);
  REQUIRE(has_held(server, 1));

  SECTION("within the grace") {
    const std::jthread closing{[&] { gemini.shutdown(1h); }};
    CHECK(eventually([&] { return gemini.generate(question).cause == cause::shutdown; }));
    server.release();
    CHECK_ENDED(running.result.get(), complete, none);
  }
  SECTION("and ends those that outlast it") {
    gemini.shutdown(10ms);
    CHECK_ENDED(running.result.get(), cancelled, shutdown);
    CHECK_ENDED(launch(gemini).result.get(), cancelled, shutdown);
    CHECK(!gemini.warm_up());
  }
}

TEST_CASE("a callback may destroy its client") {
  sim::server server{sim::always(held_at(sim::after_events(1)))};
  auto chosen = settings_for(server);
  chosen.workers = GENERATE(0U, 1U);
  const auto witness = std::make_shared<int>();
  chosen.observer = [witness](const notice&) {};
  auto gemini = std::make_unique<client>(std::move(chosen));
  auto other = launch(*gemini);

  launch(*gemini).handle.cancel();
  std::promise<void> started;
  const auto last = gemini->start(question, ignore_events, [&](const result&) {
    started.get_future().wait();
    gemini.reset();
  });
  started.set_value();
  last.cancel();

  CHECK_ENDED(other.result.get(), cancelled, shutdown);
  CHECK(eventually([&] { return witness.use_count() == 1; }));
}

TEST_CASE("under chaos every reply ends once and tells the truth") {
  sim::server server{sim::with_chaos(count_on, {.seed = 7, .rate = 0.1, .duration = 10ms}),
                     {.tls = true, .max_streams = 8}};
  auto chosen = settings_for(server);
  chosen.workers = GENERATE(0U, 2U);
  chosen.io_threads = 2;
  chosen.retry_burst = 10'000;
  if (chosen.workers > 0) chosen.hedge_after = 5ms;
  client gemini{chosen};

  const auto found = audited_load::run(gemini, {.requests = 1000, .at_once = 40, .unruly = true});

  CHECK(found.results == 1000);
  CHECK(found.wrong_values == 0);
  CHECK(found.wrong_events == 0);
  CHECK(found.complete > 700);
  CHECK(gemini.counters().ended_as(outcome::complete) == found.complete);
  CHECK(gemini.counters().ended_as(outcome::cancelled) > 0);
  CHECK(gemini.counters().in_flight == 0);
  CHECK(has_no_streams(server));
}
