#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include <runnel/exchange/request.hpp>
#include <runnel/exchange/retry.hpp>
#include <runnel/exchange/wire_request.hpp>
#include <runnel/formats/event.hpp>
#include <runnel/reply/result.hpp>

namespace runnel {

struct exchange_options {
  runnel::endpoint endpoint{};
  retry_policy retry{};
  retry_budget* budget = nullptr;  ///< Unlimited if null. Must outlive the exchange.
  std::uint64_t jitter_seed = 0;
};

/// Why a response did not reach its end.
struct breakage {
  runnel::outcome outcome = outcome::interrupted;  ///< Or `error`, or `cancelled`.
  runnel::cause cause = cause::connection_failed;
  std::string message{};
  bool transient = true;        ///< Another try could succeed.
  bool maybe_processed = true;  ///< The service may have begun to act on the request.
};

/// Decides, for one reply, which request comes next: a retry, the next leg of a long answer, a
/// recovery, or none. Owns no socket, clock or thread, and is used by one thread at a time.
///
///     for (;;) {
///       send(turn.outgoing());
///       turn.begin_response(status);
///       while (read(bytes) && turn.feed(bytes, on_event)) {}
///       const auto wait = turn.end_response(on_event);   // or break_response
///       if (!wait) return turn.take_result();
///       sleep(*wait);
///     }
///
/// The events of one response stay valid in an `event_queue` until the next call of
/// `begin_response` or `break_response`.
class exchange {
 public:
  using duration = std::chrono::milliseconds;

  [[nodiscard]] static expected<exchange> start(request asked,
                                                const exchange_options& options = {});
  exchange(exchange&&) noexcept;
  exchange& operator=(exchange&&) noexcept;
  ~exchange();

  /// The request to send now.
  [[nodiscard]] const wire_request& outgoing() const;

  /// `retry_after` is the response's `Retry-After` header.
  void begin_response(int http_status, std::optional<duration> retry_after = {});

  /// Returns false once the rest of the response is of no use: hang up, and call `end_response`.
  bool feed(std::string_view bytes, event_handler on_event);

  /// The body has ended cleanly, or `feed` returned false. Returns how long to wait before
  /// sending `outgoing()`, which is less than `time_left`; or nothing, if the reply is over.
  [[nodiscard]] std::optional<duration> end_response(event_handler on_event,
                                                     duration time_left = duration::max());

  /// The same for a response that broke off or never began. Also ends a wait between requests.
  [[nodiscard]] std::optional<duration> break_response(const breakage& why, event_handler on_event,
                                                       duration time_left = duration::max());

  /// Whether the model has begun to answer.
  [[nodiscard]] bool has_content() const;

  /// Call it once, when the reply is over. `attempts` counts the requests that this exchange asked
  /// for.
  [[nodiscard]] result take_result();

 private:
  class state;
  explicit exchange(std::unique_ptr<state> started);

  std::unique_ptr<state> state_;
};

}  // namespace runnel
