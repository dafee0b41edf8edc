#pragma once

#include <mutex>
#include <utility>

#include <runnel/client/observer.hpp>

namespace runnel::detail {

/// A client's counters and its observer. It is used a few times for a request, never for an event.
class meter {
 public:
  explicit meter(observer watching) : observer_(std::move(watching)) {}

  /// Counts what happened, and tells the observer.
  void report(const notice& happened);

  /// Counts what no notice tells.
  template <class Change>
  auto adjust(Change change) {
    const std::lock_guard lock{mutex_};
    return change(counters_);
  }

 private:
  observer observer_;
  std::mutex mutex_;
  counters counters_;
};

}  // namespace runnel::detail
