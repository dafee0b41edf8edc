#pragma once

#include <runnel/json/tree.hpp>
#include <runnel/sim/script.hpp>

namespace runnel::sim::detail {

/// `{"error":{...}}`, as the request's API words it.
[[nodiscard]] json::tree error_object(const fault& error, const request& asked);

}  // namespace runnel::sim::detail
