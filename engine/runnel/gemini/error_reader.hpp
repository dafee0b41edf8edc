#pragma once

#include <string_view>

#include <runnel/gemini/service_error.hpp>

namespace runnel::gemini {

/// Reads the value of an `error` member.
[[nodiscard]] service_error read_error(std::string_view json);

/// Reads the body of a response whose status is not 200, be it JSON or not.
[[nodiscard]] service_error read_error_body(int http_status, std::string_view body);

/// Whether the same request can succeed later.
[[nodiscard]] bool is_transient(const service_error& error);

}  // namespace runnel::gemini
