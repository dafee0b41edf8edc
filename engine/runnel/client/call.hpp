#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

#include <runnel/client/client.hpp>
#include <runnel/client/context.hpp>
#include <runnel/client/lane.hpp>
#include <runnel/client/recorder.hpp>
#include <runnel/exchange/exchange.hpp>
#include <runnel/pipeline/mailbox.hpp>

namespace runnel::detail {

/// Reaches a call's transfer from any thread, for as long as there is one.
struct transfer_address {
  std::weak_ptr<detail::lane> lane;
  std::uint64_t call_id;

  void send(std::function<void(transfer&)> action) const {
    if (const auto open = lane.lock()) open->with_transfer(call_id, std::move(action));
  }
};

/// One reply, on the side of its reader: a worker, a blocked caller or a coroutine. It drives the
/// exchange with what its `transfer` sends down the pipeline, and sends credit and orders back.
/// Every calling style is this class, with another thread emptying the outlet.
class call final : public pipeline::receiver, public std::enable_shared_from_this<call> {
 public:
  using clock = http2::clock;

  struct response {
    int status;
    std::optional<std::chrono::milliseconds> retry_after;
    clock::time_point at;
    std::shared_ptr<const detail::credentials> credentials;
  };

  struct reader {
    event_callback on_event;
    /// Without it, the reader calls `conclude` once the call `is_over`.
    result_callback on_result{};
    bool has_mailbox = false;
  };

  call(std::shared_ptr<context> shared, transfer_address to, request asked, call_options options,
       reader reading);

  /// Hands it to its lane. If that has closed, the call is stopped, and `heed_stop` is due.
  [[nodiscard]] bool start();
  /// Before the start: it will end as `error`, with nothing sent.
  void refuse(std::string why);

  // From any thread:

  void stop(cause why);
  /// Returns whether this was the first stop. The reader notices when it is next woken.
  bool mark_stopped(cause why);
  [[nodiscard]] bool is_stopped() const { return stop_.load(std::memory_order_relaxed) != running; }

  [[nodiscard]] std::uint64_t id() const { return address_.call_id; }
  [[nodiscard]] const transfer_address& address() const { return address_; }
  [[nodiscard]] pipeline::mailbox* mailbox() const { return mailbox_.get(); }
  [[nodiscard]] const runnel::deadlines& deadlines() const { return deadlines_; }
  [[nodiscard]] clock::time_point reply_deadline() const;
  /// Credit goes back in steps of this size, at which nghttp2 passes it on.
  [[nodiscard]] std::size_t credit_step() const {
    return context_->settings.pool.stream_window / 2;
  }

  // From the transfer:

  [[nodiscard]] wire_request take_first_request() { return std::move(first_request_); }
  void note_connected(clock::time_point at);
  [[nodiscard]] bool has_connected() const { return connected_at_.load() != clock::time_point{}; }
  void note_hedge();
  void report(notice::kind what) const { context_->meter.report(notice_of(what)); }

  // On the reader's thread. What belongs to a try that was given up is ignored.

  void on_response(int attempt, const response& began);
  void on_bytes(std::string_view bytes) override;
  void on_end(int attempt);
  void on_break(int attempt, const breakage& why);
  /// Ends the reply if it was stopped. Returns whether it is over.
  bool heed_stop();

  [[nodiscard]] bool is_over() const { return over_; }
  /// Once, when it is over and its events have been read.
  [[nodiscard]] result conclude();

 private:
  using next_step = std::optional<exchange::duration>;
  static constexpr int running = -1;

  struct stopper {
    std::weak_ptr<call> target;
    void operator()() const { call_handle{target}.cancel(); }
  };

  /// The handler for the exchange.
  auto events() {
    return [this](const event& next) { return deliver(next); };
  }
  flow deliver(const event& next);
  /// For a handler, or a call of the exchange that runs the request's checks.
  template <class Code>
  void run_users(Code code);

  bool decode(std::string_view bytes);
  void end_response();
  void proceed(next_step wait);
  void finish();
  [[nodiscard]] exchange::duration time_left() const;
  [[nodiscard]] breakage stoppage() const;
  [[nodiscard]] notice notice_of(notice::kind what) const;

  // What each event touches comes first: with many streams, every cache line is a miss. Only the
  // atomics and the constants are for any thread but the reader's.
  std::atomic<int> stop_{running};  ///< Or a `cause`.
  bool in_response_ = false;
  bool restarted_ = false;
  bool over_ = false;
  std::uint64_t events_ = 0;
  std::uint64_t body_bytes_ = 0;
  std::size_t uncredited_ = 0;
  std::optional<exchange> exchange_;  ///< None for a request that was refused.
  std::optional<event_callback> on_event_;
  std::shared_ptr<const credentials> credentials_;
  const std::shared_ptr<context> context_;
  masker masker_;
  recorder recorder_;
  runnel::timings timings_;

  const transfer_address address_;
  const clock::time_point started_at_ = clock::now();
  const runnel::deadlines deadlines_;
  const std::string label_;
  const std::string model_;
  const runnel::api api_;
  const std::unique_ptr<pipeline::mailbox> mailbox_;
  wire_request first_request_;  ///< The transfer's, from the start.

  std::atomic<clock::time_point> connected_at_{};
  std::atomic<int> hedges_{0};
  std::stop_token stop_token_;
  std::optional<std::stop_callback<stopper>> stop_link_;

  result_callback on_result_;
  std::shared_ptr<const std::string> body_;    ///< Of the current try.
  const std::string* opening_body_ = nullptr;  ///< Of the first leg. Only compared.
  std::string stop_detail_;
  int attempt_ = 1;
  int http_status_ = 0;
};

}  // namespace runnel::detail
