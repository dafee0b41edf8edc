#pragma once

#include <string>
#include <tl/expected.hpp>
#include <utility>

namespace runnel {

/// Why something that the caller supplied cannot be used, in words fit to show them.
struct failure {
  std::string message;
};

template <class T>
using expected = tl::expected<T, failure>;

[[nodiscard]] inline tl::unexpected<failure> fail(std::string message) {
  return tl::unexpected<failure>{failure{std::move(message)}};
}

}  // namespace runnel
