#pragma once

// The client's calls for Asio: coroutines, completion tokens and executors.

#include <memory>
#include <optional>
#include <stop_token>
#include <type_traits>
#include <utility>
// Boost 1.81's awaitable.hpp needs <utility> first.
#include <boost/asio/any_io_executor.hpp>
#include <boost/asio/associated_cancellation_slot.hpp>
#include <boost/asio/associated_executor.hpp>
#include <boost/asio/async_result.hpp>
#include <boost/asio/awaitable.hpp>
#include <boost/asio/dispatch.hpp>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/post.hpp>

#include <runnel/client/client.hpp>

namespace runnel {

struct io_executor {
  boost::asio::any_io_executor executor;
};

/// For `settings::executor`.
[[nodiscard]] inline std::shared_ptr<const io_executor> use_executor(
    boost::asio::any_io_executor executor) {
  return std::make_shared<const io_executor>(io_executor{std::move(executor)});
}

namespace detail {
class event_source;
}

/// A reply that a coroutine pulls, and decodes on its own executor. While nobody pulls, the server
/// is made to wait. Dropping it cancels it. It may outlive its client.
class reply {
 public:
  /// The next event, valid until the next call; nothing once the reply is over. Cancelling the
  /// wait cancels the reply. One call at a time, and the reply must outlive it.
  [[nodiscard]] boost::asio::awaitable<std::optional<event>> next();

  /// Cancels the reply first, unless `next()` has given nothing. Move from it to keep it.
  [[nodiscard]] runnel::result& result();

  [[nodiscard]] call_handle handle() const;

  reply(reply&&) noexcept;
  reply& operator=(reply&&) noexcept;
  ~reply();

 private:
  friend class client;
  explicit reply(std::unique_ptr<detail::event_source> source);

  std::unique_ptr<detail::event_source> source_;
};

namespace detail {

/// What Asio gives for a handler that has no executor. The type differs between its versions.
using no_executor = boost::asio::associated_executor_t<void (*)()>;

template <class Handler, class Completion>
void start_for_asio(client& through, request asked, call_options options, Handler on_event,
                    Completion on_result) {
  namespace asio = boost::asio;

  if constexpr (!std::is_same_v<asio::associated_executor_t<Handler>, no_executor>) {
    options.post = [work = asio::make_work_guard(on_event)](std::function<void()> job) {
      asio::post(work.get_executor(), std::move(job));
    };
  }

  // The slot is filled before the start, since the operation may complete at any time after it.
  if (auto slot = asio::get_associated_cancellation_slot(on_result); slot.is_connected()) {
    struct forward_stop {
      std::stop_source to;
      void operator()() const { to.request_stop(); }
    };
    const std::stop_source source;
    auto link = std::make_shared<std::stop_callback<forward_stop>>(
        std::exchange(options.stop, source.get_token()), forward_stop{source});
    slot.assign([source, link](asio::cancellation_type) { source.request_stop(); });
  }

  // Shared, because `std::function` copies and Asio's handlers need not.
  auto events = std::make_shared<Handler>(std::move(on_event));
  auto work = asio::make_work_guard(on_result);
  auto completion = std::make_shared<Completion>(std::move(on_result));
  through.start(
      std::move(asked), [events](const event& next) { return invoke_handler(*events, next); },
      [completion, work](result ended) {
        asio::dispatch(work.get_executor(),
                       [handler = std::move(*completion), ended = std::move(ended)]() mutable {
                         std::move(handler)(std::move(ended));
                       });
      },
      std::move(options));
}

}  // namespace detail

template <class Handler, class Token>
auto client::async_stream(request asked, call_options options, Handler on_event, Token&& token) {
  return boost::asio::async_initiate<Token, void(result)>(
      [this](auto on_result, request asked, call_options options, Handler on_event) {
        detail::start_for_asio(*this, std::move(asked), std::move(options), std::move(on_event),
                               std::move(on_result));
      },
      token, std::move(asked), std::move(options), std::move(on_event));
}

template <class Handler, class Token>
auto client::async_stream(request asked, Handler on_event, Token&& token) {
  return async_stream(std::move(asked), call_options{}, std::move(on_event),
                      std::forward<Token>(token));
}

}  // namespace runnel
