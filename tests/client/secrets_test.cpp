// Settings, credentials, recordings and the observer.

#include <atomic>
#include <map>

#include <runnel/client/credentials.hpp>
#include <runnel/client/destination.hpp>
#include <runnel/client/masker.hpp>
#include <runnel/client/recorder.hpp>

#include "fixture.hpp"

using namespace runnel;
using namespace support;
using enum sim::fault_kind;

namespace {

/// Sets variables, with all others that a client reads unset.
settings read_with(const std::map<std::string, std::string>& variables) {
  for (const char* name :
       {"GOOGLE_API_KEY", "GEMINI_API_KEY", "GOOGLE_GEMINI_BASE_URL", "GOOGLE_VERTEX_BASE_URL",
        "GOOGLE_GENAI_API_VERSION", "GOOGLE_GENAI_USE_ENTERPRISE", "GOOGLE_GENAI_USE_VERTEXAI",
        "GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_LOCATION", "https_proxy", "HTTPS_PROXY", "no_proxy",
        "NO_PROXY"}) {
    unsetenv(name);
  }
  for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), 1);
  return settings::from_environment();
}

call_options recording_into(std::string& recording) {
  return {.record = [&](std::size_t offset, std::string_view bytes) {
    recording.resize(offset);
    recording += bytes;
  }};
}

/// Checks the settings only, and so never connects.
std::string objection_to(const settings& chosen) {
  const auto checked = detail::destination::of(chosen);
  return checked ? "none" : checked.error().message;
}

}  // namespace

TEST_CASE("the environment is read as Google's SDKs read it") {
  CHECK(read_with({{"GEMINI_API_KEY", " one\r\n"}}).api_key == "one");
  CHECK(read_with({{"GEMINI_API_KEY", "one"}, {"GOOGLE_API_KEY", "two"}}).api_key == "two");
  CHECK(read_with({{"GEMINI_API_KEY", "one"}, {"GOOGLE_API_KEY", ""}}).api_key == "one");
  CHECK(read_with({{"GOOGLE_GENAI_API_VERSION", "v1"}}).endpoint.api_version == "v1");
  CHECK(read_with({{"GOOGLE_GENAI_API_VERSION", "beta"}}).endpoint.api_version.empty());
  CHECK(read_with({{"HTTPS_PROXY", "http://p:1"}}).proxy == "http://p:1");
  CHECK(read_with({{"NO_PROXY", "a,b"}}).no_proxy == "a,b");
  CHECK(read_with({{"GOOGLE_GENAI_USE_ENTERPRISE", "false"}, {"GOOGLE_GENAI_USE_VERTEXAI", "true"}})
            .endpoint.backend == backend::gemini);

  const auto vertex = read_with({{"GOOGLE_GENAI_USE_VERTEXAI", "True"},
                                 {"GOOGLE_CLOUD_PROJECT", "shop"},
                                 {"GOOGLE_API_KEY", "one"},
                                 {"GOOGLE_GEMINI_BASE_URL", "http://localhost"}});
  CHECK(vertex.endpoint.backend == backend::vertex);
  CHECK(vertex.endpoint.project == "shop");
  CHECK(vertex.api_key.empty());
  CHECK(vertex.base_url.empty());
}

TEST_CASE("each Vertex location has its host") {
  const auto url_for = [](const std::string& location, const std::string& project = "shop") {
    return detail::base_url_of({.endpoint = {backend::vertex, "", project, location}})
        .value_or("refused");
  };
  CHECK(url_for("global") == "https://aiplatform.googleapis.com");
  CHECK(url_for("eu") == "https://aiplatform.eu.rep.googleapis.com");
  CHECK(url_for("europe-west4") == "https://europe-west4-aiplatform.googleapis.com");
  CHECK(url_for("europe-west4", "") == "https://aiplatform.googleapis.com");
  CHECK(url_for("other.example/") == "refused");
}

