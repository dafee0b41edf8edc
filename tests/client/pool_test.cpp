// Connections: how many, how they are trusted, and what happens when they go.

#include <support/programs.hpp>

#include "fixture.hpp"

using namespace runnel;
using namespace support;
using enum sim::fault_kind;

TEST_CASE("a warm connection serves many streams") {
  sim::server server{count_on, {.tls = true}};
  client gemini{settings_for(server)};

  REQUIRE(gemini.warm_up());
  CHECK(server.seen().connections == 1);
  CHECK(audited_load::run(gemini, {.requests = 200, .at_once = 50}).complete == 200);
  CHECK(server.seen().connections == 1);
}

TEST_CASE("more connections open as the server's limit is reached") {
  sim::server server{sim::always(held_at(sim::after_events(1)))};
  client gemini{settings_for(server)};

  std::vector<pending> replies(1000);
  for (auto& each : replies) each = launch(gemini);
  REQUIRE(has_held(server, 1000));
  CHECK(server.seen().connections == 10);
  server.release();

  CHECK(std::ranges::all_of(replies,
                            [](auto& each) { return each.result.get().value() == review_text; }));
}

TEST_CASE("requests wait for room up to a bound and beyond it are refused at once") {
  sim::server server{sim::in_order({held_at(sim::after_events(1)), review_reply}),
                     {.max_streams = 1}};
  auto chosen = settings_for(server);
  chosen.pool = {.max_connections = 1, .max_waiting = 2};
  client gemini{chosen};
  auto running = launch(gemini);
  REQUIRE(has_held(server, 1));

  auto leaving = launch(gemini);
  auto waiting = launch(gemini);
  CHECK_ENDED(gemini.generate(question), error, overloaded);
  leaving.handle.cancel();
  CHECK_ENDED(leaving.result.get(), cancelled, none);
  auto admitted = launch(gemini);
  server.release();

  for (auto* each : {&running, &waiting, &admitted})
    CHECK_ENDED(each->result.get(), complete, none);
  CHECK(gemini.counters().overloaded == 1);
}

TEST_CASE("a stream that was not processed moves to a new connection while the others finish") {
  const auto kind = GENERATE(refuse, goaway_refuse);
  sim::server server{
      sim::in_order({held_at(sim::after_events(1)), with_fault({kind}), review_reply})};
  auto chosen = settings_for(server);
  chosen.retry.retries = 0;
  chosen.pool.max_connections = 1;
  client gemini{chosen};
  auto earlier = launch(gemini);
  REQUIRE(has_held(server, 1));

  const auto moved = gemini.generate(question);
  server.release();

  CHECK_ENDED(moved, complete, none);
  CHECK(moved.attempts == 1);
  CHECK(server.requests().back().connection == 1);
  CHECK_ENDED(earlier.result.get(), complete, none);
  CHECK(server.wait_until([](const auto& seen) { return seen.open_connections == 1; }));
}

TEST_CASE("a server that refuses every stream is given up on") {
  sim::server server{sim::always(with_fault({refuse}))};
  auto chosen = settings_for(server);
  chosen.retry.retries = 0;

  CHECK_ENDED(client{chosen}.generate(question), error, connection_failed);
}

TEST_CASE("a warm connection that is lost is replaced with its TLS session resumed") {
  sim::server server{sim::always(review_reply), {.tls = true}};
  client gemini{settings_for(server)};
  REQUIRE(gemini.warm_up());
  CHECK_ENDED(gemini.generate(question), complete, none);

  GENERATE(false, true) ? server.send_goaway() : server.drop_connections();

  CHECK(eventually([&] { return gemini.counters().connections_opened == 2; }));
  CHECK(gemini.counters().tls_resumptions == 1);
  CHECK(server.seen().resumed_sessions == 1);
}

TEST_CASE("an idle connection is pinged and replaced once it stops answering") {
  sim::server server{sim::always(review_reply)};
  auto chosen = settings_for(server);
  chosen.pool.idle_check = 10ms;
  chosen.deadlines.connect = 300ms;
  client gemini{chosen};
  REQUIRE(eventually([&] { return gemini.warm_up().has_value(); }));
  REQUIRE(server.wait_until([](const auto& seen) { return seen.pings >= 2; }));

  const auto before = gemini.counters().connections_opened;
  server.freeze_connections();

  CHECK(eventually([&] { return gemini.counters().connections_opened > before; }));
  CHECK_ENDED(gemini.generate(question), complete, none);
}

