#include <runnel/sim/detail/session.hpp>

#include <nghttp2/nghttp2.h>
#include <algorithm>
#include <array>
#include <cstring>
#include <new>

namespace runnel::sim::detail {
namespace {

constexpr std::size_t output_batch_bytes = std::size_t{64} << 10;
constexpr std::size_t max_request_bytes = std::size_t{512} << 20;
constexpr std::int32_t stream_window = 1 << 20;
constexpr std::int32_t connection_window = 16 << 20;

std::string_view as_text(const std::uint8_t* bytes, std::size_t size) {
  return {reinterpret_cast<const char*>(bytes), size};
}

std::uint8_t* as_bytes(const std::string& text) {
  return reinterpret_cast<std::uint8_t*>(const_cast<char*>(text.data()));
}

}  // namespace

struct session::stream {
  std::int32_t id = 0;
  std::unique_ptr<request> incoming = std::make_unique<request>();
  std::optional<service::response> response{};

  std::string body{};  ///< Written, and from `body_sent` on not yet framed.
  std::size_t body_sent = 0;
  cue pending{};  ///< Takes effect once `body` is framed, so that a fault keeps its place.

  clock::time_point due{};
  std::optional<alarms::iterator> alarm{};
  bool headers_sent = false;
  bool waiting = false;
  bool held = false;
  bool released = false;
};

/// nghttp2 lets callbacks submit frames, but not send or receive.
struct session::callbacks {
  static session& self(void* user) { return *static_cast<session*>(user); }

  static stream* find(void* user, std::int32_t id) {
    const auto found = self(user).streams_.find(id);
    return found == self(user).streams_.end() ? nullptr : found->second.get();
  }

  static int begin_headers(nghttp2_session*, const nghttp2_frame* frame, void* user) {
    if (frame->headers.cat != NGHTTP2_HCAT_REQUEST) return 0;
    const auto id = frame->hd.stream_id;
    self(user).streams_.emplace(id, std::make_unique<stream>(stream{.id = id}));
    self(user).service_.note([](counters& seen) {
      seen.peak_streams = std::max(seen.peak_streams, ++seen.open_streams);
    });
    return 0;
  }

  static int header(nghttp2_session*, const nghttp2_frame* frame, const std::uint8_t* name,
                    std::size_t name_size, const std::uint8_t* value, std::size_t value_size,
                    std::uint8_t /*flags*/, void* user) {
    if (stream* asking = find(user, frame->hd.stream_id); asking && asking->incoming) {
      asking->incoming->headers.emplace_back(as_text(name, name_size), as_text(value, value_size));
    }
    return 0;
  }

  static int data(nghttp2_session* raw, std::uint8_t /*flags*/, std::int32_t id,
                  const std::uint8_t* bytes, std::size_t size, void* user) {
    stream* asking = find(user, id);
    if (asking == nullptr || !asking->incoming) return 0;
    asking->incoming->body += as_text(bytes, size);
    if (asking->incoming->body.size() > max_request_bytes) {
      asking->incoming.reset();
      nghttp2_submit_rst_stream(raw, NGHTTP2_FLAG_NONE, id, NGHTTP2_ENHANCE_YOUR_CALM);
    }
    return 0;
  }

  static int frame_received(nghttp2_session*, const nghttp2_frame* frame, void* user) {
    service& shared = self(user).service_;
    stream* about = find(user, frame->hd.stream_id);
    switch (frame->hd.type) {
      case NGHTTP2_HEADERS:
      case NGHTTP2_DATA:
        if (about && about->incoming && (frame->hd.flags & NGHTTP2_FLAG_END_STREAM) != 0) {
          self(user).start(*about);
        }
        break;
      case NGHTTP2_RST_STREAM:
        if (about && about->response) {
          shared.note_reset({about->response->number, frame->rst_stream.error_code,
                             about->response->playback.text_written()});
        }
        shared.note([](counters& seen) { ++seen.resets; });
        break;
      case NGHTTP2_PING:
        if ((frame->hd.flags & NGHTTP2_FLAG_ACK) == 0) {
          shared.note([](counters& seen) { ++seen.pings; });
        }
        break;
      default: break;
    }
    return 0;
  }

  static int stream_closed(nghttp2_session*, std::int32_t id, std::uint32_t /*code*/, void* user) {
    if (stream* closed = find(user, id)) self(user).forget(*closed);
    return 0;
  }

