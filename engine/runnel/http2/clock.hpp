#pragma once

#include <algorithm>
#include <chrono>

namespace runnel::http2 {

using clock = std::chrono::steady_clock;

/// `from + wait`, for any wait up to `milliseconds::max()`.
[[nodiscard]] inline clock::time_point after(clock::time_point from,
                                             std::chrono::milliseconds wait) {
  return from + std::min<std::chrono::milliseconds>(wait, std::chrono::years{100});
}

}  // namespace runnel::http2
