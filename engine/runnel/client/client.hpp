#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include <runnel/base/expected.hpp>
#include <runnel/client/observer.hpp>
#include <runnel/client/settings.hpp>
#include <runnel/exchange/request.hpp>
#include <runnel/formats/event.hpp>
#include <runnel/reply/result.hpp>

namespace runnel {

class reply;
class typed_error;

namespace detail {
class call;
class engine;
}  // namespace detail

/// What concerns one request's journey rather than its content.
struct call_options {
  std::stop_token stop{};  ///< A stop request cancels the reply.
  /// In place of all the client's, so start from a copy of those. Connections are shared, and keep
  /// the client's `connect`.
  std::optional<runnel::deadlines> deadlines{};
  std::string label{};  ///< For the observer.

  /// Gets the response bodies, with credentials masked, where the events are delivered. Cut the
  /// recording to `offset` bytes and then append `bytes`: a try that is given up is taken back
  /// that way, as is the broken end of one that is resumed, so it replays to the same reply, less
  /// the usage of the tries given up.
  std::function<void(std::size_t offset, std::string_view bytes)> record{};

  /// For `start`: runs a job later, on the caller's own threads, and must not throw. The callbacks
  /// then run in those jobs, one at a time, and may block; that slows no other reply.
  std::function<void(std::function<void()> job)> post{};
};

/// Cancels a reply, from any thread and at any time. Dropping it does not.
class call_handle {
 public:
  call_handle() = default;
  explicit call_handle(std::weak_ptr<detail::call> call) : call_(std::move(call)) {}

  void cancel() const;

 private:
  std::weak_ptr<detail::call> call_;
};

/// Owns a function object that takes a `const event&` and returns `flow` or nothing.
class event_callback : public std::function<flow(const event&)> {
 public:
  template <class Handler>
    requires(!std::is_same_v<Handler, event_callback> &&
             std::is_invocable_v<Handler&, const event&>)
  event_callback(Handler handler)
      : function([handler = std::move(handler)](const event& next) mutable {
          return detail::invoke_handler(handler, next);
        }) {}
};

using result_callback = std::function<void(result)>;

/// Streams Gemini's replies over a pool of HTTP/2 connections. Threads may share it.
///
/// - Every request ends with exactly one result. Bad settings or a bad request give `error`, with
///   the cause `request_refused`; a failure of the model or the network is never an exception.
/// - A reply's events come in order, one at a time, and before its result.
/// - A handler that returns `flow::stop` or throws ends its own reply, as `cancelled`.
/// - Once moved from, it may only be assigned to or destroyed, as may a reply or a decoder.
class client {
 public:
  explicit client(settings chosen);
  client(client&&) noexcept;
  client& operator=(client&&) noexcept;
  /// Shuts down at once.
  ~client();

  /// Fails if the settings cannot be used. Every request then ends with the same message.
  [[nodiscard]] expected<void> validate() const;

  /// Opens a connection for each I/O thread, and keeps one open from then on. The first form
  /// blocks; the second calls `on_done` on an I/O thread.
  [[nodiscard]] expected<void> warm_up();
  void warm_up(std::function<void(expected<void>)> on_done);

  /// Blocks until the reply is over. It is decoded, and `on_event` runs, on this thread, which
  /// must not be one that does the client's I/O.
  [[nodiscard]] result generate(request asked, event_handler on_event = ignore_events,
                                call_options options = {});

  /// The same for a reply bound to `T`, whose schema replaces the request's. Include
  /// <runnel/client/typed.hpp>.
  template <class T>
  [[nodiscard]] tl::expected<T, typed_error> generate(request asked,
                                                      event_handler on_event = ignore_events,
                                                      call_options options = {});
  template <class T>
  [[nodiscard]] tl::expected<T, typed_error> generate(std::string prompt);

  /// Returns at once. The callbacks run on a worker and must not block, unless `options.post` is
  /// set. Only after `shutdown` can `on_result` run before `start` returns.
  call_handle start(request asked, event_callback on_event, result_callback on_result,
                    call_options options = {});

  /// For a coroutine. Include <runnel/client/async.hpp>.
  [[nodiscard]] reply stream(request asked, call_options options = {});

  /// `start` for any Asio completion token, with the signature `void(result)`. Include
  /// <runnel/client/async.hpp>. Each handler runs on its associated executor, or else on a worker.
  /// The token's cancellation slot cancels the reply.
  template <class Handler, class Token>
  auto async_stream(request asked, Handler on_event, Token&& token);
  template <class Handler, class Token>
  auto async_stream(request asked, call_options options, Handler on_event, Token&& token);

  /// Refuses new requests, lets those in flight go on for `grace`, and ends the rest as
  /// `cancelled`, with the cause `shutdown`. Returns once the client's threads have run their last
  /// callback; at once if called from one of them, or if it has none.
  void shutdown(std::chrono::milliseconds grace = {});

  [[nodiscard]] runnel::counters counters() const;

 private:
  std::unique_ptr<detail::engine> engine_;
};

}  // namespace runnel
