#include <runnel/client/async.hpp>

#include <boost/asio/use_awaitable.hpp>

#include <runnel/client/engine.hpp>
#include <runnel/reply/event_queue.hpp>

namespace runnel {
namespace asio = boost::asio;

namespace detail {

/// Decodes a call's bytes only as its events are asked for.
class event_source {
 public:
  event_source(engine& through, request asked, call_options options)
      : call_(through.make_call(
            std::move(asked), std::move(options),
            {.on_event = [this](const event& next) { events_.push(next); }, .has_mailbox = true})) {
    std::ignore = call_->start();
  }
  event_source(const event_source&) = delete;
  event_source& operator=(const event_source&) = delete;
  ~event_source() { std::ignore = result(); }

  /// Whether `pop` has its answer: an event, or that the reply is over.
  bool ready() {
    if (call_->is_stopped() && !call_->is_over()) discard_events();
    // The exchange must not move on while events of its response are queued.
    while (events_.empty() && !call_->heed_stop()) {
      if (!call_->mailbox()->deliver_next(bytes_at_a_time)) return false;
    }
    return true;
  }

  std::optional<event> pop() {
    auto next = events_.pop();
    if (!next) std::ignore = result();
    return next;
  }

  asio::awaitable<void> wait() {
    return asio::async_initiate<const asio::use_awaitable_t<>, void()>(
        [this](waiter resume) {
          if (auto slot = asio::get_associated_cancellation_slot(resume); slot.is_connected()) {
            slot.assign([cancelled = handle()](asio::cancellation_type) { cancelled.cancel(); });
          }
          waiter_.emplace(std::move(resume));
          call_->mailbox()->when_ready([this] {
            // Taken out first: the coroutine may drop this reply before `post` returns.
            auto woken = std::move(*waiter_);
            waiter_.reset();
            asio::post(std::move(woken));
          });
        },
        asio::use_awaitable);
  }

  runnel::result& result() {
    if (!result_) {
      discard_events();
      call_->mark_stopped(cause::none);
      call_->heed_stop();
      result_ = call_->conclude();
    }
    return *result_;
  }

  [[nodiscard]] call_handle handle() const { return call_handle{call_}; }

 private:
  using waiter = asio::async_result<asio::use_awaitable_t<>, void()>::handler_type;

  // Queued events take several times the room of their bytes.
  static constexpr std::size_t bytes_at_a_time = 1024;

  void discard_events() {
    while (events_.pop()) {
    }
  }

  event_queue events_;
  std::shared_ptr<call> call_;
  std::optional<waiter> waiter_;
  std::optional<runnel::result> result_;
};

}  // namespace detail

reply client::stream(request asked, call_options options) {
  return reply{
      std::make_unique<detail::event_source>(*engine_, std::move(asked), std::move(options))};
}

reply::reply(std::unique_ptr<detail::event_source> source) : source_(std::move(source)) {}
reply::reply(reply&&) noexcept = default;
reply& reply::operator=(reply&&) noexcept = default;
reply::~reply() = default;

asio::awaitable<std::optional<event>> reply::next() {
  while (!source_->ready()) co_await source_->wait();
  co_return source_->pop();
}

result& reply::result() { return source_->result(); }

call_handle reply::handle() const { return source_->handle(); }

}  // namespace runnel
