#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include <runnel/sim/script.hpp>

namespace runnel::sim::detail {

/// Hands out a recorded body as `event_writer` does an answer.
class recording_writer {
 public:
  recording_writer(std::string body, std::vector<std::size_t> breaks);

  void write_next(std::string& out);
  [[nodiscard]] bool done() const { return written_ == body_.size(); }
  [[nodiscard]] bool at_finish() const { return written_ >= last_event_; }
  [[nodiscard]] bool at_content() const { return !done(); }
  [[nodiscard]] static bool at_checkpoint() { return false; }
  [[nodiscard]] std::size_t text_written() const { return written_; }

 private:
  std::string body_;
  std::vector<std::size_t> ends_;
  std::size_t last_event_ = 0;
  std::size_t written_ = 0;
};

/// What a connection does next for one response.
struct cue {
  enum class kind : std::uint8_t {
    wrote,  ///< Nothing: an event was appended.
    send_headers,
    pace,   ///< Wait for `duration` from when the last wait was due to end.
    stall,  ///< Wait for `duration` from now.
    hang,
    hold,
    refuse,
    goaway_refuse,
    reset,
    goaway,
    drop,
    freeze,
    end,
  };

  kind what = kind::wrote;
  std::chrono::microseconds duration{};
};

/// Plays one reply as a sequence of cues. Owns no socket or timer.
class playback {
 public:
  using header_list = std::vector<std::pair<std::string, std::string>>;

  playback(const request& asked, reply planned);

  [[nodiscard]] cue next(std::string& out);

  [[nodiscard]] const header_list& headers() const { return headers_; }
  [[nodiscard]] bool in_one_byte_frames() const { return one_byte_frames_; }
  [[nodiscard]] bool is_unprocessed() const { return fault_ == fault_kind::goaway_refuse; }
  [[nodiscard]] std::size_t text_written() const;

 private:
  using writer = std::variant<recording_writer, event_writer>;

  static writer open(const request& asked, reply& planned);
  [[nodiscard]] bool reached(point place) const;
  cue strike(fault_kind kind, std::string& out);
  void write_event(std::string& out);

  writer writer_;
  header_list headers_;
  std::optional<point> hold_;
  fault_kind fault_ = fault_kind::none;
  point fault_at_;
  std::optional<std::chrono::milliseconds> fault_duration_;
  std::string last_words_;  ///< The error that ends the body.
  std::chrono::microseconds delay_;
  std::chrono::microseconds pace_;
  std::size_t events_ = 0;
  bool stamp_time_;
  bool one_byte_frames_;
  bool headers_sent_ = false;
  bool pace_is_due_ = false;
  bool ended_ = false;
};

}  // namespace runnel::sim::detail
