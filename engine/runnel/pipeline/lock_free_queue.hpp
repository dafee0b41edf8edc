#pragma once

#include <concurrentqueue/blockingconcurrentqueue.h>

#include <cstddef>
#include <new>
#include <utility>

#include <runnel/pipeline/batch.hpp>

namespace runnel::pipeline {

/// Batches from several producers to one consumer. Each producer's stay in order; there is no
/// order between producers.
class lock_free_queue {
 public:
  /// For one thread at a time.
  class producer {
   public:
    explicit producer(lock_free_queue& into) : queue_(&into), token_(into.queue_) {}

    void push(batch next) {
      if (!queue_->queue_.enqueue(token_, std::move(next))) throw std::bad_alloc{};
    }

   private:
    lock_free_queue* queue_;
    moodycamel::ProducerToken token_;
  };

  void wait_pop(batch& into) { queue_.wait_dequeue(into); }
  bool try_pop(batch& into) { return queue_.try_dequeue(into); }
  [[nodiscard]] std::size_t approximate_size() const { return queue_.size_approx(); }

 private:
  struct traits : moodycamel::ConcurrentQueueDefaultTraits {
    // Events come milliseconds apart. The default of 10,000 spins would cost more than decoding.
    static constexpr int MAX_SEMA_SPINS = 0;
  };

  moodycamel::BlockingConcurrentQueue<batch, traits> queue_{32};
};

}  // namespace runnel::pipeline
