#include <runnel/http2/session.hpp>

#include <fmt/core.h>
#include <nghttp2/nghttp2.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <new>
#include <utility>
#include <vector>

namespace runnel::http2 {
namespace {

// Streams' own windows bound the memory, so the connection's need never hold the server back.
constexpr std::int32_t connection_window = 1 << 30;

// A server may set no limit, but one lost connection should not take every reply with it.
constexpr std::size_t most_streams = 1000;

constexpr std::size_t max_header_bytes = std::size_t{64} << 10;

std::string_view as_text(const std::uint8_t* bytes, std::size_t size) {
  return {reinterpret_cast<const char*>(bytes), size};
}

nghttp2_nv field(std::string_view name, std::string_view value, bool secret = false) {
  const auto bytes = [](std::string_view text) {
    return reinterpret_cast<std::uint8_t*>(const_cast<char*>(text.data()));
  };
  return {bytes(name), bytes(value), name.size(), value.size(),
          static_cast<std::uint8_t>(secret ? NGHTTP2_NV_FLAG_NO_INDEX : NGHTTP2_NV_FLAG_NONE)};
}

/// For calls that, as they are used here, can fail only for want of memory.
int allocated(int code) {
  if (code < 0) throw std::bad_alloc{};
  return code;
}

}  // namespace

struct session::callbacks {
  static session& self(void* user) { return *static_cast<session*>(user); }

  static int on_header(nghttp2_session*, const nghttp2_frame* frame, const std::uint8_t* name,
                       std::size_t name_size, const std::uint8_t* value, std::size_t value_size,
                       std::uint8_t, void* user) {
    auto* stream = self(user).listening(frame->hd.stream_id);
    if (stream == nullptr || stream->answered) return 0;
    const auto text = as_text(value, value_size);
    if (as_text(name, name_size) == ":status") {
      std::from_chars(text.data(), text.data() + text.size(), stream->head.status);
    } else if (as_text(name, name_size) == "retry-after") {
      stream->head.retry_after = text;
    }
    return 0;
  }

  static int on_data(nghttp2_session* handle, std::uint8_t, stream_id id, const std::uint8_t* bytes,
                     std::size_t size, void*) {
    if (nghttp2_session_consume_connection(handle, size) != 0) return NGHTTP2_ERR_CALLBACK_FAILURE;
    // nghttp2 has just looked this stream up, so its table is in the cache and ours is not.
    const auto* stream =
        static_cast<stream_state*>(nghttp2_session_get_stream_user_data(handle, id));
    if (stream != nullptr && stream->listener != nullptr && stream->answered) {
      stream->listener->on_data(as_text(bytes, size));
    }
    return 0;
  }

  static int on_frame(nghttp2_session* handle, const nghttp2_frame* frame, void* user) {
    auto& owner = self(user);
    const auto type = frame->hd.type;
    if (type == NGHTTP2_SETTINGS) owner.established_ = true;
    if (type == NGHTTP2_GOAWAY) {
      owner.farewell_ = fmt::format("the server closed the connection (GOAWAY, {})",
                                    nghttp2_http2_strerror(frame->goaway.error_code));
    }

    const stream_id id = frame->hd.stream_id;
    if (type == NGHTTP2_HEADERS) {
      auto* stream = owner.listening(id);
      // A status below 200 is only an interim response.
      if (stream != nullptr && !stream->answered && stream->head.status >= 200) {
        stream->answered = true;
        stream->listener->on_head(stream->head);
      }
    }
    if ((type == NGHTTP2_HEADERS || type == NGHTTP2_DATA) &&
        (frame->hd.flags & NGHTTP2_FLAG_END_STREAM) != 0) {
      if (auto* stream = owner.listening(id); stream != nullptr && stream->answered) {
        auto* listener = std::exchange(stream->listener, nullptr);
        // The answer came before the whole request was sent, so the rest is of no use.
        if (nghttp2_session_get_stream_local_close(handle, id) == 0) {
          nghttp2_submit_rst_stream(handle, NGHTTP2_FLAG_NONE, id, NGHTTP2_CANCEL);
        }
        listener->on_end();
      }
    }
    return 0;
  }

