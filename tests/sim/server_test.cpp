#include <runnel/sim/server.hpp>

#include <filesystem>
#include <sstream>

#include <sim/http.hpp>
#include <support/catch.hpp>

using namespace runnel;
using namespace std::chrono_literals;
using sim::fault_kind;

namespace {

const std::string document = R"({"city":"Zürich","note":"<b>twenty</b> past eight"})";
const sim::server_options secure{.tls = true};

sim::reply faulty(sim::fault fault) {
  return {.answer = {.text = document}, .piece_bytes = 4, .fault = std::move(fault)};
}

const sim::reply healthy = faulty({});

}  // namespace

TEST_CASE("a document arrives over HTTP/2 with and without TLS") {
  const bool tls = GENERATE(false, true);
  const sim::server server{sim::always(healthy), {.tls = tls}};
  const auto got = http::post(server);

  CHECK(got.code == CURLE_OK);
  CHECK_CONTAINS(got.headers, "HTTP/2 200");
  CHECK_CONTAINS(got.headers, "content-type: text/event-stream");
  CHECK(http::text_of(got.body) == document);

  const auto asked = server.requests().at(0);
  CHECK(asked.path == http::stream_path);
  CHECK(asked.model == "gemini-x");
  CHECK(asked.prompt == "Hi");
  CHECK(asked.credential() == "dummy");
}

TEST_CASE("the certificate holds only for its names and leaves with the server") {
  std::string file;
  {
    const sim::server server{{}, {.tls = true, .certificate_names = {"other.test"}}};
    file = server.ca_file();
    CHECK(std::filesystem::file_size(file) == server.ca_pem().size());
    CHECK(http::post(server).code == CURLE_PEER_FAILED_VERIFICATION);
  }
  CHECK_FALSE(std::filesystem::exists(file));
}

TEST_CASE("a port that is taken is an exception") {
  const sim::server first;
  CHECK_THROWS_AS(sim::server({}, {.port = first.port()}), std::runtime_error);
}

TEST_CASE("a held reply stops at its point until it is released") {
  auto held = healthy;
  held.hold = sim::after_text(6);
  sim::server server{sim::always(held)};
  bool saw_the_pause = false;
  const auto got = http::post(server, {.on_body = [&](const std::string& body) {
                                if (!saw_the_pause && http::text_of(body).size() >= 6) {
                                  saw_the_pause = http::text_of(body) == document.substr(0, 6) &&
                                                  server.seen().held == 1;
                                  server.release();
                                }
                                return true;
                              }});
  CHECK(saw_the_pause);
  CHECK(http::text_of(got.body) == document);
  CHECK(server.seen().held == 0);
}

TEST_CASE("pace and delay are lower bounds and time marks show them") {
  const sim::server server{sim::always({.answer = {.text = "{{now}} {{now}} {{now}} "},
                                        .piece_bytes = 3,
                                        .delay = 20ms,
                                        .pace = 10ms,
                                        .stamp_time = true})};
  const auto now = [] { return std::chrono::steady_clock::now().time_since_epoch(); };
  const auto start = now();
  std::istringstream stamps{http::text_of(http::post(server).body)};
  for (const auto earliest : {20ms, 30ms, 40ms}) {
    std::int64_t stamp = 0;
    REQUIRE(stamps >> stamp);
    CHECK(std::chrono::nanoseconds{stamp} >= start + earliest);
    CHECK(std::chrono::nanoseconds{stamp} <= now());
  }
}

TEST_CASE("a recording is sent byte for byte") {
  const std::string recording = "data: {}\r\n\r\n: note\n\ndata: {\"cut";
  const auto kind = GENERATE(fault_kind::none, fault_kind::one_byte_frames);
  const sim::server server{sim::always({.recording = recording, .fault = {.kind = kind}})};
  CHECK(http::post(server).body == recording);
}

TEST_CASE("a body can end cleanly in half an event or in an error") {
  const auto kind = GENERATE(fault_kind::cut, fault_kind::error_event, fault_kind::bare_error);
  const sim::server server{sim::always(faulty({.kind = kind, .at = sim::after_text(6)}))};
  const auto got = http::post(server);

  CHECK(got.code == CURLE_OK);
  CHECK(http::text_of(got.body) == document.substr(0, 6));
  CHECK(got.body.ends_with('\n') == (kind != fault_kind::cut));
  CHECK(contains(got.body, "data: {\"error\":{\"code\":503") == (kind == fault_kind::error_event));
  CHECK(contains(got.body, "\r\n{\n  \"error\": {") == (kind == fault_kind::bare_error));
}

TEST_CASE("a silent stream or connection outlasts the client") {
  const auto kind = GENERATE(fault_kind::slow_start, fault_kind::stall, fault_kind::freeze);
  const sim::server server{sim::always(faulty({.kind = kind, .at = sim::before_finish()}))};
  const auto got = http::post(server, {.timeout_ms = 100});
  CHECK(got.code == CURLE_OPERATION_TIMEDOUT);
  CHECK_FALSE(contains(got.body, "STOP"));
  CHECK(server.wait_until([](const auto& seen) { return seen.open_connections == 0; }));
  CHECK(server.seen().open_streams == 0);
}

