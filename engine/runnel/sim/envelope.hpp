#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <runnel/gemini/api.hpp>

namespace runnel::sim {

/// A function call that the model makes.
struct call {
  std::string name{};
  /// Sent as it is, so it may be malformed. Only Interactions carries arguments as text; on
  /// generateContent malformed ones end the reply with `MALFORMED_FUNCTION_CALL`, as they do live.
  std::string arguments = "{}";
  std::optional<std::string> id{};  ///< Made up if unset. Empty for a call that has none.
};

/// What the model says in one response, in the order of these members.
struct answer {
  std::vector<std::string> thoughts{};
  /// JSON objects sent as they are, such as a built-in tool's: parts, or steps for Interactions.
  std::vector<std::string> parts{};
  std::string text{};
  std::vector<call> calls{};
  /// In generateContent's words, which become the matching status or error for Interactions.
  /// A word in lower case is an Interactions status. Empty ends the body without one.
  std::string finish_reason = "STOP";
  std::string block_reason{};  ///< If set, the prompt is refused and nothing else is said.
  std::int64_t thought_tokens = 0;
};

enum class framing : std::uint8_t {
  sse,
  array,  ///< generateContent without `alt=sse`.
  whole,  ///< One unstreamed object.
};

/// A continuation token that is sent once `offset` bytes of the text are out.
struct checkpoint {
  std::size_t offset = 0;
  std::string token{};
};

/// How an answer is put on the wire.
struct envelope_options {
  runnel::api api = api::generate;
  bool vertex = false;
  sim::framing framing = framing::sse;
  std::size_t piece_bytes = 96;       ///< Text in each event, rounded up to a whole character.
  std::vector<std::size_t> breaks{};  ///< Offsets in the text at which a piece also ends.
  std::string keep_whole{};           ///< A phrase that no piece ends inside.
  bool escape_unicode = false;        ///< Write all that is not ASCII as `\u` escapes.
  bool stream_arguments = false;      ///< In pieces: `arguments_delta`, or Vertex's `partialArgs`.
  bool sign = true;                   ///< Put a thought signature where Gemini 3 would.
  std::uint64_t seed = 0;             ///< Decides ids and signatures.
  std::string model = "gemini-3.5-flash-lite";
  std::optional<std::string> response_id{};  ///< Made up if unset.
  std::int64_t prompt_tokens = 11;
  std::vector<checkpoint> checkpoints{};
  std::string continuation_token{};  ///< Sent with the finish reason.
};

/// The simulated model spends one token on this many bytes.
inline constexpr std::size_t bytes_per_token = 4;

/// Writes an answer as a response body, an event at a time. Owns no socket, clock or thread.
class event_writer {
 public:
  event_writer(answer said, envelope_options options);
  event_writer(event_writer&&) noexcept;
  event_writer& operator=(event_writer&&) noexcept;
  ~event_writer();

  /// Appends the next event with its framing. Only while not `done()`.
  void write_next(std::string& out);

  [[nodiscard]] bool done() const;

  /// Whether all is out but the finish reason and what follows it.
  [[nodiscard]] bool at_finish() const;

  /// Whether the next event is a piece of the text or of a call, or a thought.
  [[nodiscard]] bool at_content() const;
  [[nodiscard]] bool at_checkpoint() const;

  /// How many bytes of the answer's text are out.
  [[nodiscard]] std::size_t text_written() const;

 private:
  class state;
  std::unique_ptr<state> state_;
};

/// The whole body, and the same cut into its events.
[[nodiscard]] std::string write_body(answer said, envelope_options options = {});
[[nodiscard]] std::vector<std::string> write_events(answer said, envelope_options options = {});

}  // namespace runnel::sim
