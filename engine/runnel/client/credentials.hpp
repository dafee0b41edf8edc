#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include <runnel/base/expected.hpp>
#include <runnel/client/masker.hpp>
#include <runnel/client/settings.hpp>
#include <runnel/http2/clock.hpp>
#include <runnel/http2/message.hpp>

namespace runnel::detail {

/// The headers of a request, and the secrets in them.
struct credentials {
  explicit credentials(std::vector<http2::header> all);

  std::vector<http2::header> headers;
  detail::secrets secrets;
};

/// Keeps a client's credentials fresh. Threads may share it.
class keyring {
 public:
  using grant = expected<std::shared_ptr<const credentials>>;
  using listener = std::function<void(const grant&)>;

  keyring(std::vector<http2::header> headers, token_provider provider);
  keyring(const keyring&) = delete;
  keyring& operator=(const keyring&) = delete;
  ~keyring() { stop(); }

  /// Null if a token must be fetched first. One that is about to expire is still given, while
  /// the next is fetched.
  [[nodiscard]] std::shared_ptr<const credentials> current();

  /// Calls `on_done` on the provider's thread. Those who ask together share one fetch. Drop
  /// what it returns to stop waiting.
  [[nodiscard]] std::shared_ptr<void> fetch(listener on_done);

  /// The server did not take these.
  void discard(const credentials& refused);

  /// Waits for a fetch that is under way. No other follows.
  void stop();

 private:
  void serve(const std::stop_token& stopping);
  [[nodiscard]] expected<bearer_token> ask_provider() const;

  std::vector<http2::header> headers_;
  token_provider provider_;

  std::mutex mutex_;
  std::condition_variable_any wanted_changed_;
  std::shared_ptr<const credentials> current_;
  http2::clock::time_point renew_at_ = http2::clock::time_point::max();
  http2::clock::time_point expires_at_ = http2::clock::time_point::max();
  std::deque<std::weak_ptr<listener>> waiting_;
  bool wanted_ = false;
  std::jthread thread_;
};

}  // namespace runnel::detail
