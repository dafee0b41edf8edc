#include <runnel/http2/resolver.hpp>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <exception>
#include <list>
#include <mutex>
#include <thread>
#include <utility>

namespace runnel::http2 {
namespace {

resolver::answer ask_system(const std::string& host) {
  using boost::asio::ip::tcp;
  boost::asio::io_context unused;
  boost::system::error_code failure;
  const auto found =
      tcp::resolver{unused}.resolve(host, "0", tcp::resolver::numeric_service, failure);
  if (failure || found.empty()) return fail(failure.message());
  std::vector<std::string> addresses;
  for (const auto& each : found) addresses.push_back(each.endpoint().address().to_string());
  return addresses;
}

}  // namespace

struct resolver::state {
  explicit state(lookup blocking) : look_up(std::move(blocking)) {}

  void serve(const std::string& host) {
    answer found;
    try {
      found = look_up(host);
    } catch (const std::exception& error) {
      found = fail(error.what());
    }
    const std::lock_guard lock{mutex};
    is_busy = false;
    for (auto& on_answer : waiting) {
      if (on_answer) std::exchange(on_answer, nullptr)(found);
    }
  }

  const lookup look_up;
  std::mutex mutex;
  std::list<std::function<void(const answer&)>> waiting;  ///< One for each ticket; null once told.
  bool is_busy = false;
};

resolver::resolver() : resolver(ask_system) {}

resolver::resolver(lookup blocking) : state_(std::make_shared<state>(std::move(blocking))) {}

resolver::ticket resolver::ask(const std::string& host,
                               std::function<void(const answer&)> on_answer) const {
  std::unique_lock lock{state_->mutex};
  if (!state_->is_busy) {
    std::thread{[shared = state_, host] { shared->serve(host); }}.detach();
    state_->is_busy = true;
  }
  const auto place = state_->waiting.insert(state_->waiting.end(), std::move(on_answer));
  lock.unlock();
  return {nullptr, [shared = state_, place](void*) {
            const std::lock_guard held{shared->mutex};
            shared->waiting.erase(place);
          }};
}

}  // namespace runnel::http2
