#pragma once

#include <cstdint>

namespace runnel {

/// Tokens spent. A count that the service left out is 0.
struct usage {
  std::int64_t prompt_tokens = 0;  ///< Cached tokens included.
  std::int64_t cached_tokens = 0;
  std::int64_t output_tokens = 0;
  std::int64_t thought_tokens = 0;
  std::int64_t tool_use_tokens = 0;
  std::int64_t total_tokens = 0;

  usage& operator+=(const usage& more) {
    prompt_tokens += more.prompt_tokens;
    cached_tokens += more.cached_tokens;
    output_tokens += more.output_tokens;
    thought_tokens += more.thought_tokens;
    tool_use_tokens += more.tool_use_tokens;
    total_tokens += more.total_tokens;
    return *this;
  }

  bool operator==(const usage&) const = default;
};

}  // namespace runnel
