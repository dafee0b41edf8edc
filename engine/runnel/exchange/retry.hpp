#pragma once

#include <atomic>
#include <chrono>

namespace runnel {

/// Asking again after a failure that can pass, while no event has been delivered.
struct retry_policy {
  int retries = 4;  ///< Further tries.
  /// Doubles with each try, up to `max_backoff`. The wait is a random half or more of it.
  std::chrono::milliseconds first_backoff{500};
  std::chrono::milliseconds max_backoff{30'000};
};

/// Keeps the retries of many streams from making an outage worse. It starts full; a retry takes
/// one from it, and a success gives a fraction of one back. Threads may share it.
class retry_budget {
 public:
  explicit retry_budget(int burst = 100, double refund_per_success = 0.2);

  [[nodiscard]] bool try_spend();
  void refund();

 private:
  int capacity_;  // All three are in thousandths of a retry.
  int refund_;
  std::atomic<int> balance_;
};

}  // namespace runnel
