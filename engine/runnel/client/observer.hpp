#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <functional>
#include <string_view>

#include <runnel/reply/result.hpp>

namespace runnel {

/// Something that a client did, for a service's metrics and logs. It holds no prompt, model value
/// or credential. Its views are valid until the observer returns.
struct notice {
  enum class kind : std::uint8_t {
    connected,       ///< `detail` is the address.
    connect_failed,  ///< `detail` says why.
    disconnected,    ///< `detail` says why.
    moved,           ///< The server did not process a request, which goes to another connection.
    hedged,
    resent,    ///< A retry, a recovery or the next leg follows after `wait`.
    finished,  ///< Once for every request.
  };

  kind what = kind::finished;
  std::string_view detail{};

  // Not for connections:
  std::uint64_t request_id = 0;  ///< Counts from 1 in each client.
  std::string_view label{};      ///< From `call_options`.
  std::string_view model{};

  // For `resent` and `finished`:
  int http_status = 0;  ///< Of the latest try; 0 if it got no response.
  std::chrono::milliseconds wait{};

  // For `finished`:
  runnel::outcome outcome = outcome::complete;
  runnel::cause cause = cause::none;
  std::string_view finish_reason{};
  std::string_view fault_path{};
  std::string_view fault_keyword{};
  int attempts = 0;
  runnel::usage usage{};
  runnel::timings timings{};
  const runnel::result* result = nullptr;  ///< Only with `settings::observe_content`.
};

[[nodiscard]] constexpr std::string_view to_string(notice::kind of) {
  constexpr std::array names{"connected", "connect_failed", "disconnected", "moved",
                             "hedged",    "resent",         "finished"};
  return names[static_cast<std::size_t>(of)];
}

/// Called from any thread, several at once, and must not block. What it throws is dropped.
using observer = std::function<void(const notice&)>;

/// Totals since the client was made.
struct counters {
  std::uint64_t started = 0;
  std::uint64_t in_flight = 0;
  /// See `ended_as`.
  std::array<std::uint64_t, static_cast<std::size_t>(outcome::cancelled) + 1> outcomes{};
  std::uint64_t overloaded = 0;
  std::uint64_t resent = 0;
  std::uint64_t hedged = 0;
  std::uint64_t moved = 0;
  std::uint64_t events = 0;      ///< Of finished replies.
  std::uint64_t body_bytes = 0;  ///< Of finished replies.
  runnel::usage usage{};

  std::uint64_t connections_opened = 0;
  std::uint64_t connections_open = 0;
  std::uint64_t connect_failures = 0;
  std::uint64_t tls_resumptions = 0;

  [[nodiscard]] std::uint64_t ended_as(outcome which) const {
    return outcomes[static_cast<std::size_t>(which)];
  }
};

}  // namespace runnel