TEST_CASE("settings that would leak or bend a request are refused by name") {
  const std::string here = "http://127.0.0.1:1";
  const auto [chosen, reason] = GENERATE_COPY(table<settings, std::string>({
      {settings{}, "no API key"},
      {{.api_key = dummy_key, .base_url = "http://gateway.example"}, "without TLS"},
      {{.base_url = "http://localhost", .addresses = {"192.0.2.1"}}, "without TLS"},
      {{.base_url = "http://gateway.example", .allow_cleartext = true}, "none"},
      {{.base_url = "localhost:8080"}, "not of the form"},
      {{.base_url = "https://localhost/?key=" + dummy_key}, "no user, query"},
      {{.base_url = "https://a%0d%0ab"}, "no valid host"},
      {{.base_url = "https://localhost:99999"}, "no valid port"},
      {{.api_key = dummy_key + "\r\nx: y", .base_url = here}, "API key has"},
      {{.base_url = here, .headers = {{"x-team", "a\nb"}}}, "x-team"},
      {{.base_url = here, .headers = {{":path", "/"}}}, "not an HTTP token"},
      {{.base_url = here, .headers = {{"Host", "other"}}}, "host cannot be set"},
      {{.base_url = "https://localhost", .ca_file = "/no/such.pem"}, "/no/such.pem"},
      {{.base_url = "https://localhost", .proxy = "socks5://u:" + dummy_key + "@p"}, "the proxy"},
      {{.base_url = here, .deadlines = {.idle = 0ms}}, "above zero"},
      {{.base_url = here, .io_threads = 0}, "io_threads"},
  }));

  CHECK_CONTAINS(objection_to(chosen), reason);
  CHECK(!contains(objection_to(chosen), dummy_key));
}

TEST_CASE("a client with unusable settings refuses every request") {
  client gemini{{.base_url = "nonsense", .io_threads = 0}};

  CHECK_ENDED(launch(gemini).result.get(), error, request_refused);
  CHECK(gemini.generate(question).message == gemini.validate().error().message);
  CHECK(!gemini.warm_up());
}

TEST_CASE("Vertex gets its path with a bearer token and the extra headers") {
  sim::server server{sim::in_order(
      {review_reply, review_reply, with_fault({.kind = status, .status = 401}), review_reply})};
  auto chosen = settings_for(server);
  chosen.base_url += '/';
  chosen.endpoint = {.backend = backend::vertex, .project = "shop", .location = "eu"};
  chosen.headers = {{"X-Goog-User-Project", "billing"}};
  chosen.token_provider = [issued = 0]() mutable {
    return bearer_token{"token-number-" + std::to_string(++issued), 1h};
  };
  client gemini{chosen};

  for (int count = 0; count < 4; ++count) std::ignore = gemini.generate(question);

  const auto seen = server.requests();
  CHECK_CONTAINS(seen.at(0).path, "/v1beta1/projects/shop/locations/eu/publishers/google/models/");
  CHECK(seen.at(0).header("x-goog-user-project") == "billing");
  CHECK(seen.at(0).header("x-goog-api-key").empty());
  CHECK(seen.at(2).header("authorization") == "Bearer token-number-1");
  CHECK(seen.at(3).header("authorization") == "Bearer token-number-2");
}

TEST_CASE("whoever stops waiting for a token is forgotten at once") {
  std::promise<void> go_on;
  detail::keyring tokens{{}, [&] {
                           go_on.get_future().wait();
                           return bearer_token{"late"};
                         }};
  const auto held = std::make_shared<int>();
  auto ticket = tokens.fetch([held](const detail::keyring::grant&) {});
  CHECK(held.use_count() == 2);
  ticket.reset();
  CHECK(held.use_count() == 1);
  go_on.set_value();
}

TEST_CASE("a token provider may expire and fail and hang") {
  sim::server server{sim::always(review_reply)};
  auto chosen = settings_for(server);
  chosen.retry.retries = 0;
  std::promise<void> go_on;
  chosen.token_provider = [&, asked = 0]() mutable -> expected<bearer_token> {
    if (++asked == 2) throw std::runtime_error{"no metadata"};
    if (asked == 3) return bearer_token{"two\nlines"};
    if (asked == 4) go_on.get_future().wait();
    return bearer_token{"short-lived"};
  };
  client gemini{chosen};

  CHECK_ENDED(gemini.generate(question), complete, none);
  CHECK_CONTAINS(gemini.generate(question).message, "no metadata");
  CHECK_CONTAINS(gemini.generate(question).message, "printable");
  CHECK_ENDED(gemini.generate(question, ignore_events, {.deadlines = {{.connect = 20ms}}}), error,
              connect_deadline);
  go_on.set_value();
  CHECK(server.seen().requests == 1);
}

