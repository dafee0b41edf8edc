// Against servers that we did not write: nginx and tinyproxy.

#include <support/programs.hpp>

#include "fixture.hpp"

using namespace runnel;
using namespace support;

namespace {

class nginx {
 public:
  /// `listening` is the rest of the `listen` line, and `serving` the body of the `server` block.
  nginx(const std::string& listening, const std::string& serving) {
    REQUIRE(make_certificate(folder_));
    std::filesystem::permissions(folder_ / ".", std::filesystem::perms{0755});
    std::ofstream{folder_ / "reply.sse"} << sim::write_body({.text = counting(0, 30'000)});
    std::ofstream{folder_ / "nginx.conf"}
        << "daemon off; pid pid; events {} http { access_log off; client_body_temp_path tmp;"
           "proxy_temp_path tmp; fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;"
           "server { ssl_certificate cert; ssl_certificate_key key; root .; listen "
        << port_.host_port() << ' ' << listening << ';' << serving << "}}";
    running_.emplace(folder_, "nginx -e stderr -p \"$PWD\" -c nginx.conf");
    const bool started = eventually([&] { return port_.answers(); });
    INFO(contents_of(folder_ / "log"));
    REQUIRE(started);
  }

  [[nodiscard]] settings reached_by(const std::string& scheme) const {
    return {.api_key = dummy_key,
            .base_url = scheme + "://" + port_.host_port(),
            .ca_file = folder_ / "cert",
            .deadlines = {.connect = 1min},
            .retry = {.first_backoff = 2ms}};
  }

  void reload() const { running_->signal(SIGHUP); }

 private:
  scratch_directory folder_;
  reserved_port port_;
  std::optional<program> running_;
};

// Its gRPC module is the one that speaks HTTP/2 to an upstream.
std::string passing_to(const sim::server& upstream) {
  return "location / { grpc_pass grpc://127.0.0.1:" + std::to_string(upstream.port()) + "; }";
}

}  // namespace

TEST_CASE("nginx serves replies over TLS and retires connections in between") {
  const nginx front{"ssl http2",
                    "keepalive_requests 3; location = /reply.sse { error_page 405 =200 $uri; }"
                    "location / { rewrite ^ /reply.sse last; }"};
  auto chosen = front.reached_by("https");
  chosen.retry.retries = 0;
  client gemini{chosen};

  std::vector<pending> replies(10);
  for (auto& each : replies) each = launch(gemini);

  for (auto& each : replies) {
    const auto reply = each.result.get();
    CHECK_ENDED(reply, complete, none);
    CHECK(reply.text.size() == counting(0, 30'000).size());
  }
  CHECK(gemini.counters().connections_opened >= 4);
  CHECK(gemini.counters().moved > 0);
}

TEST_CASE("reloading nginx under load loses no reply") {
  const sim::server upstream{[](const sim::request& asked) {
    auto reply = count_on(asked);
    reply.pace = 2ms;
    return reply;
  }};
  const nginx front{"ssl http2", passing_to(upstream)};
  client gemini{front.reached_by("https")};

  const std::jthread reloading{[&](const std::stop_token& enough) {
    while (!enough.stop_requested()) {
      std::this_thread::sleep_for(150ms);
      front.reload();
    }
  }};
  while (gemini.counters().connections_opened < 4) {
    const auto found = audited_load::run(gemini, {.requests = 200, .at_once = 20});
    REQUIRE(found.complete == 200);
    REQUIRE(found.wrong_values + found.wrong_events == 0);
  }
}

TEST_CASE("an upstream that dies behind nginx interrupts its reply and fails the next") {
  std::optional<sim::server> upstream{sim::always(held_at(sim::after_text(22)))};
  const nginx front{"ssl http2", passing_to(*upstream)};
  client gemini{front.reached_by("https")};

  const auto broken = gemini.generate(question, [&](const event& next) {
    if (next.is_value_at("/decision")) upstream.reset();
  });
  const auto refused = gemini.generate(question);

  CHECK(broken.outcome == outcome::interrupted);
  CHECK(broken.partial() == R"({"decision":"approve"})");
  CHECK(refused.error.value().code == 502);
  CHECK(refused.attempts == 5);
}

TEST_CASE("a server that does not speak HTTP/2 gets an error that says so") {
  const auto [listening, scheme, reason] = GENERATE(table<std::string, std::string, std::string>({
      {"ssl", "https", "does not speak HTTP/2"},
      {"", "http", "does not speak HTTP/2"},
      {"", "https", "does not speak TLS"},
  }));
  const nginx front{listening, ""};

  const auto reply = client{front.reached_by(scheme)}.generate(question);

  CHECK_ENDED(reply, error, connection_failed);
  CHECK_CONTAINS(reply.message, reason);
  CHECK(reply.attempts == 1);
}

TEST_CASE("a server that never answers passes the connect deadline") {
  const reserved_port silent;
  silent.listen_in_silence();
  client gemini{{.base_url = GENERATE("http://", "https://") + silent.host_port(),
                 .deadlines = {.connect = 30ms},
                 .retry = {.retries = 0}}};

  CHECK_ENDED(gemini.generate(question), error, connect_deadline);
  CHECK_CONTAINS(gemini.warm_up().error().message, "connect deadline");
}

TEST_CASE("tinyproxy tunnels replies and their faults unless the host is exempt") {
  const sim::server server{sim::with_chaos(count_on, {.seed = 5, .duration = 5ms}), {.tls = true}};
  const scratch_directory folder;
  reserved_port port;
  std::ofstream{folder / "proxy.conf"} << "Listen 127.0.0.1\nPort " << port.number()
                                       << "\nBasicAuth user pass-word\nTimeout 600\n";
  const program proxy{folder, "tinyproxy -d -c proxy.conf"};
  REQUIRE(eventually([&] { return port.answers(); }));
  auto chosen = settings_for(server);

  chosen.proxy = "http://user:pass%2Dword@" + port.host_port();
  client tunnelled{chosen};
  const auto found = audited_load::run(tunnelled, {.requests = 200, .at_once = 4, .unruly = true});
  CHECK(found.wrong_values + found.wrong_events == 0);
  CHECK(found.complete > 120);

  chosen.proxy = "user:mistaken@" + port.host_port();
  const auto refusal = client{chosen}.warm_up().error().message;
  CHECK(contains(refusal, "the proxy refused a tunnel"));
  CHECK(!contains(refusal, "mistaken"));

  chosen.no_proxy = "example.com, 127.0.0.0/8";
  CHECK(client{chosen}.warm_up());
}
