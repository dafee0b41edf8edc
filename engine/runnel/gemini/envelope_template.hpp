#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <runnel/gemini/envelope_reader.hpp>

namespace runnel::gemini {

/// Four fifths of a stream is an envelope that repeats. This remembers the bytes around the text
/// of the last event that was really parsed, with the digits of its token counts as holes, and
/// recognises the next event by comparing them. It is a cache, never a second parser.
class envelope_template {
 public:
  /// Call with every message that was parsed. `wire` is its whole SSE event, or empty.
  void learn(std::string_view wire, const envelope_layout& layout);

  /// If `input` starts with a whole event like the last, appends its text to the transcript and
  /// returns its length. Otherwise returns 0 and changes nothing.
  [[nodiscard]] std::size_t match(std::string_view input, transcript& into);

  /// Reads the token counts of the last match, whose input must still be alive. They are running
  /// totals, so a run of matches needs only one call.
  void settle(usage& into);

  void reset();

 private:
  struct hole {
    std::size_t offset;  ///< In the suffix.
    std::size_t size;
    std::int64_t usage::* field;
  };

  // Each byte of an event lies between `lowest_[i]` and `lowest_[i] + spread_[i]`. Both hold the
  // prefix and then the suffix.
  std::string lowest_;
  std::string spread_;
  std::size_t prefix_size_ = 0;  ///< 0 while nothing is known.
  std::vector<hole> holes_;
  const char* unsettled_suffix_ = nullptr;
  unsigned misses_ = 0;
};

}  // namespace runnel::gemini
