#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <runnel/sim/request.hpp>
#include <runnel/sim/script.hpp>

namespace runnel::sim {

struct server_options {
  bool tls = false;
  std::uint16_t port = 0;  ///< On 127.0.0.1. Any free one if 0.
  /// The host names and addresses in its certificate.
  std::vector<std::string> certificate_names = {"localhost", "127.0.0.1"};
  std::uint32_t max_streams = 100;  ///< At once on one connection.
  std::string credential{};         ///< If set, the only API key or bearer token that it takes.
  /// Refuse what Gemini refuses: unknown fields, bad schema forms, missing or damaged signatures,
  /// results that do not match their calls. Turn it off to send a history that it did not sign.
  bool strict = true;
  std::size_t requests_kept = 64;  ///< How many of the latest `requests()` and `resets()` give.
};

/// What a server has seen so far.
struct counters {
  std::size_t connections = 0;
  std::size_t open_connections = 0;
  std::size_t resumed_sessions = 0;  ///< TLS handshakes that resumed a session.
  std::size_t requests = 0;
  std::size_t rejected = 0;  ///< Requests that it refused without asking the script.
  std::size_t open_streams = 0;
  std::size_t peak_streams = 0;
  std::size_t held = 0;      ///< Replies that wait at their `hold` now.
  std::size_t finished = 0;  ///< Responses sent to their end.
  std::size_t resets = 0;    ///< RST_STREAM frames received.
  std::size_t pings = 0;
  std::size_t events = 0;
  std::size_t body_bytes = 0;  ///< Sent, so flow control holds it back.
};

/// An RST_STREAM from a client, for a request that had come whole and was still being answered.
struct stream_reset {
  std::size_t request = 0;  ///< Its `number`.
  std::uint32_t error_code = 0;
  std::size_t text_written = 0;  ///< How far the answer had come.
};

/// A Gemini simulator: an HTTP/2 server on loopback, with a thread of its own, that speaks
/// generateContent and Interactions on Gemini's and Vertex's paths. Any thread may call it.
///
///     sim::server server{sim::always({.answer = {.text = R"({"ok":true})"}})};
///     settings.base_url = server.url();
class server {
 public:
  /// Listens at once; throws `std::runtime_error` if it cannot. With no script it improvises.
  explicit server(script replies = {}, server_options options = {});
  server(const server&) = delete;
  server& operator=(const server&) = delete;
  /// Drops every connection.
  ~server();

  [[nodiscard]] std::uint16_t port() const;
  /// Such as `https://127.0.0.1:40123`.
  [[nodiscard]] std::string url() const;

  /// The certificate to trust, as PEM and in a file that lasts as long as the server.
  /// Both are empty without TLS.
  [[nodiscard]] std::string ca_pem() const;
  [[nodiscard]] std::string ca_file() const;

  /// Lifts the `hold` of every request received so far, or of one, whether it is there yet or not.
  void release();
  void release(std::size_t request_number);

  /// Each acts on all the connections that are open now.
  void send_goaway();
  void drop_connections();
  void freeze_connections();

  /// Tells open connections too.
  void set_max_streams(std::uint32_t limit);

  [[nodiscard]] counters seen() const;
  /// Oldest first. A request is here before any of its response is sent.
  [[nodiscard]] std::vector<request> requests() const;
  [[nodiscard]] std::vector<stream_reset> resets() const;

  /// Blocks until `reached`, which must not call the server, holds. False if the time ran out.
  [[nodiscard]] bool wait_until(const std::function<bool(const counters&)>& reached,
                                std::chrono::milliseconds limit = std::chrono::minutes{1}) const;

 private:
  class state;
  std::unique_ptr<state> state_;
};

}  // namespace runnel::sim
