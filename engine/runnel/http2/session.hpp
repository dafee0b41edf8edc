#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>

#include <runnel/http2/message.hpp>

struct nghttp2_session;

namespace runnel::http2 {

using stream_id = std::int32_t;

/// The client's side of one HTTP/2 connection: bytes in, bytes out. Owns no socket or clock.
///
/// The connection's window goes back on receipt, and a stream's only through `credit`. Listeners
/// are called by `receive`, `produce` and `abandon`, and must not call those three.
class session {
 public:
  explicit session(std::size_t stream_window);
  session(const session&) = delete;
  session& operator=(const session&) = delete;

  /// Only while `room()` is above 0. The listener must last until its last call, or `cancel`.
  [[nodiscard]] stream_id submit(const request& outgoing, response_listener& listener);

  /// Resets the stream. Its listener is not called again.
  void cancel(stream_id id);

  /// The server hears of it once the credit adds up to half the stream's window.
  void credit(stream_id id, std::size_t bytes);

  void ping();
  void say_goodbye();

  void receive(std::string_view bytes);

  /// Appends what there is to send, until `out` holds `enough` bytes.
  void produce(std::string& out, std::size_t enough);

  /// The transport is gone: tells every listener.
  void abandon(std::string_view why);

  /// Whether the server's SETTINGS are in.
  [[nodiscard]] bool is_established() const { return established_; }
  [[nodiscard]] bool accepts_streams() const;
  /// Whether there is nothing more to read or write. `farewell` then says why.
  [[nodiscard]] bool is_over() const;
  [[nodiscard]] const std::string& farewell() const { return farewell_; }

  [[nodiscard]] std::size_t stream_limit() const;
  [[nodiscard]] std::size_t open_streams() const { return streams_.size(); }
  [[nodiscard]] std::size_t room() const;

 private:
  struct callbacks;
  struct deleter {
    void operator()(nghttp2_session* handle) const;
  };

  struct stream_state {
    response_listener* listener = nullptr;  ///< Null after its last call.
    bool sent = false;
    bool answered = false;
    std::shared_ptr<const std::string> body{};
    std::size_t uploaded = 0;
    response_head head{};
  };

  [[nodiscard]] stream_state* listening(stream_id id);
  void fail(std::ptrdiff_t code);

  std::unordered_map<stream_id, stream_state> streams_;
  std::unique_ptr<nghttp2_session, deleter> handle_;
  std::string farewell_;
  bool established_ = false;
  bool failed_ = false;
};

}  // namespace runnel::http2
