#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

#include <support/catch.hpp>
#include <support/live.hpp>
#include <support/observed.hpp>
#include <support/scratch.hpp>

CATCH_REGISTER_ENUM(runnel::outcome, runnel::outcome::complete, runnel::outcome::truncated,
                    runnel::outcome::invalid, runnel::outcome::blocked,
                    runnel::outcome::interrupted, runnel::outcome::error,
                    runnel::outcome::requires_action, runnel::outcome::cancelled)

struct ending {
  runnel::outcome outcome;
  runnel::cause cause;
  std::string message;
};

inline ending ending_of(const runnel::result& reply) {
  return {reply.outcome, reply.cause, reply.message};
}

/// Checks how a reply ended, and shows its message if it ended otherwise.
#define CHECK_ENDED(reply, as, why)                                 \
  do {                                                              \
    const auto checked_reply = ending_of(reply);                    \
    CAPTURE(checked_reply.message, to_string(checked_reply.cause)); \
    CHECK(checked_reply.outcome == runnel::outcome::as);            \
    CHECK(checked_reply.cause == runnel::cause::why);               \
  } while (false)

namespace support {

inline bool has_held(const runnel::sim::server& server, std::size_t count) {
  return server.wait_until([=](const auto& seen) { return seen.held == count; });
}

inline bool has_no_streams(const runnel::sim::server& server) {
  return server.wait_until([](const auto& seen) { return seen.open_streams == 0; });
}

}  // namespace support
