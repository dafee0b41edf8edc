#pragma once

#include <cstdint>
#include <string_view>

#include <runnel/json/text_buffer.hpp>

namespace runnel::sse {

/// Views that last until the framer's next call. 64 bytes after `data` may be read.
struct event {
  std::string_view data;
  /// The event as it was on the wire, with `data` inside it. Empty if `data` had to be joined
  /// from several lines, or if no blank line ended it.
  std::string_view wire;
  bool was_carried = false;  ///< It began in an earlier input.
};

/// Turns bytes into server-sent events, by the grammar of the HTML standard. Comments and fields
/// other than `data` are passed over, since Gemini repeats them in its JSON.
///
/// - Events and errors depend on the bytes alone, never on where they were cut.
/// - An event is handed over by the call that supplies the blank line ending it.
/// - Only an event that straddles two inputs, or nearly ends one, is copied.
class framer {
 public:
  enum class status : std::uint8_t {
    more,
    event,
    bare_json,  ///< `input` starts a line with `{`, which is how Gemini fails in mid-stream.
    too_large,
  };

  explicit framer(std::size_t max_event_bytes) : max_event_bytes_(max_event_bytes) {}

  /// Consumes `input` up to the end of the next event, or all of it if no event ends there.
  [[nodiscard]] status next(std::string_view& input, event& out);

  [[nodiscard]] bool is_between_events() const { return size_ == 0; }

  /// At the end of the body: the event that lacks its blank line, or no data if there is none.
  /// Returns false if the body ends inside a line that may have been about to carry data.
  [[nodiscard]] bool finish(event& last);

  void reset();

 private:
  void read_line(std::string_view wire, std::size_t end);
  void take_event(std::string_view wire, event& out);

  std::size_t max_event_bytes_;
  json::text_buffer carried_;  ///< The current event, if it began in an earlier input.
  json::text_buffer joined_;   ///< Its data, if that has several lines.

  // Offsets from the start of the current event.
  std::size_t size_ = 0;
  std::size_t line_begin_ = 0;
  std::size_t data_begin_ = 0;
  std::size_t data_size_ = 0;
  std::size_t data_lines_ = 0;
  bool after_cr_ = false;  // An input may end between CR and LF, which are one line break.
};

}  // namespace runnel::sse
