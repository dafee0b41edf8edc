#pragma once

#include <runnel/exchange/wire_request.hpp>
#include <runnel/json/tree.hpp>

namespace runnel::detail {

/// All of a request's body but its conversation, with the caller's extra fields merged in.
[[nodiscard]] expected<json::tree> request_settings(const request& asked, const endpoint& where);

/// Merges `extra` into `settings`, and then refuses what Gemini would refuse or mishandle.
[[nodiscard]] expected<void> apply_extra_fields(json::tree& settings, std::string_view extra,
                                                api protocol);

/// `google_search` as `googleSearch`.
[[nodiscard]] std::string camel_case(std::string_view name);

}  // namespace runnel::detail
