#pragma once

#include <string>

#include <runnel/client/client.hpp>

// The library's messages name its C++ settings. These put the command's flags in their place.
namespace runnel::cli {

/// The reply's message, with the flag that could have saved it, if there is one.
[[nodiscard]] std::string message_with_flags(const result& reply);

/// Each throws a `usage_error` if the flags make something that the library refuses.
[[nodiscard]] wire_request checked_request(const request& asked, const endpoint& where);
[[nodiscard]] client checked_client(settings chosen);

}  // namespace runnel::cli
