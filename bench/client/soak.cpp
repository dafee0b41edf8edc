// The long forms of the client's tests. Each prints its figures, and fails if it misses its bound.
//
//   soak chaos|streams|slow-reader|hedging|upload

#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <filesystem>
#include <map>

#include <support/live.hpp>
#include <support/scratch.hpp>

#include "gauges.hpp"

namespace bench {
namespace {

using namespace runnel;
using namespace support;

/// The simulator in another process, so that this one's memory and descriptors are the client's.
/// Make it before any thread.
class remote_server {
 public:
  explicit remote_server(const sim::script& replies) : id_(fork()) {
    if (id_ == 0) serve(replies);
    require(eventually([&] { return std::filesystem::exists(folder_ / "url"); }), "no server");
  }
  remote_server(const remote_server&) = delete;
  remote_server& operator=(const remote_server&) = delete;
  ~remote_server() {
    kill(id_, SIGTERM);
    waitpid(id_, nullptr, 0);
  }

  [[nodiscard]] settings reached() const {
    return {
        .api_key = dummy_key, .base_url = contents_of(folder_ / "url"), .ca_file = folder_ / "ca"};
  }

 private:
  [[noreturn]] void serve(const sim::script& replies) const {
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    const sim::server server{replies, {.tls = true, .requests_kept = 0}};
    std::ofstream{folder_ / "ca"} << server.ca_pem();
    std::filesystem::remove(server.ca_file());
    std::ofstream{folder_ / "draft"} << server.url();
    std::filesystem::rename(folder_ / "draft", folder_ / "url");
    for (;;) pause();
  }

  scratch_directory folder_;
  pid_t id_;
};

void chaos() {
  const remote_server server{sim::with_chaos(count_on, {.seed = 1, .rate = 0.05})};
  auto chosen = server.reached();
  chosen.retry = {.first_backoff = 5ms};
  chosen.retry_burst = 100'000;
  chosen.deadlines.idle = 45ms;  // Shorter than a stall.
  chosen.workers = 2;
  client gemini{chosen};

  std::vector<double> resident;
  for (std::uint32_t round = 1; round <= 10; ++round) {
    const auto found = audited_load::run(
        gemini, {.requests = 10'000, .at_once = 100, .unruly = true, .seed = round});
    require(found.results == 10'000 && found.wrong_values + found.wrong_events == 0,
            "a wrong reply");
    resident.push_back(memory_kib("VmRSS:") / 1024);
    fmt::print("{:>6} requests: {:.1f} MiB, {} descriptors\n", round * 10'000, resident.back(),
               std::distance(std::filesystem::directory_iterator{"/proc/self/fd"}, {}));
  }
  const auto totals = gemini.counters();
  for (const auto each :
       {outcome::complete, outcome::interrupted, outcome::error, outcome::cancelled}) {
    fmt::print("{} {}, ", totals.ended_as(each), to_string(each));
  }
  fmt::print("{} resent, {} moved, {} connections\n", totals.resent, totals.moved,
             totals.connections_opened);
  require(resident.back() < resident[1] * 1.25, "memory grew");
}

void streams() {
  constexpr int count = 10'000;
  const remote_server server{
      sim::always(with_fault({sim::fault_kind::stall, sim::after_text(22), 15s}))};
  client gemini{server.reached()};
  require(gemini.warm_up().has_value(), "cannot connect");
  auto asked = question;
  asked.schema = schema::compile(R"({"type":"object","required":["decision","reason"]})").value();

  const double before = memory_kib("VmRSS:");
  std::atomic<int> begun = 0;
  std::atomic<int> complete = 0;
  for (int sent = 0; sent < count; ++sent) {
    gemini.start(
        asked, [&](const event& next) { begun += next.is_value_at("/decision"); },
        [&](const result& ended) { complete += ended.value() == review_text; });
  }
  require(eventually([&] { return begun == count; }) && complete == 0, "not all at once");
  gemini.shutdown(1min);
  const double each = (memory_kib("VmHWM:") - before) / count;
  fmt::print("{} of {} streams complete, on {} connections, at a peak of {:.1f} KiB each\n",
             complete.load(), count, gemini.counters().connections_opened, each);
  require(complete == count && each <= 32, "a stream failed, or took more than 32 KiB");
}

void slow_reader() {
  const auto text = counting(0, 1'000'000);
  const remote_server server{sim::in_order({{.answer = {.text = text}}, review_reply})};
  auto chosen = server.reached();
  chosen.deadlines.idle = 2s;
  client gemini{chosen};

  double growth = 0;
  durations others;
  const auto reply = gemini.generate(question, [&](const event& next) {
    if (next.kind() != event_kind::begin) return;
    const double before = memory_kib("VmRSS:");
    for (int round = 0; round < 100; ++round) {
      others.push_back(launch(gemini).result.get().timings.end.value());
      std::this_thread::sleep_for(100ms);
    }
    growth = memory_kib("VmRSS:") - before;
  });
  fmt::print(
      "while a reader of {} MB stopped for 10 s: {:.0f} KiB more, and {:.0f} µs at worst for "
      "another reply on its connection\n",
      text.size() / 1'000'000, growth, p99_microseconds(others));
  require(reply.value() == text && gemini.counters().connections_opened == 1, reply.message);
}

void hedging() {
  constexpr std::size_t count = 4000;
  const remote_server server{[random = std::minstd_rand{}](const sim::request& asked) mutable {
    auto reply = count_on(asked);
    reply.delay = random() % 20 == 0 ? 1000ms : 20ms + 1ms * static_cast<int>(random() % 40);
    return reply;
  }};
  const auto p99_with = [&](std::optional<std::chrono::milliseconds> delay) {
    auto chosen = server.reached();
    chosen.hedge_after = delay;
    client gemini{chosen};
    const auto found =
        audited_load::run(gemini, {.requests = count, .at_once = 50, .keep_times = true});
    const double p99 = p99_microseconds(found.first_fields) / 1000;
    const double extra = 100.0 * static_cast<double>(gemini.counters().hedged) / count;
    fmt::print("{}: p99 to the first field {:.0f} ms, {:.1f}% more requests\n",
               delay ? "hedged after 100 ms" : "not hedged", p99, extra);
    require(found.complete == count && found.wrong_events == 0 && extra <= 10,
            "hedging went wrong");
    return p99;
  };
  const double plain = p99_with({});
  require(plain >= 3 * p99_with(100ms), "hedging gained less than 3x");
}

void upload() {
  const remote_server server{sim::always(review_reply)};
  auto asked = question;
  asked.files.emplace_back(inline_file{"video/mp4", std::string(std::size_t{74'900'000}, 'v')});
  const auto reply = client{server.reached()}.generate(std::move(asked));
  require(reply.value() == review_text, reply.message);
  fmt::print("a body of 100 MB took {} ms, at a peak of {:.0f} MiB\n", *reply.timings.end / 1ms,
             memory_kib("VmHWM:") / 1024);
}

}  // namespace
}  // namespace bench

int main(int count, char** words) try {
  using namespace bench;
  const std::map<std::string, void (*)()> runs{{"chaos", chaos},
                                               {"streams", streams},
                                               {"slow-reader", slow_reader},
                                               {"hedging", hedging},
                                               {"upload", upload}};
  require(count == 2 && runs.contains(words[1]),
          "usage: soak chaos|streams|slow-reader|hedging|upload");
  runs.at(words[1])();
} catch (const std::exception& failure) {
  fmt::print(stderr, "{}\n", failure.what());
  return 1;
}