TEST_CASE("spare connections close when they fall idle") {
  sim::server server{sim::always(held_at(sim::after_events(1))), {.max_streams = 1}};
  auto chosen = settings_for(server);
  chosen.pool.idle_check = 10ms;
  client gemini{chosen};
  for (int count = 0; count < 3; ++count) launch(gemini);
  REQUIRE(has_held(server, 3));

  server.release();

  CHECK(server.wait_until([](const auto& seen) { return seen.open_connections == 1; }));
}

TEST_CASE("a retry after silence avoids the connection that went silent") {
  sim::server server{sim::in_order({with_fault({freeze}), review_reply})};
  auto chosen = settings_for(server);
  chosen.deadlines.first_event = 500ms;
  client gemini{chosen};

  CHECK_ENDED(gemini.generate(question), complete, none);
  CHECK(server.requests().back().connection > 0);
}

TEST_CASE(
    "a silent connection is also left when its requests end by another deadline or a cancel") {
  sim::server server{sim::in_order({with_fault({freeze}), review_reply})};
  client gemini{settings_for(server)};
  const bool cancels = GENERATE(false, true);
  const auto limits = cancels ? deadlines{.idle = 200ms} : deadlines{.reply = 200ms};

  CHECK(eventually([&] {
    auto asked = launch(gemini, question, ignore_events, {.deadlines = limits});
    if (cancels && asked.result.wait_for(200ms) != std::future_status::ready) asked.handle.cancel();
    return asked.result.get().outcome == outcome::complete;
  }));
  CHECK(server.requests().back().connection > 0);
}

TEST_CASE("requests that keep coming during an outage still end by the connect deadline") {
  const reserved_port port;
  std::optional<sim::server> server{
      std::in_place, sim::always(review_reply),
      sim::server_options{.port = static_cast<std::uint16_t>(std::stoi(port.number())),
                          .max_streams = 1}};
  auto chosen = settings_for(*server);
  chosen.deadlines = {.connect = 1500ms, .first_event = 20s};
  chosen.retry.retries = 0;
  client gemini{chosen};
  REQUIRE(eventually([&] { return gemini.generate(question).value().has_value(); }));
  server.reset();
  port.listen_in_silence();
  REQUIRE(eventually([&] { return gemini.counters().connections_open == 0; }));

  // So far apart that the pool could dial again for each while the other's dial is under way.
  auto first = launch(gemini);
  std::this_thread::sleep_for(1250ms);
  auto second = launch(gemini);

  CHECK_ENDED(first.result.get(), error, connect_deadline);
  CHECK_ENDED(second.result.get(), error, connect_deadline);
}

TEST_CASE("every address is tried") {
  sim::server server{sim::always(review_reply), {.tls = true}};
  auto chosen = settings_for(server);
  chosen.base_url = "https://localhost:" + std::to_string(server.port());
  chosen.retry.retries = 0;
  CHECK_ENDED(client{chosen}.generate(question), complete, none);

  chosen.addresses = {"127.0.0.2", "127.0.0.1"};
  CHECK_ENDED(client{chosen}.generate(question), complete, none);

  chosen.addresses = {"127.0.0.2"};
  const auto refused = client{chosen}.generate(question);
  CHECK_ENDED(refused, error, connection_failed);
  CHECK_CONTAINS(refused.message, "127.0.0.2");
}

TEST_CASE("the certificate and the host's name are verified before anything is sent") {
  sim::server server{{}, {.tls = true, .certificate_names = {"other.example"}}};
  auto chosen = settings_for(server);
  const std::string reason = GENERATE("IP address mismatch", "hostname mismatch", "self-signed");
  if (reason == "hostname mismatch") {
    chosen.base_url = "https://localhost:" + std::to_string(server.port());
  }
  if (reason == "self-signed") chosen.ca_file.clear();

  const auto reply = client{chosen}.generate(question);

  CHECK_ENDED(reply, error, connection_failed);
  CHECK_CONTAINS(reply.message, reason);
  CHECK(reply.attempts == 1);
  CHECK(server.seen().requests == 0);
}
