#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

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

namespace gemini {

/// Reads the value of an `error` member.
[[nodiscard]] service_error read_error(std::string_view json);

/// Reads the body of a response whose status is not 200, be it JSON or not.
[[nodiscard]] service_error read_error_body(int http_status, std::string_view body);

/// Whether the same request can succeed later.
[[nodiscard]] bool is_transient(const service_error& error);

}  // namespace gemini
}  // namespace runnel
