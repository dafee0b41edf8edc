#pragma once

#include <cstddef>
#include <memory>
#include <thread>
#include <utility>

#include <runnel/pipeline/batch.hpp>
#include <runnel/pipeline/lock_free_queue.hpp>
#include <runnel/pipeline/outlet.hpp>

namespace runnel::pipeline {

/// A thread that delivers batches, and sleeps when it has none. The emptied batches go back to
/// the producers. The queue is a parameter so that a benchmark can compare others.
template <class Queue>
class basic_worker {
 public:
  basic_worker() : thread_([this] { run(); }) {}
  basic_worker(const basic_worker&) = delete;
  basic_worker& operator=(const basic_worker&) = delete;
  ~basic_worker() { stop(); }

  /// One for each producer, which must be done with it before `stop`.
  [[nodiscard]] std::unique_ptr<outlet> open_outlet() { return std::make_unique<feeder>(*this); }

  /// Delivers all that was flushed, and joins the thread.
  void stop() {
    if (!thread_.joinable()) return;
    feeder last{*this};
    last.put([this] { stopping_ = true; });
    last.flush();
    thread_.join();
  }

  [[nodiscard]] bool is_this_thread() const { return running_here == this; }

 private:
  static constexpr std::size_t most_spares = 16;
  static constexpr std::size_t largest_spare = std::size_t{256} << 10;

  class feeder final : public direct_outlet {
   public:
    explicit feeder(basic_worker& to) : spares_(&to.spares_), work_(to.work_) {}

    void flush() override {
      work_.push(std::exchange(staged(), {}));
      spares_->try_pop(staged());
    }

   private:
    Queue* spares_;
    typename Queue::producer work_;
  };

  void run() {
    typename Queue::producer recycler{spares_};
    running_here = this;
    const auto deliver = [&](batch& next) {
      next.deliver_all();
      if (next.capacity() <= largest_spare && spares_.approximate_size() < most_spares) {
        recycler.push(std::move(next));
      }
    };
    while (!stopping_) {
      batch next;
      work_.wait_pop(next);
      deliver(next);
    }
    // The order to stop can overtake other producers' batches.
    for (batch next; work_.try_pop(next);) deliver(next);
  }

  static inline thread_local const basic_worker* running_here = nullptr;

  Queue work_;
  Queue spares_;
  bool stopping_ = false;
  std::thread thread_;
};

using worker = basic_worker<lock_free_queue>;

}  // namespace runnel::pipeline
