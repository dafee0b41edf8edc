#pragma once

// A client and the simulator on loopback. Shared by tests and the soak program.

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <future>
#include <memory>
#include <mutex>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include <runnel/client/client.hpp>
#include <runnel/sim/server.hpp>

namespace support {

using namespace std::chrono_literals;

inline const std::string dummy_key = "dummy-key-0123456789";
inline const std::string review_text = R"({"decision":"approve","reason":"Within policy."})";
inline const runnel::sim::reply review_reply{.answer = {.text = review_text}, .piece_bytes = 8};
inline const runnel::request question{.prompt = "Review this."};

/// Retries come quickly, and no deadline is short enough for a busy machine to trip it.
inline runnel::settings settings_for(const runnel::sim::server& server) {
  return {.api_key = dummy_key,
          .base_url = server.url(),
          .ca_file = server.ca_file(),
          .deadlines = {.connect = 1min},
          .retry = {.first_backoff = 2ms, .max_backoff = 20ms}};
}

inline runnel::sim::reply with_fault(runnel::sim::fault fault,
                                     runnel::sim::reply reply = review_reply) {
  reply.fault = std::move(fault);
  return reply;
}

inline runnel::sim::reply held_at(runnel::sim::point where,
                                  runnel::sim::reply reply = review_reply) {
  reply.hold = where;
  return reply;
}

/// `[first,first+1,...]`, in which an event that is lost, doubled or out of order shows.
inline std::string counting(std::int64_t first, std::int64_t count) {
  std::string text = "[";
  for (auto each = first; each < first + count; ++each) (text += std::to_string(each)) += ',';
  text.back() = ']';
  return text;
}

struct pending {
  runnel::call_handle handle;
  std::future<runnel::result> result;
};

inline pending launch(runnel::client& client, runnel::request asked = question,
                      runnel::event_callback on_event = runnel::ignore_events,
                      runnel::call_options options = {}) {
  const auto promise = std::make_shared<std::promise<runnel::result>>();
  auto result = promise->get_future();
  return {client.start(
              std::move(asked), std::move(on_event),
              [promise](runnel::result ended) { promise->set_value(std::move(ended)); },
              std::move(options)),
          std::move(result)};
}

/// Polls for up to a minute.
template <class Condition>
[[nodiscard]] bool eventually(Condition holds) {
  const auto limit = std::chrono::steady_clock::now() + 1min;
  while (!holds()) {
    if (std::chrono::steady_clock::now() > limit) return false;
    std::this_thread::sleep_for(1ms);
  }
  return true;
}

/// Answers a prompt that is a number with `counting` from there.
inline constexpr std::int64_t numbers_in_reply = 20;
inline runnel::sim::reply count_on(const runnel::sim::request& asked) {
  return {.answer = {.text = counting(std::stoll(asked.prompt), numbers_in_reply)},
          .piece_bytes = 24};
}

/// Keeps many requests in flight to a server that runs `count_on`, and audits every reply.
class audited_load {
 public:
  struct findings {
    std::size_t results = 0;
    std::size_t complete = 0;
    std::size_t wrong_values = 0;
    std::size_t wrong_events = 0;  ///< Replies with one lost, doubled, out of order or late.
    std::vector<std::chrono::nanoseconds> first_fields{};  ///< If they were asked for.
  };

  struct plan {
    std::size_t requests = 0;
    std::size_t at_once = 0;
    /// Mix both APIs and restarts, and cancel one in twenty: half from here, half in mid-reply.
    bool unruly = false;
    bool keep_times = false;
    std::uint32_t seed = 1;
  };

  static findings run(runnel::client& client, const plan& wanted) {
    audited_load load{wanted};
    std::minstd_rand random{wanted.seed};
    for (std::size_t sent = 0; sent < wanted.requests; ++sent) {
      load.wait_for_results(sent + 1 - std::min(sent + 1, wanted.at_once));
      load.send(client, static_cast<std::int64_t>(sent), wanted.unruly ? random() : 4);
    }
    load.wait_for_results(wanted.requests);
    return std::move(load.found_);
  }

 private:
  struct audit {
    std::int64_t first = 0;
    std::int64_t seen = 0;
    bool in_order = true;
    bool over = false;
    std::stop_source stop{};
  };

  explicit audited_load(const plan& wanted) : keep_times_(wanted.keep_times) {}

  void send(runnel::client& client, std::int64_t first, std::uint64_t dice) {
    const auto state = std::make_shared<audit>(audit{first});
    const runnel::request asked{
        .prompt = std::to_string(first),
        .api = dice / 40 % 2 == 0 ? runnel::api::generate : runnel::api::interactions,
        .recovery = {.restarts = static_cast<int>(dice / 80 % 2), .after_interrupted = true}};
    const auto on_event = [this, state, cancels = dice % 40 == 0](const runnel::event& next) {
      if (state->over) note_late_event();
      if (next.kind() == runnel::event_kind::restart) state->seen = 0;
      if (next.kind() != runnel::event_kind::value) return;
      state->in_order &= next.number().digits() == std::to_string(state->first + state->seen++);
      if (cancels && state->seen == 3) state->stop.request_stop();
    };
    const auto handle = client.start(
        asked, on_event, [this, state](const runnel::result& ended) { judge(*state, ended); },
        {.stop = state->stop.get_token()});
    if (dice % 40 == 1) handle.cancel();
  }

  void note_late_event() {
    const std::lock_guard lock{mutex_};
    ++found_.wrong_events;
  }

  void judge(audit& state, const runnel::result& ended) {
    state.over = true;
    const bool complete = ended.outcome == runnel::outcome::complete;
    const std::lock_guard lock{mutex_};
    ++found_.results;
    found_.complete += complete;
    found_.wrong_values += complete && ended.value() != counting(state.first, numbers_in_reply);
    found_.wrong_events += !state.in_order || (complete && state.seen != numbers_in_reply);
    if (keep_times_ && complete) found_.first_fields.push_back(*ended.timings.first_field);
    changed_.notify_one();
  }

  void wait_for_results(std::size_t count) {
    std::unique_lock lock{mutex_};
    changed_.wait(lock, [&] { return found_.results >= count; });
  }

  bool keep_times_;
  std::mutex mutex_;
  std::condition_variable changed_;
  findings found_;
};

}  // namespace support
