#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <runnel/sim/envelope.hpp>

namespace runnel::sim::detail {

/// A response with all its events written but those of the text, which may be many.
struct outline {
  struct event {
    std::string bytes;
    bool is_content = false;
  };

  /// A text event is `open`, the escaped piece and `close`. Where the envelope counts tokens,
  /// the output count, `before_total`, the total count and `after_total` follow.
  struct text_frame {
    std::string open{};
    std::string close{};
    std::string before_total{};
    std::string after_total{};
  };

  std::vector<event> events;
  bool streams_text = false;
  std::size_t text_at = 0;    ///< The text comes before the event with this index.
  std::size_t finish_at = 0;  ///< The index of the event with the finish reason.
  text_frame frame;
  std::vector<std::string> checkpoints;  ///< An event for each of the options' checkpoints.
};

[[nodiscard]] outline outline_generate(const answer& said, const envelope_options& options);
[[nodiscard]] outline outline_interaction(const answer& said, const envelope_options& options);

/// Appends a JSON string's content, escaped as Gemini does. Bytes that are not UTF-8 pass through.
void append_escaped(std::string& out, std::string_view text, bool escape_unicode);
[[nodiscard]] std::string in_quotes(std::string_view text, const envelope_options& options);

/// The first offset from `offset` on that lies between characters, or the end.
[[nodiscard]] std::size_t character_boundary(std::string_view text, std::size_t offset);
[[nodiscard]] std::vector<std::string_view> split(std::string_view text, std::size_t piece_bytes);

[[nodiscard]] constexpr std::int64_t tokens_in(std::size_t bytes) {
  return static_cast<std::int64_t>((bytes + bytes_per_token - 1) / bytes_per_token);
}
[[nodiscard]] std::int64_t output_tokens(const answer& said);

[[nodiscard]] std::string call_id(const answer& said, std::size_t index,
                                  const envelope_options& options);

/// The time that envelopes show. It is fixed, so that a seed decides every byte.
inline constexpr std::string_view creation_time = "2026-01-01T00:00:00.000000Z";

}  // namespace runnel::sim::detail