TEST_CASE("a secret is masked wherever the stream is cut") {
  detail::secrets hidden;
  hidden.add("abab/cd=ef");
  const std::string_view body = R"(x abab/cd=ef ababab\/cd=ef abab/cd\u003def aba)";
  const auto step = GENERATE_COPY(range<std::size_t>(1, body.size() + 1));

  detail::masker masker;
  std::string passed;
  for (std::size_t at = 0; at < body.size(); at += step) {
    passed += masker.pass(body.substr(at, step), hidden);
  }

  CHECK(passed + masker.take_rest() == "x ********** ab*********** *************** aba");
}

TEST_CASE("a credential that the server repeats reaches no result or recording") {
  const auto kind = GENERATE(status, error_event, bare_error, one_byte_frames);
  auto echo = with_fault({.kind = kind,
                          .at = sim::after_events(1),
                          .status = 400,
                          .repeats_key = true,
                          .message = "Bad key " + dummy_key});
  if (kind == one_byte_frames) echo.answer.text = '"' + dummy_key + '"';
  sim::server server{sim::always(echo)};
  auto chosen = settings_for(server);
  if (GENERATE(false, true)) chosen.token_provider = [] { return bearer_token{dummy_key, 1h}; };

  std::string recording;
  const auto reply = client{chosen}.generate(question, ignore_events, recording_into(recording));

  const auto all = observed{{}, reply}.summary() + reply.error.value_or(service_error{}).message;
  CHECK(!contains(all + recording, dummy_key));
  CHECK(contains(all, std::string(dummy_key.size(), '*')));
}

TEST_CASE("a header that only sounds secret leaves the reply alone") {
  sim::server server{sim::always({.answer = {.text = R"("order-123456")"}})};
  auto chosen = settings_for(server);
  chosen.headers = {{"Idempotency-Key", "order-123456"}, {"X-Author", "order-123456"}};

  CHECK(client{chosen}.generate({.prompt = "?"}).text == R"("order-123456")");
}

TEST_CASE("a secret header of several words is masked whole") {
  const std::string cookies = "session=" + std::string(12, 'z') + "; lang=en";
  sim::server server{
      sim::always(with_fault({.kind = status, .status = 400, .message = "Bad: " + cookies}))};
  auto chosen = settings_for(server);
  chosen.headers = {{"Cookie", cookies}};

  const auto reply = client{chosen}.generate(question);

  CHECK(reply.error.value().message == "Bad: " + std::string(cookies.size(), '*'));
}

TEST_CASE("a recording leaves out the tries that were given up and replays to the same reply") {
  sim::server server{sim::in_order({with_fault({status}), with_fault({reset, sim::after_text(22)}),
                                    with_fault({cut, sim::after_events(0)}), review_reply})};
  auto asked = question;
  asked.recovery = {.restarts = 1, .after_interrupted = true};

  std::string recording;
  const auto live =
      client{settings_for(server)}.generate(asked, ignore_events, recording_into(recording));

  CHECK(live.attempts == 4);
  CHECK(decode(recording).events == parse(review_text).events);
  CHECK(decode(recording).result.turn() == live.turn());
}

TEST_CASE("a recording of several legs replays as one reply") {
  auto in_legs = review_reply;
  in_legs.legs = {16};
  sim::server server{sim::in_order({in_legs, with_fault({status}), in_legs})};
  const request asked{.prompt = "Go.", .api = GENERATE(api::generate, api::interactions)};

  std::string recording;
  const auto live =
      client{settings_for(server)}.generate(asked, ignore_events, recording_into(recording));

  CHECK(live.value() == review_text);
  const result replayed = decode(recording).result;
  CHECK(replayed.value() == review_text);
  CHECK(replayed.usage == live.usage);
  CHECK(replayed.response_id == live.response_id);
}

