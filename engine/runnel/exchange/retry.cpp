#include <runnel/exchange/retry.hpp>

#include <algorithm>

namespace runnel {
namespace {

constexpr int one_retry = 1000;
constexpr int max_burst = 1'000'000;

}  // namespace

retry_budget::retry_budget(int burst, double refund_per_success)
    : capacity_(std::clamp(burst, 0, max_burst) * one_retry),
      refund_(static_cast<int>(std::clamp<double>(refund_per_success, 0, max_burst) * one_retry)),
      balance_(capacity_) {}

bool retry_budget::try_spend() {
  int balance = balance_.load(std::memory_order_relaxed);
  while (balance >= one_retry) {
    if (balance_.compare_exchange_weak(balance, balance - one_retry, std::memory_order_relaxed))
      return true;
  }
  return false;
}

void retry_budget::refund() {
  int balance = balance_.load(std::memory_order_relaxed);
  while (balance < capacity_ &&
         !balance_.compare_exchange_weak(balance, std::min(balance + refund_, capacity_),
                                         std::memory_order_relaxed)) {
  }
}

}  // namespace runnel
