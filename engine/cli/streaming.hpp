#pragma once

#include <cli/output.hpp>
#include <runnel/client/client.hpp>

namespace runnel::cli {

/// Gives one reply's events to `shown` on this thread, flushing it whenever no more are at hand,
/// and cancels the reply once `interrupted()`. The caller shows the result.
[[nodiscard]] result stream_to(output& shown, client& through, request asked,
                               call_options options = {});

}  // namespace runnel::cli