  static int on_frame_sent(nghttp2_session*, const nghttp2_frame* frame, void* user) {
    if (frame->hd.type == NGHTTP2_HEADERS) {
      if (auto* stream = self(user).listening(frame->hd.stream_id)) stream->sent = true;
    } else if (frame->hd.type == NGHTTP2_GOAWAY && frame->goaway.error_code != NGHTTP2_NO_ERROR) {
      self(user).farewell_ = fmt::format("the server broke the rules of HTTP/2 ({})",
                                         nghttp2_http2_strerror(frame->goaway.error_code));
    }
    return 0;
  }

  // Its close would pass for a refusal, and the request would move from connection to connection.
  static int on_frame_unsent(nghttp2_session*, const nghttp2_frame* frame, int why, void* user) {
    if (frame->hd.type != NGHTTP2_HEADERS || why != NGHTTP2_ERR_FRAME_SIZE_ERROR) return 0;
    if (auto* stream = self(user).listening(frame->hd.stream_id)) {
      std::exchange(stream->listener, nullptr)
          ->on_mishap(
              {mishap::kind::unusable,
               fmt::format("its headers, with the path and any token, pass the limit of {} KiB",
                           max_header_bytes >> 10)});
    }
    return 0;
  }

  // nghttp2 also closes with REFUSED_STREAM those above a GOAWAY's last id, and those whose
  // HEADERS it could not send.
  static int on_close(nghttp2_session*, stream_id id, std::uint32_t code, void* user) {
    const auto node = self(user).streams_.extract(id);
    if (node.empty() || node.mapped().listener == nullptr) return 0;
    const bool unprocessed = code == NGHTTP2_REFUSED_STREAM && !node.mapped().answered;
    node.mapped().listener->on_mishap(
        {unprocessed ? mishap::kind::unprocessed : mishap::kind::broken,
         fmt::format("the stream was reset ({})", nghttp2_http2_strerror(code))});
    return 0;
  }