TEST_CASE("after GOAWAY the stream finishes and the next request takes a new connection") {
  const sim::server server{
      sim::in_order({faulty({.kind = fault_kind::goaway, .at = sim::after_events(2)}), healthy}),
      secure};
  http::client client{server};
  CHECK(http::text_of(client.post().body) == document);
  CHECK(http::text_of(client.post().body) == document);
  CHECK(server.requests().at(1).connection == 1);
}

TEST_CASE("an HTTP error is worded as its API words it") {
  const sim::server server{sim::always(faulty({.kind = fault_kind::status,
                                               .status = 429,
                                               .retry_delay = 1500ms,
                                               .retry_after = "7",
                                               .daily_quota = true,
                                               .repeats_key = true}))};
  const auto got = http::post(server);
  CHECK(got.status == 429);
  CHECK_CONTAINS(got.headers, "retry-after: 7");
  CHECK(got.json()["error"]["status"].as_string() == "RESOURCE_EXHAUSTED");
  for (const auto* part : {"\"1.5s\"", "PerDay", "dummy"}) CHECK_CONTAINS(got.body, part);

  const auto other = http::post(
      server, {.path = http::interactions_path, .body = R"({"model":"m","input":"Hi"})"});
  CHECK(other.json()["error"]["code"].as_string() == "quota_exceeded");
}

TEST_CASE("a redirect names its location") {
  const sim::server server{sim::always(faulty({.kind = fault_kind::redirect}))};
  const auto got = http::post(server);
  CHECK(got.status == 307);
  CHECK_CONTAINS(got.headers, "location: /moved");
}

TEST_CASE("a script that throws fails its request alone") {
  const sim::server server{[](const sim::request& asked) {
    if (asked.number == 0) throw std::runtime_error{"no lines"};
    return healthy;
  }};
  CHECK_CONTAINS(http::post(server).body, "no lines");
  CHECK(http::post(server).status == 200);
}

TEST_CASE("maxOutputTokens is spent on thinking first") {
  const auto [budget, text] =
      GENERATE(table<int, std::string>({{3, ""}, {7, document.substr(0, 8)}, {99, document}}));
  const sim::server server{sim::always({.answer = {.text = document, .thought_tokens = 5}})};
  const auto got =
      http::post(server, {.body = R"({"generationConfig":{"maxOutputTokens":)" +
                                  std::to_string(budget) + "}," + http::hello.substr(1)});
  CHECK(http::text_of(got.body) == text);
  CHECK_CONTAINS(got.body, text == document ? "STOP" : "MAX_TOKENS");
}

TEST_CASE("legs and checkpoints go on from their tokens") {
  const sim::server server{
      sim::always({.answer = {.text = "0123456789"}, .legs = {3, 3, 8}, .checkpoints = {5}})};
  std::vector<std::string> tokens;
  const auto resume = [&](const std::string& token) {
    const auto body = http::post(server, {.body = R"({"continuationToken":")" + token + "\"," +
                                                  http::hello.substr(1)})
                          .body;
    for (const auto& event : http::events_of(body)) {
      const auto given = http::candidate(event)["continuationToken"].as_string();
      if (!given.empty()) tokens.emplace_back(given);
    }
    return http::text_of(body);
  };
  CHECK(resume("") == "012");
  CHECK(resume(tokens.at(0)).empty());
  CHECK(resume(tokens.at(1)) == "34567");
  CHECK(resume(tokens.at(3)) == "89");
  CHECK(resume(tokens.at(2)) == "567");
}

TEST_CASE("only the latest requests are kept") {
  const sim::server server{{}, {.tls = true, .requests_kept = 2}};
  http::client client{server};
  for (int turn = 0; turn < 5; ++turn) client.post();
  REQUIRE(server.requests().size() == 2);
  CHECK(server.requests().front().number == 3);
  CHECK(server.seen().finished == 5);
  CHECK(server.seen().connections == 1);
}

TEST_CASE("bodies far larger than the windows pass both ways") {
  const sim::server server{[](const sim::request& asked) {
    return sim::reply{.answer = {.text = asked.prompt}, .piece_bytes = 1 << 20};
  }};
  const std::string prompt(3 << 20, 'x');
  const auto got =
      http::post(server, {.body = R"({"contents":[{"parts":[{"text":")" + prompt + "\"}]}]}"});
  CHECK((http::text_of(got.body) == prompt));
}

TEST_CASE("chaos depends on the seed and the request's number alone") {
  const auto faults = [](std::uint64_t seed) {
    const auto script = sim::with_chaos(sim::always(healthy), {.seed = seed, .rate = 0.25});
    std::vector<fault_kind> kinds(1000);
    for (std::size_t n = 0; n < kinds.size(); ++n) kinds[n] = script({.number = n}).fault.kind;
    return kinds;
  };
  const auto kinds = faults(1);
  CHECK(kinds == faults(1));
  CHECK(kinds != faults(2));
  CHECK(std::abs(std::ranges::count(kinds, fault_kind::none) - 750) < 50);
  for (const auto kind : sim::chaos{}.kinds) CHECK(std::ranges::count(kinds, kind) > 0);
}
