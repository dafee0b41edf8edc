#include <cli/streaming.hpp>

#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include <cli/flag_names.hpp>

namespace runnel::cli {
namespace {

using job = std::function<void()>;

class mailbox {
 public:
  void post(job next) {
    const std::scoped_lock lock{mutex_};
    jobs_.push_back(std::move(next));
    posted_.notify_one();
  }

  /// Empty if nothing came in time.
  std::vector<job> collect(std::chrono::milliseconds limit) {
    std::unique_lock lock{mutex_};
    posted_.wait_for(lock, limit, [this] { return !jobs_.empty(); });
    return std::exchange(jobs_, {});
  }

 private:
  std::mutex mutex_;
  std::condition_variable posted_;
  std::vector<job> jobs_;
};

}  // namespace

result stream_to(output& shown, client& through, request asked, call_options options) {
  const muted_keys muted;
  const auto inbox = std::make_shared<mailbox>();
  options.post = [inbox](job next) { inbox->post(std::move(next)); };

  std::optional<result> reply;
  const call_handle call = through.start(
      std::move(asked), [on_event = shown.handler()](const event& next) { return on_event(next); },
      [&](result ended) { reply = std::move(ended); }, std::move(options));

  while (!reply) {
    if (interrupted()) call.cancel();
    shown.flush();
    for (const job& next : inbox->collect(std::chrono::milliseconds{100})) next();
  }
  reply->message = message_with_flags(*reply);
  return std::move(*reply);
}

}  // namespace runnel::cli
