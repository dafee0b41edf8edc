#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <string_view>

#include <runnel/pipeline/batch.hpp>
#include <runnel/pipeline/outlet.hpp>

namespace runnel::pipeline {

/// The outlet of one stream whose reader comes for its bytes, on a thread of its own choosing and
/// at its own pace. A lock-free queue for each stream would cost kilobytes; this lock is held
/// only to append or to swap.
class mailbox final : public outlet {
 public:
  void put(receiver& to, std::string_view bytes) override;
  void put(task job) override;
  void flush() override;
  /// Does nothing: the receiver owns its mailbox.
  void keep(std::shared_ptr<void>) override {}

  // For the reader:

  /// Delivers one task or up to `most` bytes, or returns false if there is neither.
  bool deliver_next(std::size_t most = SIZE_MAX);
  /// Blocks until there is something.
  void wait();
  /// Has `wake` called once there is something: by the producer, or before this returns.
  void when_ready(task wake);

 private:
  std::mutex mutex_;
  std::condition_variable arrived_;
  batch incoming_;
  task wake_;
  batch reading_;
};

}  // namespace runnel::pipeline
