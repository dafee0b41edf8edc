#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include <runnel/json/tree.hpp>

// Each gives a SHA-256 in hexadecimal. Ledgers store them, so they are part of its format.

namespace runnel::tools::detail {

/// Blind to the order of members, to whitespace and escapes, and to how a number is written.
[[nodiscard]] std::string digest_of(std::string_view tool, const json::tree& arguments);

[[nodiscard]] std::string default_key(std::string_view operation, std::string_view digest,
                                      std::size_t rank);

[[nodiscard]] std::string derived_key(std::string_view tool, std::string_view derived);

[[nodiscard]] std::string sha256(std::string_view bytes);

}  // namespace runnel::tools::detail
