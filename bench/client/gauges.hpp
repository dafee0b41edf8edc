#pragma once

#include <sys/resource.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cstdint>
#include <fstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace bench {

using durations = std::vector<std::chrono::nanoseconds>;

inline void require(bool holds, const std::string& complaint) {
  if (!holds) throw std::runtime_error{complaint};
}

/// User and system time of `RUSAGE_SELF`, `RUSAGE_THREAD` or `RUSAGE_CHILDREN`.
inline double cpu_microseconds(int whose = RUSAGE_SELF) {
  rusage used{};
  getrusage(whose, &used);
  return static_cast<double>((used.ru_utime.tv_sec + used.ru_stime.tv_sec) * 1'000'000 +
                             used.ru_utime.tv_usec + used.ru_stime.tv_usec);
}

/// This process's `VmRSS:` or `VmHWM:`.
inline double memory_kib(std::string_view field) {
  std::ifstream status{"/proc/self/status"};
  for (std::string word; status >> word && word != field;) {
  }
  double kib = 0;
  status >> kib;
  return kib;
}

inline double p99_microseconds(durations times) {
  if (times.empty()) return 0;
  const auto rank = times.begin() + std::ssize(times) * 99 / 100;
  std::ranges::nth_element(times, rank);
  return static_cast<double>(rank->count()) / 1000;
}

/// The time since a stamp, which is the steady clock's nanoseconds in digits.
inline std::chrono::nanoseconds age_of(std::string_view stamp) {
  std::int64_t written = 0;
  std::from_chars(stamp.data(), stamp.data() + stamp.size(), written);
  return std::chrono::steady_clock::now().time_since_epoch() - std::chrono::nanoseconds{written};
}

/// Stands for a handler's own work.
inline void spin_for(std::chrono::microseconds work) {
  if (work.count() == 0) return;
  const auto until = std::chrono::steady_clock::now() + work;
  while (std::chrono::steady_clock::now() < until) {
  }
}

}  // namespace bench
