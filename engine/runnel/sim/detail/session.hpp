#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include <runnel/sim/detail/service.hpp>

struct nghttp2_session;

namespace runnel::sim::detail {

/// The server's side of one HTTP/2 connection: bytes in, bytes out, and a time to be woken.
class session {
 public:
  using clock = std::chrono::steady_clock;

  enum class condition : std::uint8_t {
    open,
    finished,  ///< Close politely once the output is written.
    dropped,   ///< Close without a word once the output is written.
    frozen,    ///< Stay open and silent.
  };

  session(service& shared, std::size_t connection_number, std::uint32_t max_streams);
  session(const session&) = delete;
  session& operator=(const session&) = delete;
  ~session();

  void receive(std::string_view bytes);

  /// Appends what can be sent now, up to about one socket buffer. Nothing unless `open`.
  void produce(std::string& out);

  [[nodiscard]] condition state() const { return condition_; }

  /// When `produce` will have more without any input.
  [[nodiscard]] std::optional<clock::time_point> next_alarm() const;

  /// Lifts the hold of one request, or of all.
  void release(std::optional<std::size_t> request_number);
  void send_goaway();
  void set_max_streams(std::uint32_t limit);
  void end_as(condition next);

 private:
  struct stream;
  struct callbacks;
  using alarms = std::multimap<clock::time_point, stream*>;

  void start(stream& asked);
  void resume(stream& waiting);
  bool obey(stream& playing, cue next);
  void send_headers(stream& playing);
  void reset(const stream& playing, std::uint32_t error_code);
  std::ptrdiff_t read_body(stream& playing, std::uint8_t* buffer, std::size_t size, bool& is_last);
  void forget(stream& closed);

  service& service_;
  std::size_t number_;
  std::unordered_map<std::int32_t, std::unique_ptr<stream>> streams_;
  alarms alarms_;
  condition condition_ = condition::open;
  std::int32_t highest_answered_ = 0;
  bool going_away_ = false;
  std::size_t unnoted_events_ = 0;
  std::size_t unnoted_bytes_ = 0;
  nghttp2_session* session_ = nullptr;
};

}  // namespace runnel::sim::detail
