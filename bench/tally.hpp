#pragma once

#include <cmath>
#include <cstddef>

namespace bench {

/// What each side does with a document: counts its values, adds up its numbers and measures its
/// strings. Both sides must come to the same tally.
struct tally {
  std::size_t values = 0;
  std::size_t string_bytes = 0;
  double sum = 0;

  /// Boost.JSON 1.81 does not round exactly, so sums may differ in their last places.
  [[nodiscard]] bool agrees_with(const tally& other) const {
    return values == other.values && string_bytes == other.string_bytes &&
           std::abs(sum - other.sum) <= 1e-9 * std::abs(sum);
  }
};

}  // namespace bench
