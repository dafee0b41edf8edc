#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <runnel/json/extent.hpp>
#include <runnel/sse/framer.hpp>

namespace runnel::gemini {

/// In a recording, the message between two responses of one reply. Gemini never sends it.
inline constexpr std::string_view next_leg_mark = R"({"runnelNextLeg":true})";

/// Cuts a response body into its JSON messages, whether it is SSE, a JSON array or one object.
/// A bare object may also stand between events. Nothing depends on how the body was cut.
class body_splitter {
 public:
  enum class status : std::uint8_t { more, message, too_large, malformed };

  enum class ending : std::uint8_t {
    clean,
    cut,      ///< Inside a message, or inside the array.
    foreign,  ///< The body was neither SSE nor JSON.
  };

  explicit body_splitter(std::size_t max_message_bytes)
      : framer_(max_message_bytes), max_message_bytes_(max_message_bytes) {}

  /// Consumes `input` up to the end of the next message, or all of it if none ends there.
  [[nodiscard]] status next(std::string_view& input, sse::event& message);

  /// Whether the caller may consume a whole SSE event itself.
  [[nodiscard]] bool is_between_events() const {
    return place_ == place::events && framer_.is_between_events();
  }

  /// `last` gets a final event whose JSON is whole, though its blank line is missing.
  [[nodiscard]] ending finish(sse::event& last);

  void reset();

 private:
  enum class place : std::uint8_t { start, events, array, object, after_array };

  void read_start(std::string_view& input);
  [[nodiscard]] bool read_between_elements(std::string_view& input);
  void begin_object();
  [[nodiscard]] status read_object(std::string_view& input, sse::event& message);

  sse::framer framer_;
  std::size_t max_message_bytes_;
  place place_ = place::start;
  place around_object_ = place::events;
  std::size_t mark_bytes_ = 0;  ///< Of a byte order mark.
  std::string head_;            ///< The body's first two bytes.
  bool looks_foreign_ = false;
  json::extent_scanner extent_;
  json::text_buffer object_;
};

}  // namespace runnel::gemini
