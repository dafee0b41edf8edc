// The parts of http2/ that need no socket. tests/client has the rest.

#include <string>
#include <vector>

#include <runnel/http2/route.hpp>
#include <runnel/http2/session.hpp>
#include <support/catch.hpp>

using namespace runnel::http2;
using namespace std::string_literals;

namespace {

enum : char { data = 0, headers = 1, rst_stream = 3, settings = 4, goaway = 7, window_update = 8 };
enum : char { end_stream = 1, end_headers = 4 };

std::string frame(char type, char flags, char id, const std::string& payload = {}) {
  const auto size = payload.size();
  return std::string{0, static_cast<char>(size >> 8), static_cast<char>(size), type, flags, 0, 0, 0,
                     id} +
         payload;
}

std::string word(char value) { return {0, 0, 0, value}; }

const std::string ok = frame(headers, end_headers, 1, "\x88");

/// A session with one request sent.
struct asked final : response_listener {
  asked() {
    wire.receive(frame(settings, 0, 0) + frame(settings, 1, 0));
    const std::vector<header> common{{":scheme", "http"}, {":authority", "localhost"}};
    id = wire.submit({"/", std::make_shared<const std::vector<header>>(common),
                      std::make_shared<const std::string>("{}")},
                     *this);
  }

  std::string output() {
    std::string sent;
    wire.produce(sent, SIZE_MAX);
    return sent;
  }

  /// What the listener has heard after these bytes, given one at a time.
  std::string hear(const std::string& bytes) {
    for (const char each : bytes) {
      output();
      wire.receive({&each, 1});
    }
    output();
    // As a connection does. Current nghttp2 ends the whole session over a malformed response.
    if (wire.is_over()) wire.abandon(wire.farewell());
    return log;
  }

  void on_head(const response_head& head) override { log += std::to_string(head.status) + ' '; }
  void on_data(std::string_view bytes) override { log += bytes; }
  void on_end() override { log += " end"; }
  void on_mishap(const mishap& why) override {
    log += why.what == mishap::kind::unprocessed ? " unprocessed" : " broken";
  }

  session wire{1024};
  stream_id id = 0;
  std::string log;
};

}  // namespace

TEST_CASE("only END_STREAM ends a body cleanly") {
  const auto body = ok + frame(data, 0, 1, "ab");
  CHECK(asked{}.hear(body + frame(data, end_stream, 1)) == "200 ab end");
  CHECK(asked{}.hear(body + frame(headers, end_stream | end_headers, 1)) == "200 ab end");
  CHECK(asked{}.hear(body + frame(rst_stream, 0, 1, word(0))) == "200 ab broken");

  const auto promises_three = frame(headers, end_headers, 1, "\x88\x0f\x0d\x01"s + "3");
  CHECK(asked{}.hear(promises_three + frame(data, end_stream, 1, "ab")) == "200 ab broken");
}

TEST_CASE("an interim response is passed over") {
  CHECK(asked{}.hear(frame(headers, end_headers, 1, "\x08\x03"s + "103") + ok) == "200 ");
}

TEST_CASE("a request is unprocessed only if the server says so or never got it") {
  const auto refusal = frame(rst_stream, 0, 1, word(7));
  CHECK(asked{}.hear(refusal) == " unprocessed");
  CHECK(asked{}.hear(ok + refusal) == "200  broken");
  CHECK(asked{}.hear(frame(goaway, 0, 0, word(0) + word(0))) == " unprocessed");
  CHECK(asked{}.hear(frame(goaway, 0, 0, word(1) + word(0)) + ok) == "200 ");

  asked lost;
  const bool was_sent = GENERATE(false, true);
  if (was_sent) lost.output();
  lost.wire.abandon("gone");
  CHECK(lost.log == (was_sent ? " broken" : " unprocessed"));
}

TEST_CASE("a stream's window goes back only as credit and at half its size") {
  asked reading;
  reading.hear(ok + frame(data, 0, 1, std::string(1024, 'x')));

  reading.wire.credit(reading.id, 511);
  CHECK(reading.output().empty());
  reading.wire.credit(reading.id, 1);
  CHECK(reading.output() == frame(window_update, 0, 1, {0, 0, 2, 0}));
}

TEST_CASE("a stream that is cancelled before or after it is sent frees its place in silence") {
  asked leaving;
  if (GENERATE(false, true)) leaving.output();
  leaving.wire.cancel(leaving.id);
  leaving.output();

  CHECK(leaving.wire.open_streams() == 0);
  CHECK(leaving.log.empty());
}

TEST_CASE("a base URL is taken apart") {
  const auto parsed = origin::parse("https://[::1]:8443/gateway/").value();
  CHECK(parsed.server.host == "::1");
  CHECK(parsed.server.to_string() == "[::1]:8443");
  CHECK(parsed.authority == "[::1]:8443");
  CHECK(parsed.path == "/gateway");
  CHECK(origin::parse("HTTP://Example.COM").value().server.to_string() == "example.com:80");
}

TEST_CASE("only loopback counts as loopback") {
  for (const char* host : {"localhost", "127.0.0.1", "127.9.9.9", "::1"}) {
    CHECK(host_port{host}.is_loopback());
  }
  for (const char* host : {"localhost.example", "127.0.0.1.example", "128.0.0.1", "::2", ""}) {
    CHECK(!host_port{host}.is_loopback());
  }
}

TEST_CASE("NO_PROXY names domains and networks") {
  for (const char* list :
       {"*", "example.com", "a, .EXAMPLE.com", "*.example.com", "example.com:443"}) {
    CHECK(is_exempt({"api.example.com", 443}, list));
  }
  for (const char* list : {"", ",", "ample.com", "example.com:80", "10.0.0.0/8", "."}) {
    CHECK(!is_exempt({"api.example.com", 443}, list));
  }
  CHECK(is_exempt({"10.1.2.3", 443}, "10.0.0.0/15"));
  CHECK(!is_exempt({"10.1.2.3", 443}, "10.0.0.0/16,2.3"));
  CHECK(is_exempt({"::1", 443}, "[::1]:443"));
}