  static ssize_t read(nghttp2_session*, std::int32_t /*id*/, std::uint8_t* buffer, std::size_t size,
                      std::uint32_t* flags, nghttp2_data_source* source, void* user) {
    bool is_last = false;
    const auto count =
        self(user).read_body(*static_cast<stream*>(source->ptr), buffer, size, is_last);
    if (is_last) *flags |= NGHTTP2_DATA_FLAG_EOF;
    return count;
  }
};

session::session(service& shared, std::size_t connection_number, std::uint32_t max_streams)
    : service_(shared), number_(connection_number) {
  nghttp2_session_callbacks* table = nullptr;
  nghttp2_option* option = nullptr;
  if (nghttp2_session_callbacks_new(&table) == 0 && nghttp2_option_new(&option) == 0) {
    nghttp2_session_callbacks_set_on_begin_headers_callback(table, callbacks::begin_headers);
    nghttp2_session_callbacks_set_on_header_callback(table, callbacks::header);
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(table, callbacks::data);
    nghttp2_session_callbacks_set_on_frame_recv_callback(table, callbacks::frame_received);
    nghttp2_session_callbacks_set_on_stream_close_callback(table, callbacks::stream_closed);
    nghttp2_option_set_no_closed_streams(option, 1);
    // The guard against floods of RST_STREAM would hang up on a test that cancels in bulk.
    nghttp2_option_set_stream_reset_rate_limit(option, UINT32_MAX, UINT32_MAX);
    nghttp2_session_server_new2(&session_, table, this, option);
  }
  nghttp2_option_del(option);
  nghttp2_session_callbacks_del(table);
  if (session_ == nullptr) throw std::bad_alloc{};

  set_max_streams(max_streams);
  nghttp2_session_set_local_window_size(session_, NGHTTP2_FLAG_NONE, 0, connection_window);
}

session::~session() {
  nghttp2_session_del(session_);
  while (!streams_.empty()) forget(*streams_.begin()->second);
}

void session::receive(std::string_view bytes) {
  if (condition_ != condition::open) return;
  const auto* data = reinterpret_cast<const std::uint8_t*>(bytes.data());
  if (nghttp2_session_mem_recv(session_, data, bytes.size()) < 0) end_as(condition::dropped);
}

void session::produce(std::string& out) {
  if (!alarms_.empty()) {
    for (const auto now = clock::now(); !alarms_.empty() && alarms_.begin()->first <= now;) {
      stream& woken = *alarms_.extract(alarms_.begin()).mapped();
      woken.alarm.reset();
      resume(woken);
    }
  }
  while (condition_ == condition::open && out.size() < output_batch_bytes) {
    const std::uint8_t* frame = nullptr;
    const auto size = nghttp2_session_mem_send(session_, &frame);
    if (size < 0) end_as(condition::dropped);
    if (size <= 0) break;
    out += as_text(frame, static_cast<std::size_t>(size));
  }
  if (nghttp2_session_want_read(session_) == 0 && nghttp2_session_want_write(session_) == 0) {
    end_as(condition::finished);
  }
  if (unnoted_bytes_ == 0) return;
  service_.note([this](counters& seen) {
    seen.events += std::exchange(unnoted_events_, 0);
    seen.body_bytes += std::exchange(unnoted_bytes_, 0);
  });
}

std::optional<session::clock::time_point> session::next_alarm() const {
  if (alarms_.empty() || condition_ != condition::open) return std::nullopt;
  return alarms_.begin()->first;
}

void session::release(std::optional<std::size_t> request_number) {
  for (const auto& [id, playing] : streams_) {
    if (!playing->response || (request_number && *request_number != playing->response->number))
      continue;
    playing->released = true;
    if (std::exchange(playing->held, false)) {
      service_.note([](counters& seen) { --seen.held; });
      playing->due = clock::now();
      resume(*playing);
    }
  }
}

void session::send_goaway() {
  if (std::exchange(going_away_, true)) return;
  nghttp2_submit_goaway(session_, NGHTTP2_FLAG_NONE, highest_answered_, NGHTTP2_NO_ERROR, nullptr,
                        0);
}

void session::set_max_streams(std::uint32_t limit) {
  const std::array<nghttp2_settings_entry, 2> settings{
      {{NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, limit},
       {NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, stream_window}}};
  nghttp2_submit_settings(session_, NGHTTP2_FLAG_NONE, settings.data(), settings.size());
}

void session::end_as(condition next) {
  if (condition_ == condition::open || next == condition::dropped) condition_ = next;
}

void session::start(stream& asked) {
  const auto received = std::move(asked.incoming);
  // What GOAWAY names as unprocessed must not reach the script.
  if (condition_ != condition::open || (going_away_ && asked.id > highest_answered_)) return;

  received->connection = number_;
  received->path = received->header(":path");
  asked.response = service_.respond(std::move(*received));
  asked.due = clock::now();
  if (!asked.response->playback.is_unprocessed()) {
    highest_answered_ = std::max(highest_answered_, asked.id);
  }
  resume(asked);
}

void session::resume(stream& waiting) {
  waiting.waiting = false;
  if (waiting.headers_sent) {
    nghttp2_session_resume_data(session_, waiting.id);
    return;
  }
  while (!waiting.headers_sent && obey(waiting, waiting.response->playback.next(waiting.body))) {
  }
}

/// Returns whether the response goes on at once.
bool session::obey(stream& playing, cue next) {
  switch (next.what) {
    case cue::kind::wrote:
    case cue::kind::end: return true;
    case cue::kind::send_headers: send_headers(playing); return true;
    case cue::kind::goaway: send_goaway(); return true;
    case cue::kind::hold:
      if (playing.released) return true;
      playing.held = true;
      service_.note([](counters& seen) { ++seen.held; });
      break;
    case cue::kind::stall: playing.due = clock::now(); [[fallthrough]];
    case cue::kind::pace:
      playing.due += next.duration;
      playing.alarm = alarms_.emplace(playing.due, &playing);
      break;
    case cue::kind::hang: break;
    case cue::kind::goaway_refuse:
      send_goaway();
      if (playing.id > highest_answered_) break;
      [[fallthrough]];  // A later stream was answered, so GOAWAY cannot name this one.
    case cue::kind::refuse: reset(playing, NGHTTP2_REFUSED_STREAM); break;
    case cue::kind::reset: reset(playing, NGHTTP2_INTERNAL_ERROR); break;
    case cue::kind::drop: end_as(condition::dropped); break;
    case cue::kind::freeze: end_as(condition::frozen); break;
  }
  playing.waiting = true;
  return false;
}

void session::send_headers(stream& playing) {
  std::vector<nghttp2_nv> fields;
  for (const auto& [name, value] : playing.response->playback.headers()) {
    fields.push_back(
        {as_bytes(name), as_bytes(value), name.size(), value.size(), NGHTTP2_NV_FLAG_NONE});
  }
  const nghttp2_data_provider body{.source = {.ptr = &playing}, .read_callback = callbacks::read};
  nghttp2_submit_response(session_, playing.id, fields.data(), fields.size(), &body);
  playing.headers_sent = true;
}

void session::reset(const stream& playing, std::uint32_t error_code) {
  nghttp2_submit_rst_stream(session_, NGHTTP2_FLAG_NONE, playing.id, error_code);
}

/// Events are written only as the window asks for them, so a slow reader costs no memory.
std::ptrdiff_t session::read_body(stream& playing, std::uint8_t* buffer, std::size_t size,
                                  bool& is_last) {
  playback& source = playing.response->playback;
  if (source.in_one_byte_frames()) size = 1;

  std::size_t count = 0;
  while (!playing.waiting && condition_ == condition::open) {
    const auto taken =
        playing.body.copy(reinterpret_cast<char*>(buffer) + count, size - count, playing.body_sent);
    count += taken;
    playing.body_sent += taken;
    if (playing.body_sent < playing.body.size()) break;

    playing.body.clear();
    playing.body_sent = 0;
    const cue::kind what = playing.pending.what;
    if (what == cue::kind::wrote) {
      playing.pending = source.next(playing.body);
      if (!playing.body.empty()) ++unnoted_events_;
    } else if (what == cue::kind::end) {
      is_last = true;
      service_.note([](counters& seen) { ++seen.finished; });
      break;
    } else if (count > 0) {
      break;  // A frame that is submitted now would overtake these bytes.
    } else {
      obey(playing, std::exchange(playing.pending, {}));
    }
  }
  unnoted_bytes_ += count;
  if (count == 0 && !is_last) return NGHTTP2_ERR_DEFERRED;
  return static_cast<std::ptrdiff_t>(count);
}

void session::forget(stream& closed) {
  if (closed.alarm) alarms_.erase(*closed.alarm);
  service_.note([&](counters& seen) {
    --seen.open_streams;
    if (closed.held) --seen.held;
  });
  streams_.erase(std::int32_t{closed.id});
}

}  // namespace runnel::sim::detail
