// Coroutines, completion tokens, executors and slow readers.

#include <runnel/runnel.hpp>

#include <boost/asio/bind_cancellation_slot.hpp>
#include <boost/asio/bind_executor.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/asio/use_future.hpp>

#include "fixture.hpp"

using namespace runnel;
using namespace support;
namespace asio = boost::asio;

namespace {

asio::awaitable<result> pull(reply pulled, event_callback on_event) {
  while (auto next = co_await pulled.next()) on_event(*next);
  co_return pulled.result();
}

asio::awaitable<result> await_stream(client* gemini, event_log* log) {
  auto on_event = std::ref(*log);
  co_return co_await gemini->async_stream(question, on_event, asio::use_awaitable);
}

template <class T>
T run(asio::awaitable<T> work) {
  asio::io_context io;
  auto done = asio::co_spawn(io, std::move(work), asio::use_future);
  io.run();
  return done.get();
}

}  // namespace

TEST_CASE("a coroutine pulls the same events through retries and legs") {
  auto in_legs = review_reply;
  in_legs.legs = {7, 30};
  sim::server server{sim::in_order({with_fault({sim::fault_kind::status}), in_legs})};
  client gemini{settings_for(server)};

  event_log log;
  CHECK(run(pull(gemini.stream(question), std::ref(log))).value() == review_text);
  CHECK(log.events == parse(review_text).events);
}

TEST_CASE("a coroutine sees a restart between the events of two tries") {
  sim::server server{
      sim::in_order({with_fault({sim::fault_kind::reset, sim::after_text(22)}), review_reply})};
  client gemini{settings_for(server)};
  const request asked{.prompt = "Go.", .recovery = {.restarts = 1, .after_interrupted = true}};

  event_log log;
  CHECK(run(pull(gemini.stream(asked), std::ref(log))).value() == review_text);

  auto expected = parse(R"({"decision":"approve",)").events;
  expected.emplace_back("restart The reply broke off.");
  for (const auto& line : parse(review_text).events) expected.push_back(line);
  CHECK(log.events == expected);
}

TEST_CASE("any completion token gets the result") {
  sim::server server{sim::always(review_reply)};
  client gemini{settings_for(server)};
  event_log log;

  SECTION("a future") {
    CHECK(gemini.async_stream(question, std::ref(log), asio::use_future).get().value() ==
          review_text);
  }
  SECTION("an awaitable") { CHECK(run(await_stream(&gemini, &log)).value() == review_text); }
  SECTION("handlers that cannot be copied and that run on their own executor") {
    asio::io_context io;
    bool stayed_here = true;
    const auto note = [&] { stayed_here &= io.get_executor().running_in_this_thread(); };
    result ended;
    gemini.async_stream(question,
                        asio::bind_executor(io,
                                            [&, own = std::make_unique<int>()](const event& next) {
                                              note();
                                              log(next);
                                            }),
                        asio::bind_executor(io, [&, own = std::make_unique<int>()](result last) {
                          note();
                          ended = std::move(last);
                        }));
    io.run();
    CHECK(stayed_here);
    CHECK(ended.value() == review_text);
  }
  CHECK(log.events == parse(review_text).events);
}

TEST_CASE("a cancellation slot cancels the reply") {
  sim::server server{sim::always(held_at(sim::after_events(0)))};
  client gemini{settings_for(server)};
  asio::io_context io;
  asio::cancellation_signal signal;
  auto token = asio::bind_cancellation_slot(signal.slot(), asio::use_future);

  auto ended = GENERATE(false, true)
                   ? gemini.async_stream(question, ignore_events, token)
                   : asio::co_spawn(io, pull(gemini.stream(question), ignore_events), token);
  REQUIRE(has_held(server, 1));
  io.poll();
  signal.emit(asio::cancellation_type::terminal);
  io.run();

  CHECK_ENDED(ended.get(), cancelled, none);
  CHECK(has_no_streams(server));
}

TEST_CASE("dropping a reply cancels it and a reply may outlive its client") {
  sim::server server{sim::always(held_at(sim::after_events(2)))};
  std::optional<client> gemini{settings_for(server)};
  auto kept = gemini->stream(question);
  {
    const auto dropped = gemini->stream(question);
    REQUIRE(has_held(server, 2));
  }
  CHECK(server.wait_until([](const auto& seen) { return seen.resets == 1; }));
  CHECK(gemini->counters().ended_as(outcome::cancelled) == 1);

  gemini.reset();
  CHECK_ENDED(run(pull(std::move(kept), ignore_events)), cancelled, shutdown);
}

TEST_CASE("a client on the application's executor does all its work there") {
  sim::server server{sim::in_order({review_reply, held_at(sim::after_events(1))}), {.tls = true}};
  asio::io_context io;
  auto chosen = settings_for(server);
  chosen.executor = use_executor(io.get_executor());
  std::optional<client> gemini{std::move(chosen)};

  std::vector<result> results;
  gemini->start(question, ignore_events, [&](result first) {
    results.push_back(std::move(first));
    gemini->start(
        question, [&](const event&) { gemini.reset(); },
        [&](result second) { results.push_back(std::move(second)); });
  });
  CHECK(server.seen().connections == 0);
  io.run();

  CHECK_ENDED(results.at(0), complete, none);
  CHECK_ENDED(results.at(1), cancelled, shutdown);
}

TEST_CASE("the application's executor may have several threads") {
  sim::server server{sim::with_chaos(count_on, {.seed = 3, .duration = 5ms}), {.max_streams = 8}};
  asio::thread_pool threads{3};
  {
    auto chosen = settings_for(server);
    chosen.executor = use_executor(threads.get_executor());
    chosen.io_threads = 2;
    client gemini{std::move(chosen)};

    const auto found = audited_load::run(gemini, {.requests = 300, .at_once = 30, .unruly = true});
    CHECK(found.wrong_values + found.wrong_events == 0);
    CHECK(found.complete > 150);
  }
  threads.join();
}

TEST_CASE("a reader that stops holds little and delays no other and is not taken for silence") {
  const auto text = counting(0, 30'000);
  sim::server server{sim::in_order({{.answer = {.text = text}}, review_reply})};
  client gemini{settings_for(server)};
  asio::thread_pool own{1};
  std::promise<void> go_on;
  const auto stalls = [resumed = go_on.get_future().share()](const event&) { resumed.wait(); };
  const call_options options{.deadlines = {{.idle = 1s}}};

  std::future<result> slow;
  const std::string style = GENERATE("blocking", "coroutine", "callback");
  CAPTURE(style);
  if (style == "blocking") {
    slow =
        std::async(std::launch::async, [&] { return gemini.generate(question, stalls, options); });
  } else if (style == "coroutine") {
    slow = asio::co_spawn(own, pull(gemini.stream(question, options), stalls), asio::use_future);
  } else {
    slow =
        gemini.async_stream(question, options, asio::bind_executor(own, stalls), asio::use_future);
  }
  const auto window = pool_limits{}.stream_window;
  CHECK(server.wait_until([&](const auto& seen) { return seen.body_bytes >= window; }));

  CHECK_ENDED(launch(gemini).result.get(), complete, none);
  std::this_thread::sleep_for(1200ms);
  CHECK(server.seen().connections == 1);
  CHECK(server.seen().body_bytes < 3 * window);

  go_on.set_value();
  const auto ended = slow.get();
  CHECK_ENDED(ended, complete, none);
  CHECK(ended.text.size() == text.size());
}
