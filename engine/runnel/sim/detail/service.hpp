#pragma once

#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>

#include <runnel/sim/detail/playback.hpp>
#include <runnel/sim/server.hpp>

namespace runnel::sim::detail {

/// What all connections share: the script, and the record of what was seen. The server's thread
/// answers and notes; any thread reads.
class service {
 public:
  service(script replies, server_options options);

  [[nodiscard]] const server_options& options() const { return options_; }

  struct response {
    std::size_t number;
    detail::playback playback;
  };

  /// Reads a request that has come whole, records it and decides its response.
  [[nodiscard]] response respond(request received);

  /// `change` gets the counters.
  void note(auto change) {
    {
      const std::scoped_lock lock{mutex_};
      change(counters_);
    }
    changed_.notify_all();
  }

  void note_reset(const stream_reset& reset);

  [[nodiscard]] counters seen() const;
  [[nodiscard]] std::vector<request> requests() const;
  [[nodiscard]] std::vector<stream_reset> resets() const;
  [[nodiscard]] bool wait_until(const std::function<bool(const counters&)>& reached,
                                std::chrono::milliseconds limit) const;

 private:
  reply ask_script(const request& asked);

  script script_;
  server_options options_;
  std::size_t next_number_ = 0;

  mutable std::mutex mutex_;
  mutable std::condition_variable changed_;
  counters counters_;
  std::deque<request> requests_;
  std::deque<stream_reset> resets_;
};

}  // namespace runnel::sim::detail
