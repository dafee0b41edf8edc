#pragma once

#include <cstdint>
#include <iterator>

namespace runnel::sim::detail {

/// SplitMix64. The standard distributions differ between libraries, and a seed must not.
class random {
 public:
  explicit random(std::uint64_t seed, std::uint64_t sequence = 0) : state_(seed) {
    state_ = next() ^ sequence;
  }

  std::uint64_t next() {
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  /// `bound` must be positive.
  std::uint64_t below(std::uint64_t bound) { return next() % bound; }

  /// In `[0, 1)`.
  double fraction() { return static_cast<double>(next() >> 11) * 0x1p-53; }

  const auto& pick(const auto& choices) { return choices[below(std::size(choices))]; }

 private:
  std::uint64_t state_;
};

}  // namespace runnel::sim::detail
