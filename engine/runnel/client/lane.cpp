#include <runnel/client/lane.hpp>

#include <algorithm>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/strand.hpp>
#include <mutex>
#include <optional>
#include <thread>
#include <unordered_map>
#include <utility>

#include <runnel/client/async.hpp>
#include <runnel/client/call.hpp>
#include <runnel/client/shielded.hpp>
#include <runnel/client/transfer.hpp>

namespace runnel::detail {
namespace {

namespace asio = boost::asio;

class asio_lane final : public lane,
                        public http2::pool::watcher,
                        public std::enable_shared_from_this<asio_lane> {
 public:
  asio_lane(std::shared_ptr<context> shared, const io_executor* given,
            std::vector<std::unique_ptr<pipeline::outlet>> outlets)
      : context_(std::move(shared)), outlets_(std::move(outlets)) {
    if (given != nullptr) {
      executor_ = asio::make_strand(given->executor);
    } else {
      executor_ = own_io_.emplace(1).get_executor();
    }
    if (outlets_.empty()) outlets_.push_back(std::make_unique<pipeline::direct_outlet>());
    grace_timer_.emplace(executor_);

    const auto& chosen = context_->settings;
    if (context_->destination) {
      const http2::pool::limits share{
          .max_connections = chosen.pool.max_connections / chosen.io_threads,
          .max_waiting = std::max<std::size_t>(chosen.pool.max_waiting / chosen.io_threads, 1),
          .idle_check = chosen.pool.idle_check};
      pool_ = std::make_shared<http2::pool>(executor_, context_->destination->plan, share, *this);
    }
    if (own_io_) {
      executor_ = asio::prefer(executor_, asio::execution::outstanding_work.tracked);
      thread_ = std::thread{[this] { own_io_->run(); }};
    }
  }

  bool admit(std::shared_ptr<call> started) override {
    const std::lock_guard lock{mutex_};
    if (closing_) return false;
    post([this, started = std::move(started)] {
      auto* own = started->mailbox();
      auto& outlet = own != nullptr ? *own : *outlets_[next_outlet_++ % outlets_.size()];
      const transfer::surroundings here{*context_, grace_timer_->get_executor(), pool_.get(),
                                        touched_, outlet};
      transfers_.try_emplace(started->id(), here, started).first->second.begin();
    });
    return true;
  }

  void with_transfer(std::uint64_t call_id, std::function<void(transfer&)> action) override {
    post_unless_closed([this, call_id, action = std::move(action)] {
      if (const auto found = transfers_.find(call_id); found != transfers_.end()) {
        action(found->second);
      }
    });
  }

  void release(std::uint64_t call_id) override {
    post_unless_closed([this, call_id] {
      if (const auto found = transfers_.find(call_id); found != transfers_.end()) {
        found->second.let_go();
        touched_.flush();
        transfers_.erase(found);
      }
      if (draining_ && transfers_.empty()) finish();
    });
  }

  void warm_up(std::function<void(expected<void>)> on_done) override {
    auto tell = [on_done = std::move(on_done)](const expected<void>& how) {
      shielded([&] { on_done(how); });
    };
    std::unique_lock lock{mutex_};
    if (!closing_) return post([this, tell] { pool_->warm_up(tell); });
    lock.unlock();
    tell(fail("the client has shut down"));
  }

  void close(std::chrono::milliseconds grace) override {
    const std::lock_guard lock{mutex_};
    closing_ = true;
    if (!executor_) return;
    post([this, until = http2::after(http2::clock::now(), grace)] {
      if (!grace_timer_) return;
      if (transfers_.empty() || until <= http2::clock::now()) return finish();
      if (std::exchange(draining_, true) && grace_timer_->expiry() <= until) return;
      grace_timer_->expires_at(until);
      grace_timer_->async_wait([self = shared_from_this()](boost::system::error_code cancelled) {
        if (!cancelled) self->finish();
      });
    });
  }

  void join() override {
    if (thread_.joinable()) thread_.join();
  }

  [[nodiscard]] bool is_this_thread() const override {
    if (own_io_) return own_io_->get_executor().running_in_this_thread();
    const std::lock_guard lock{mutex_};
    const auto* strand = executor_.target<asio::strand<asio::any_io_executor>>();
    return executor_ && strand->running_in_this_thread();
  }

 private:
  /// With `mutex_` held.
  template <class Job>
  void post(Job job) {
    asio::post(executor_, [self = shared_from_this(), job = std::move(job)] {
      job();
      self->touched_.flush();
    });
  }

  template <class Job>
  void post_unless_closed(Job job) {
    const std::lock_guard lock{mutex_};
    if (executor_) post(std::move(job));
  }

  // Leaves no Asio object behind, since a reply can keep the lane alive beyond its executor.
  void finish() {
    if (!grace_timer_) return;
    for (auto& [id, left] : transfers_) left.shut_down();
    touched_.flush();
    transfers_.clear();
    outlets_.clear();
    if (pool_) std::exchange(pool_, nullptr)->close();
    grace_timer_.reset();
    const std::lock_guard lock{mutex_};
    executor_ = nullptr;
  }

  void on_connected(std::string_view address, bool resumed) override {
    if (resumed) context_->meter.adjust([](counters& totals) { ++totals.tls_resumptions; });
    context_->meter.report({.what = notice::kind::connected, .detail = address});
  }
  void on_connect_failed(std::string_view why) override {
    context_->meter.report({.what = notice::kind::connect_failed, .detail = why});
  }
  void on_disconnected(std::string_view why) override {
    context_->meter.report({.what = notice::kind::disconnected, .detail = why});
  }
  void on_settled() override { touched_.flush(); }

  std::shared_ptr<context> context_;
  mutable std::optional<asio::io_context> own_io_;
  std::thread thread_;

  mutable std::mutex mutex_;
  asio::any_io_executor executor_;  ///< Null once the lane is closed.
  bool closing_ = false;

  // The rest is touched only on the lane.
  std::optional<asio::steady_timer> grace_timer_;
  std::shared_ptr<http2::pool> pool_;  ///< Null if the settings are unusable.
  std::vector<std::unique_ptr<pipeline::outlet>> outlets_;
  std::size_t next_outlet_ = 0;
  pipeline::flush_list touched_;
  std::unordered_map<std::uint64_t, transfer> transfers_;
  bool draining_ = false;
};

}  // namespace

std::shared_ptr<lane> lane::open(std::shared_ptr<context> shared, const io_executor* executor,
                                 std::vector<std::unique_ptr<pipeline::outlet>> outlets) {
  return std::make_shared<asio_lane>(std::move(shared), executor, std::move(outlets));
}

}  // namespace runnel::detail
