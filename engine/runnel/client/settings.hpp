#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <runnel/base/expected.hpp>
#include <runnel/client/observer.hpp>
#include <runnel/exchange/retry.hpp>
#include <runnel/exchange/wire_request.hpp>

namespace runnel {

struct io_executor;

/// A result's `cause` names the deadline that passed. `milliseconds::max()` turns one off.
struct deadlines {
  /// To get a bearer token, and to open a connection, with its proxy and TLS.
  std::chrono::milliseconds connect = std::chrono::seconds{10};
  /// From each try to the first bytes of its body. A model is silent while it thinks.
  std::chrono::milliseconds first_event = std::chrono::minutes{10};
  /// Silence after that. Time in which the server waits for a slow reader does not count.
  std::chrono::milliseconds idle = std::chrono::minutes{10};
  /// The whole reply, with all its tries and legs.
  std::chrono::milliseconds reply = std::chrono::minutes{60};
};

struct bearer_token {
  std::string value{};
  /// The client asks for another shortly before this, and after a 401.
  std::chrono::seconds lifetime{0};
};

/// Runs on a thread of its own, one call at a time, so it may block.
using token_provider = std::function<expected<bearer_token>()>;

/// The limits are shared out evenly among the I/O threads.
struct pool_limits {
  std::size_t max_connections = 128;
  /// Requests that wait for room on a connection. One more ends at once, as `overloaded`.
  std::size_t max_waiting = 10'000;
  /// An idle connection is pinged this often, and replaced if it does not answer.
  std::chrono::milliseconds idle_check = std::chrono::seconds{60};
  /// How far the server may run ahead of a reply's reader, in bytes.
  std::size_t stream_window = std::size_t{64} << 10;
};

struct settings {
  /// Reads the variables that Google's SDKs read, and HTTPS_PROXY and NO_PROXY. A missing key
  /// shows in `client::validate`.
  [[nodiscard]] static settings from_environment();

  std::string api_key{};
  runnel::token_provider token_provider{};  ///< If set, it is used in place of the key.
  runnel::endpoint endpoint{};
  /// By default Google's host for `endpoint`. `http://` is HTTP/2 without TLS.
  std::string base_url{};
  /// Sent with every request. A value is kept as secret as the key if its name holds `auth`,
  /// `key`, `token`, `secret` or `cookie`.
  std::vector<std::pair<std::string, std::string>> headers{};

  std::string ca_file{};         ///< Trusted in place of the system's authorities.
  bool allow_cleartext = false;  ///< Lets `http://` name a host other than loopback.
  /// IP addresses to try in place of those that the host's name resolves to.
  std::vector<std::string> addresses{};
  std::string proxy{};  ///< An HTTP CONNECT proxy: `http://[user:password@]host[:port]`.
  /// Hosts that are reached directly, with commas between: domains, addresses, networks or `*`.
  std::string no_proxy{};

  runnel::deadlines deadlines{};
  retry_policy retry{};
  /// Retries and hedges of all requests draw on one `retry_budget` of this size.
  int retry_burst = 100;
  double retry_refund = 0.2;
  /// If no answer has begun after this long, send the request again and keep the faster one.
  std::optional<std::chrono::milliseconds> hedge_after{};

  pool_limits pool{};
  std::size_t io_threads = 1;
  /// Threads that decode replies and run callbacks. With 0 the I/O threads do.
  std::size_t workers = 1;
  /// From `runnel::use_executor`. The client then has no I/O threads or workers: it does their
  /// work on `io_threads` strands of this executor, whose context must outlive it.
  std::shared_ptr<const io_executor> executor{};

  runnel::observer observer{};
  bool observe_content = false;  ///< Lets the observer see whole results.
};

}  // namespace runnel