TEST_CASE("a recording replays past the break at which the reply was resumed") {
  const request asked{.prompt = "Go.", .api = GENERATE(api::generate, api::interactions)};
  auto whole = review_reply;
  whole.checkpoints = {16};
  auto broken = whole;
  broken.fault = {GENERATE(reset, cut, error_event, bare_error), sim::after_text(16)};
  sim::server server{sim::in_order({broken, with_fault({status}), whole})};

  std::string recording;
  const auto live =
      client{settings_for(server)}.generate(asked, ignore_events, recording_into(recording));

  CAPTURE(recording, live.message);
  CHECK(live.attempts == 3);
  CHECK(live.value() == review_text);
  CHECK(decode(recording).result.value() == review_text);
  CHECK(decode(recording).result.turn() == live.turn());
  CHECK(decode(recording).result.usage == live.usage);
}

TEST_CASE("a recording drops its earlier legs when the reply starts over unannounced") {
  // A scalar is held, so no event has been delivered when the second leg breaks.
  const sim::reply whole{.answer = {.text = "123456"}};
  auto in_legs = whole;
  in_legs.legs = {2};
  auto broken = in_legs;
  broken.fault = {reset, sim::after_text(2)};
  sim::server server{sim::in_order({in_legs, broken, whole})};

  std::string recording;
  const auto live = client{settings_for(server)}.generate({.prompt = "Go."}, ignore_events,
                                                          recording_into(recording));

  CHECK(live.attempts == 3);
  CHECK(live.value() == "123456");
  CHECK(decode(recording).result.value() == "123456");
}

TEST_CASE("a last event without its blank line is recorded only if the reply goes on from it") {
  const std::string token = R"(data: {"continuationToken": "c"})";
  const bool is_error = GENERATE(false, true);
  const std::string body = is_error ? token + "\n\n" + R"(data: {"error": {}})" : token;
  std::string recording;
  detail::recorder recorder{recording_into(recording).record};

  recorder.add(body);
  REQUIRE(recorder.pass_on(body, [](std::string_view) { return true; }));
  recorder.end_body();
  recorder.keep_response();

  CHECK(recording == token + (is_error ? "\n\n" : "") + "\n\ndata: {\"runnelNextLeg\":true}\n\n");
}

TEST_CASE("headers that are too large to send fail at once and spare the connection") {
  sim::server server{sim::always(review_reply)};
  auto chosen = settings_for(server);
  chosen.headers = {{"X-Large", std::string(70'000, 'x')}};
  client asking{chosen};

  for (int i = 0; i < 2; ++i) {
    const auto reply = asking.generate(question);
    CHECK(reply.outcome == outcome::error);
    CHECK(reply.attempts == 1);
    CHECK_CONTAINS(reply.message, "headers");
  }
  CHECK(server.seen().connections == 1);
}

TEST_CASE("the observer hears what happened and no content unless it asks") {
  sim::server server{sim::in_order({with_fault({status}), review_reply})};
  auto chosen = settings_for(server);
  chosen.observe_content = GENERATE(false, true);
  std::mutex mutex;
  lines heard;
  bool saw_content = false;
  chosen.observer = [&](const notice& next) {
    const std::lock_guard lock{mutex};
    heard.push_back((std::ostringstream{} << to_string(next.what) << ' ' << next.label << ' '
                                          << next.http_status << ' ' << next.fault_path << ' '
                                          << next.fault_keyword)
                        .str());
    saw_content |= next.result != nullptr;
    throw std::runtime_error{"the log is full"};
  };
  client gemini{chosen};
  auto asked = question;
  asked.schema = schema::compile(R"({"properties":{"reason":{"maxLength":3}}})").value();

  const auto reply = gemini.generate(asked, ignore_events, {.label = "audit"});
  gemini.shutdown();

  CHECK(heard == lines{"connected  0  ", "resent audit 503  ",
                       "finished audit 200 /reason maxLength", "disconnected  0  "});
  CHECK(saw_content == chosen.observe_content);
  const auto totals = gemini.counters();
  CHECK(totals.started == 1);
  CHECK(totals.resent == 1);
  CHECK(totals.ended_as(outcome::invalid) == 1);
  CHECK(totals.usage == reply.usage);
  CHECK(totals.events > 0);
  CHECK(totals.connections_open == 0);
}
