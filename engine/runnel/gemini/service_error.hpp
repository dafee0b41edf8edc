#pragma once

#include <chrono>
#include <optional>
#include <string>

namespace runnel {

/// An error as the service gave it.
struct service_error {
  int code = 0;             ///< The numeric `code`, or else the HTTP status; 0 if there is neither.
  std::string code_name{};  ///< Interactions' `code`, which is a word such as `invalid_request`.
  std::string status{};     ///< Such as `RESOURCE_EXHAUSTED`.
  std::string message{};
  std::optional<std::chrono::milliseconds> retry_delay{};
  bool daily_quota = false;  ///< Waiting will not help today, whatever `retry_delay` says.

  bool operator==(const service_error&) const = default;
};

}  // namespace runnel