  static ssize_t read_body(nghttp2_session*, stream_id, std::uint8_t* out, std::size_t room,
                           std::uint32_t* flags, nghttp2_data_source* source, void*) {
    auto& stream = *static_cast<stream_state*>(source->ptr);
    const auto size = stream.body->copy(reinterpret_cast<char*>(out), room, stream.uploaded);
    stream.uploaded += size;
    if (stream.uploaded == stream.body->size()) *flags |= NGHTTP2_DATA_FLAG_EOF;
    return static_cast<ssize_t>(size);
  }
};

void session::deleter::operator()(nghttp2_session* handle) const { nghttp2_session_del(handle); }

session::session(std::size_t stream_window) {
  nghttp2_session_callbacks* table = nullptr;
  allocated(nghttp2_session_callbacks_new(&table));
  const std::unique_ptr<nghttp2_session_callbacks, void (*)(nghttp2_session_callbacks*)> own_table{
      table, nghttp2_session_callbacks_del};
  nghttp2_session_callbacks_set_on_header_callback(table, callbacks::on_header);
  nghttp2_session_callbacks_set_on_data_chunk_recv_callback(table, callbacks::on_data);
  nghttp2_session_callbacks_set_on_frame_recv_callback(table, callbacks::on_frame);
  nghttp2_session_callbacks_set_on_frame_send_callback(table, callbacks::on_frame_sent);
  nghttp2_session_callbacks_set_on_frame_not_send_callback(table, callbacks::on_frame_unsent);
  nghttp2_session_callbacks_set_on_stream_close_callback(table, callbacks::on_close);

  nghttp2_option* options = nullptr;
  allocated(nghttp2_option_new(&options));
  const std::unique_ptr<nghttp2_option, void (*)(nghttp2_option*)> own_options{options,
                                                                               nghttp2_option_del};
  nghttp2_option_set_no_auto_window_update(options, 1);
  nghttp2_option_set_max_send_header_block_length(options, max_header_bytes);

  nghttp2_session* handle = nullptr;
  allocated(nghttp2_session_client_new2(&handle, table, this, options));
  handle_.reset(handle);

  const std::array<nghttp2_settings_entry, 2> settings{{
      {NGHTTP2_SETTINGS_ENABLE_PUSH, 0},
      {NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, static_cast<std::uint32_t>(stream_window)},
  }};
  allocated(nghttp2_submit_settings(handle, NGHTTP2_FLAG_NONE, settings.data(), settings.size()));
  allocated(nghttp2_session_set_local_window_size(handle, NGHTTP2_FLAG_NONE, 0, connection_window));
}

stream_id session::submit(const request& outgoing, response_listener& listener) {
  const auto length = std::to_string(outgoing.body->size());
  std::vector<nghttp2_nv> fields;
  fields.reserve(outgoing.headers->size() + 3);
  fields.push_back(field(":method", "POST"));
  fields.push_back(field(":path", outgoing.path));
  for (const auto& each : *outgoing.headers) {
    fields.push_back(field(each.name, each.value, each.secret));
  }
  fields.push_back(field("content-length", length));

  const auto id = static_cast<stream_id>(nghttp2_session_get_next_stream_id(handle_.get()));
  auto& stream = streams_[id] = {.listener = &listener, .body = outgoing.body};
  const nghttp2_data_provider body{{.ptr = &stream}, callbacks::read_body};
  return allocated(
      nghttp2_submit_request(handle_.get(), nullptr, fields.data(), fields.size(), &body, &stream));
}

void session::cancel(stream_id id) {
  auto* stream = listening(id);
  if (stream == nullptr) return;
  stream->listener = nullptr;
  if (!failed_) nghttp2_submit_rst_stream(handle_.get(), NGHTTP2_FLAG_NONE, id, NGHTTP2_CANCEL);
}

void session::credit(stream_id id, std::size_t bytes) {
  if (!failed_) allocated(nghttp2_session_consume_stream(handle_.get(), id, bytes));
}

void session::ping() {
  if (!failed_) allocated(nghttp2_submit_ping(handle_.get(), NGHTTP2_FLAG_NONE, nullptr));
}

void session::say_goodbye() {
  if (!failed_) nghttp2_session_terminate_session(handle_.get(), NGHTTP2_NO_ERROR);
}

void session::receive(std::string_view bytes) {
  if (failed_) return;
  const auto read = nghttp2_session_mem_recv(
      handle_.get(), reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
  if (read < 0) fail(read);
}

void session::produce(std::string& out, std::size_t enough) {
  while (!failed_ && out.size() < enough) {
    const std::uint8_t* bytes = nullptr;
    const auto size = nghttp2_session_mem_send(handle_.get(), &bytes);
    if (size < 0) fail(size);
    if (size <= 0) return;
    out += as_text(bytes, static_cast<std::size_t>(size));
  }
}

void session::abandon(std::string_view why) {
  failed_ = true;
  // One at a time, since a listener may cancel the others.
  while (!streams_.empty()) {
    const auto node = streams_.extract(streams_.begin());
    if (const auto& stream = node.mapped(); stream.listener != nullptr) {
      stream.listener->on_mishap(
          {stream.sent ? mishap::kind::broken : mishap::kind::unprocessed, std::string{why}});
    }
  }
}

bool session::accepts_streams() const {
  return established_ && !failed_ && nghttp2_session_check_request_allowed(handle_.get()) != 0;
}

bool session::is_over() const {
  return failed_ || (nghttp2_session_want_read(handle_.get()) == 0 &&
                     nghttp2_session_want_write(handle_.get()) == 0);
}

std::size_t session::stream_limit() const {
  return std::min<std::size_t>(
      most_streams,
      nghttp2_session_get_remote_settings(handle_.get(), NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS));
}

std::size_t session::room() const {
  return accepts_streams() ? stream_limit() - std::min(stream_limit(), streams_.size()) : 0;
}

session::stream_state* session::listening(stream_id id) {
  const auto found = streams_.find(id);
  return found != streams_.end() && found->second.listener != nullptr ? &found->second : nullptr;
}

// After a fatal error nghttp2 allows nothing but deleting the session.
void session::fail(std::ptrdiff_t code) {
  failed_ = true;
  farewell_ = fmt::format("HTTP/2 failed: {}", nghttp2_strerror(static_cast<int>(code)));
}

}  // namespace runnel::http2
