#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <runnel/sim/envelope.hpp>
#include <runnel/sim/request.hpp>

namespace runnel::sim {

/// A place in a response. One that lies beyond the finish counts as `before_finish()`.
struct point {
  enum class unit : std::uint8_t { headers, events, text, finish, end };

  unit what = unit::headers;
  std::size_t count = 0;
};

[[nodiscard]] constexpr point before_headers() { return {}; }
/// After the headers and this many events.
[[nodiscard]] constexpr point after_events(std::size_t count) {
  return {point::unit::events, count};
}
/// After this many bytes of the answer's text, or of a recording. A piece ends there.
[[nodiscard]] constexpr point after_text(std::size_t bytes) { return {point::unit::text, bytes}; }
/// Before the event with the finish reason, or a recording's last event.
[[nodiscard]] constexpr point before_finish() { return {point::unit::finish}; }
/// After the last event, with the stream still open.
[[nodiscard]] constexpr point before_end() { return {point::unit::end}; }

enum class fault_kind : std::uint8_t {
  none,
  // These ignore `fault::at`.
  status,           ///< An HTTP error, with the body that the request's API gives.
  redirect,         ///< 307, to `fault::location`.
  refuse,           ///< RST_STREAM with REFUSED_STREAM.
  goaway_refuse,    ///< GOAWAY that names this stream as not processed.
  slow_start,       ///< Nothing, not even headers, for `fault::duration`.
  one_byte_frames,  ///< The body comes in DATA frames of one byte.
  // These happen at `fault::at`.
  reset,        ///< RST_STREAM with INTERNAL_ERROR.
  goaway,       ///< GOAWAY, after which this stream and the earlier ones finish.
  drop,         ///< The connection closes, with no GOAWAY or TLS farewell.
  freeze,       ///< The connection stays open but is silent for good, even to PING.
  stall,        ///< The stream is silent for `fault::duration`.
  cut,          ///< The body ends cleanly, after half of the next event.
  error_event,  ///< An error object as an event ends the body.
  bare_error,   ///< The same as indented JSON outside any event, which generateContent does.
};

/// Something that goes wrong with a response.
struct fault {
  fault_kind kind = fault_kind::none;
  point at = before_headers();
  std::optional<std::chrono::milliseconds> duration{};  ///< Until the client leaves, if unset.

  // For `status`, `error_event` and `bare_error`.
  int status = 503;
  std::optional<std::chrono::milliseconds> retry_delay{};  ///< As `RetryInfo`, in the body.
  std::string retry_after{};                               ///< As the `Retry-After` header.
  bool daily_quota = false;
  bool repeats_key = false;  ///< The error quotes the request's credential.
  std::string message{};     ///< A typical one if empty.
  std::string body{};        ///< Sent in place of the error object, like a proxy's page.

  std::string location = "/moved";
};

/// Stands in a reply's text for the time at which its event is written: the nanoseconds of
/// `std::chrono::steady_clock`, which all processes share on Linux. A reader subtracts it from
/// its own clock to get the latency. Needs `reply::stamp_time`.
inline constexpr std::string_view time_mark = "{{now}}";

/// What the simulator does with a request. It cuts the answer at the request's `maxOutputTokens`.
struct reply {
  sim::answer answer{};
  std::optional<std::string> recording{};  ///< A body to send as it is, in place of the answer.

  std::size_t piece_bytes = 96;
  std::chrono::microseconds delay{};  ///< Between the headers and the first event.
  std::chrono::microseconds pace{};   ///< From each event with content to the next.
  bool escape_unicode = false;
  bool stamp_time = false;  ///< Replace each `time_mark`.

  /// Ascending offsets in the text at which a response ends with `CONTINUATION`. The script is
  /// asked again for each leg and gives the same answer, and the simulator sends what is left.
  /// An offset that repeats makes a leg with no text. Points count from the start of their leg.
  std::vector<std::size_t> legs{};
  std::vector<std::size_t> checkpoints{};  ///< Offsets at which a token comes with no finish.

  std::optional<point> hold{};  ///< Wait here for `server::release`. Comes before a fault there.
  sim::fault fault{};
};

/// Decides each reply. It runs on the server's one thread, and only for requests that the
/// service would accept. If it throws, the client gets status 500.
using script = std::function<reply(const request&)>;

[[nodiscard]] script always(reply same);

/// Each reply once, in order, and from then on the last.
[[nodiscard]] script in_order(std::vector<reply> replies);

/// An answer of the kind that the request asks for: an instance of its schema, an enum's word,
/// JSON, XML, YAML or prose.
[[nodiscard]] answer improvise(const request& asked, std::uint64_t seed = 0);

/// A random mix of faults. Which request gets what depends on the seed and its number alone.
struct chaos {
  std::uint64_t seed = 0;
  double rate = 0.1;  ///< The share of requests that get a fault.
  /// Drawn evenly. A status is 429, 500 or 503, and a point is anywhere in the reply.
  std::vector<fault_kind> kinds = {fault_kind::status,          fault_kind::refuse,
                                   fault_kind::goaway_refuse,   fault_kind::slow_start,
                                   fault_kind::one_byte_frames, fault_kind::reset,
                                   fault_kind::goaway,          fault_kind::drop,
                                   fault_kind::stall,           fault_kind::cut,
                                   fault_kind::error_event,     fault_kind::bare_error};
  std::chrono::milliseconds duration{50};  ///< Of a stall or a slow start.
};

[[nodiscard]] script with_chaos(script healthy, chaos mix);

}  // namespace runnel::sim
