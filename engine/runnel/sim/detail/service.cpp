#include <runnel/sim/detail/service.hpp>

#include <runnel/sim/detail/intake.hpp>

namespace runnel::sim::detail {

service::service(script replies, server_options options)
    : script_(std::move(replies)), options_(std::move(options)) {}

service::response service::respond(request received) {
  received.number = next_number_++;
  const auto refusal = take_in(received, options_);
  response decided{received.number,
                   playback{received, refusal ? reply{.fault = *refusal} : ask_script(received)}};
  note([&](counters& seen) {
    ++seen.requests;
    if (refusal) ++seen.rejected;
    requests_.push_back(std::move(received));
    if (requests_.size() > options_.requests_kept) requests_.pop_front();
  });
  return decided;
}

reply service::ask_script(const request& asked) {
  const auto failure = [](const std::string& why) {
    return reply{.fault = {.kind = fault_kind::status,
                           .status = 500,
                           .message = "The simulator's script threw: " + why}};
  };
  try {
    return script_ ? script_(asked) : reply{.answer = improvise(asked)};
  } catch (const std::exception& error) {
    return failure(error.what());
  } catch (...) {
    return failure("an unknown exception");
  }
}

void service::note_reset(const stream_reset& reset) {
  const std::scoped_lock lock{mutex_};
  resets_.push_back(reset);
  if (resets_.size() > options_.requests_kept) resets_.pop_front();
}

counters service::seen() const {
  const std::scoped_lock lock{mutex_};
  return counters_;
}

std::vector<request> service::requests() const {
  const std::scoped_lock lock{mutex_};
  return {requests_.begin(), requests_.end()};
}

std::vector<stream_reset> service::resets() const {
  const std::scoped_lock lock{mutex_};
  return {resets_.begin(), resets_.end()};
}

bool service::wait_until(const std::function<bool(const counters&)>& reached,
                         std::chrono::milliseconds limit) const {
  std::unique_lock lock{mutex_};
  return changed_.wait_for(lock, limit, [&] { return reached(counters_); });
}

}  // namespace runnel::sim::detail
