#pragma once

#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string_view>
#include <vector>

#include <runnel/gemini/api.hpp>
#include <runnel/gemini/transcript.hpp>
#include <runnel/gemini/turn.hpp>

namespace runnel::gemini {

/// Thrown by a reader, and caught by the decoder: a message that is not what its API describes.
struct unreadable : std::runtime_error {
  using runtime_error::runtime_error;
};

/// Where the parts that vary lie in a message that carries answer text and nothing else.
struct envelope_layout {
  struct count {
    std::string_view digits;
    std::int64_t usage::* field;  ///< Null for a count that is not reported.
  };

  /// Between the text's quotes. Has no data if the message is of another kind.
  std::string_view text;
  std::vector<count> counts;
};

/// Applies the messages of one API to a transcript.
class envelope_reader {
 public:
  virtual ~envelope_reader() = default;

  /// 64 bytes after `message` must be readable. If `layout` comes back with a text, then a
  /// following message that differs only there and in the counts' digits has just one effect:
  /// it adds its text to the answer, and sets those counts.
  virtual void read(std::string_view message, transcript& into, listener& to,
                    envelope_layout& layout) = 0;

  /// Writes the model's turn so far, for a history.
  virtual void write_turn(const transcript& from, turn& out) const = 0;

  virtual void begin_leg() {}
  virtual void reset() = 0;
};

[[nodiscard]] std::unique_ptr<envelope_reader> make_generate_reader();
[[nodiscard]] std::unique_ptr<envelope_reader> make_interactions_reader();

/// The API that a body's first message belongs to.
[[nodiscard]] api recognise_api(std::string_view message);

}  // namespace runnel::gemini
