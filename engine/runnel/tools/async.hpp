#pragma once

// Tools for Asio: handlers that are coroutines, and the loop with a completion token.

#include <exception>
#include <stop_token>
#include <utility>
// Boost 1.81's awaitable.hpp needs <utility> first.
#include <boost/asio/any_io_executor.hpp>
#include <boost/asio/awaitable.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/use_future.hpp>

#include <runnel/tools/loop.hpp>

namespace runnel::tools {

/// Makes any of a tool's callbacks from one that returns an `awaitable`. The coroutine runs on
/// `executor` while the gate's thread waits, so that thread must not be one that runs `executor`.
template <class Coroutine>
[[nodiscard]] auto awaited(boost::asio::any_io_executor executor, Coroutine coroutine) {
  return [executor = std::move(executor), coroutine = std::move(coroutine)](const auto&... args) {
    namespace asio = boost::asio;
    return asio::co_spawn(executor, [&] { return coroutine(args...); }, asio::use_future).get();
  };
}

/// The same on the gate's own thread, with an `io_context` that lasts for the call.
template <class Coroutine>
[[nodiscard]] auto awaited(Coroutine coroutine) {
  return [coroutine = std::move(coroutine)](const auto&... args) {
    namespace asio = boost::asio;
    asio::io_context own;
    auto returned = asio::co_spawn(own, [&] { return coroutine(args...); }, asio::use_future);
    own.run();
    return returned.get();
  };
}

namespace detail {

template <class Work>
boost::asio::awaitable<run_result> as_coroutine(Work work) {
  co_return work();
}

}  // namespace detail

/// `run` on a thread of `pool`, which it occupies to the end, with the completion signature
/// `void(std::exception_ptr, run_result)`. Stop it with the context's token.
/// The client must outlive it.
template <class Token>
auto async_run(const boost::asio::any_io_executor& pool, client& through, gate guard, request asked,
               context trusted, run_options options, Token&& token) {
  auto work = [&through, guard = std::move(guard), asked = std::move(asked),
               trusted = std::move(trusted), options = std::move(options)] {
    return run(through, guard, asked, trusted, options);
  };
  return boost::asio::co_spawn(pool, detail::as_coroutine(std::move(work)),
                               std::forward<Token>(token));
}

/// The same for `resume`.
template <class Token>
auto async_resume(const boost::asio::any_io_executor& pool, client& through, gate guard,
                  request asked, paused_run from, context trusted, run_options options,
                  Token&& token) {
  auto work = [&through, guard = std::move(guard), asked = std::move(asked), from = std::move(from),
               trusted = std::move(trusted), options = std::move(options)] {
    return resume(through, guard, asked, from, trusted, options);
  };
  return boost::asio::co_spawn(pool, detail::as_coroutine(std::move(work)),
                               std::forward<Token>(token));
}

}  // namespace runnel::tools
