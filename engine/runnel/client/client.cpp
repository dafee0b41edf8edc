#include <runnel/client/client.hpp>

#include <future>
#include <thread>

#include <runnel/client/engine.hpp>

namespace runnel {
namespace {

constexpr auto would_deadlock =
    "a blocking call was made on the client's own I/O thread, which would wait for itself";

using poster = std::function<void(std::function<void()>)>;

/// Has the call's mailbox emptied by jobs on the caller's executor, one job at a time.
class posted_reader : public std::enable_shared_from_this<posted_reader> {
 public:
  posted_reader(std::shared_ptr<detail::call> call, poster post)
      : call_(std::move(call)), post_(std::move(post)) {}

  void read_soon() {
    post_([self = shared_from_this()] { self->read(); });
  }

  void read_when_ready() {
    call_->mailbox()->when_ready([self = shared_from_this()] { self->read_soon(); });
  }

 private:
  // Bounded, so that a fast stream takes turns with the executor's other work.
  void read() {
    for (int turns = 0; turns < 16 && !call_->heed_stop(); ++turns) {
      if (!call_->mailbox()->deliver_next()) return read_when_ready();
    }
    if (!call_->is_over()) read_soon();
  }

  std::shared_ptr<detail::call> call_;
  poster post_;
};

}  // namespace

void call_handle::cancel() const {
  if (const auto running = call_.lock()) running->stop(cause::none);
}

client::client(settings chosen) : engine_(std::make_unique<detail::engine>(std::move(chosen))) {}

client::client(client&&) noexcept = default;

client& client::operator=(client&& other) noexcept {
  client replaced{std::move(other)};
  std::swap(engine_, replaced.engine_);
  return *this;
}

client::~client() {
  if (!engine_) return;
  shutdown();
  // A callback has dropped the client, and its thread cannot join itself.
  if (engine_->on_own_thread()) {
    std::thread{[last = std::move(engine_)] { last->shutdown({}); }}.detach();
  }
}

expected<void> client::validate() const {
  return engine_->shared().destination.map([](const detail::destination&) {});
}

expected<void> client::warm_up() {
  if (engine_->on_io_thread()) return fail(would_deadlock);
  const auto done = std::make_shared<std::promise<expected<void>>>();
  auto how = done->get_future();
  warm_up([done](expected<void> ended) { done->set_value(std::move(ended)); });
  return how.get();
}

void client::warm_up(std::function<void(expected<void>)> on_done) {
  engine_->warm_up(std::move(on_done));
}

result client::generate(request asked, event_handler on_event, call_options options) {
  const auto call = engine_->make_call(std::move(asked), std::move(options),
                                       {.on_event = on_event, .has_mailbox = true});
  if (engine_->on_io_thread()) {
    call->refuse(would_deadlock);
  } else {
    std::ignore = call->start();
  }
  while (!call->heed_stop()) {
    if (!call->mailbox()->deliver_next()) call->mailbox()->wait();
  }
  return call->conclude();
}

call_handle client::start(request asked, event_callback on_event, result_callback on_result,
                          call_options options) {
  auto post = std::exchange(options.post, nullptr);
  if (!on_result) on_result = [](const result&) {};
  const auto call = engine_->make_call(std::move(asked), std::move(options),
                                       {.on_event = std::move(on_event),
                                        .on_result = std::move(on_result),
                                        .has_mailbox = post != nullptr});
  const bool admitted = call->start();
  if (post) {
    const auto reader = std::make_shared<posted_reader>(call, std::move(post));
    admitted ? reader->read_when_ready() : reader->read_soon();
  } else if (!admitted) {
    call->heed_stop();
  }
  return call_handle{call};
}

void client::shutdown(std::chrono::milliseconds grace) { engine_->shutdown(grace); }

counters client::counters() const {
  return engine_->shared().meter.adjust([](const runnel::counters& totals) { return totals; });
}

}  // namespace runnel
