#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "tally.hpp"

namespace bench {

/// The best off-the-shelf stack: memchr, simdjson On-Demand and Boost.JSON's `basic_parser`, all
/// reused between replies. It validates no schema, tracks no path and keeps no text.
/// 64 bytes after each read must be readable.
class peer_stack {
 public:
  peer_stack();
  ~peer_stack();

  tally decode(std::span<const std::string_view> reads);
  tally assemble(std::span<const std::string_view> pieces);

  /// The first stages alone. They return the number of events, and of bytes of text.
  std::size_t split(std::span<const std::string_view> reads);
  std::size_t unwrap(std::span<const std::string_view> reads);

 private:
  class state;
  std::unique_ptr<state> state_;
};

}  // namespace bench
