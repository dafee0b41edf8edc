#pragma once

#include <cstddef>

namespace runnel {

/// Sizes beyond which a reply is `invalid`. Below them, time and memory grow linearly.
struct limits {
  std::size_t depth = 256;
  std::size_t document_bytes = std::size_t{64} << 20;
  std::size_t event_bytes = std::size_t{32} << 20;   ///< One SSE event or unstreamed body.
  std::size_t reply_bytes = std::size_t{128} << 20;  ///< All the bodies of one reply.
};

/// Signs that the model is stuck, which end a reply as `invalid` before it spends its budget.
struct guards {
  std::size_t whitespace_bytes = 4096;  ///< Between two tokens.
  std::size_t number_bytes = 1024;
  std::size_t prose_bytes = 4096;  ///< Before the document, where no tools were offered.
  /// How much text may consist of one repeated phrase. Off at 0, because real data can repeat.
  std::size_t repeated_bytes = 0;
};

}  // namespace runnel
