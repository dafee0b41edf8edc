#include <sys/resource.h>
#include <unistd.h>
#include <cmath>
#include <condition_variable>
#include <map>
#include <mutex>
#include <stop_token>

#include <cli/asking.hpp>
#include <cli/flag_names.hpp>
#include <cli/subcommand.hpp>

namespace runnel::cli {
namespace {

using clock = std::chrono::steady_clock;
using seconds = std::chrono::duration<double>;
using milliseconds = std::chrono::duration<double, std::milli>;

rusage resources_used() {
  rusage used{};
  getrusage(RUSAGE_SELF, &used);
  return used;
}

seconds cpu_time() {
  const auto of = [](timeval time) {
    return std::chrono::seconds{time.tv_sec} + std::chrono::microseconds{time.tv_usec};
  };
  const rusage used = resources_used();
  return of(used.ru_utime) + of(used.ru_stime);
}

class latencies {
 public:
  void add(milliseconds sample) { samples_.push_back(sample.count()); }

  [[nodiscard]] std::string as_json() {
    if (samples_.empty()) return "null";
    return fmt::format(R"({{"p50":{:.3f},"p99":{:.3f},"p99.9":{:.3f},"max":{:.3f}}})", at(500),
                       at(990), at(999), at(1000));
  }

  [[nodiscard]] std::string as_text() {
    if (samples_.empty()) return "none";
    return fmt::format("p50 {:.2f} ms   p99 {:.2f} ms   p99.9 {:.2f} ms   max {:.2f} ms", at(500),
                       at(990), at(999), at(1000));
  }

 private:
  /// By nearest rank.
  double at(std::size_t per_mille) {
    const auto rank = (samples_.size() * per_mille + 999) / 1000;
    const auto sample = samples_.begin() + static_cast<std::ptrdiff_t>(rank - 1);
    std::ranges::nth_element(samples_, sample);
    return *sample;
  }

  std::vector<double> samples_;
};

struct tally {
  std::size_t finished = 0;
  std::map<outcome, std::size_t> outcomes;
  latencies first_field;
  latencies end;
  int status = 0;
  std::string first_failure;

  /// `late` is how long after it was due the request was started.
  void add(const result& reply, clock::duration late) {
    ++finished;
    ++outcomes[reply.outcome];
    if (reply.timings.first_field) first_field.add(late + *reply.timings.first_field);
    // Refusals are quick, and would make a failing server look fast.
    if (reply.timings.end && reply.outcome != outcome::error) end.add(late + *reply.timings.end);
    if (status == 0 && exit_status(reply) != 0) {
      status = exit_status(reply);
      first_failure = fmt::format("{}: {}", to_string(reply.outcome), message_with_flags(reply));
    }
  }
};

struct load {
  std::size_t requests = 100;
  std::size_t streams = 0;
  double rate = 0;  ///< Requests a second; 0 starts each as soon as a stream is free.
};

/// Starts the requests from the calling thread and counts their results on the client's.
class load_generator {
 public:
  load_generator(client& through, const load& plan) : client_(through), plan_(plan) {}

  tally run(const request& asked) {
    std::unique_lock lock{mutex_};
    while (tally_.finished < started_ || wants_more()) {
      if (interrupted()) {
        lock.unlock();
        stop_.request_stop();
        lock.lock();
      }
      const auto now = clock::now();
      show_progress(now);
      const bool has_room = wants_more() && started_ - tally_.finished < plan_.streams;
      const auto due = plan_.rate > 0 ? next_arrival() : now;
      if (has_room && due <= now) {
        ++started_;
        lock.unlock();
        start(asked, now - due);
        lock.lock();
      } else if (tally_.finished < started_ || wants_more()) {
        changed_.wait_until(lock, has_room ? std::min(due, next_progress_) : next_progress_);
      }
    }
    if (shows_progress_) write_error("\r\x1b[K");
    return std::move(tally_);
  }

 private:
  [[nodiscard]] bool wants_more() const { return started_ < plan_.requests && !interrupted(); }

  /// The schedule never slips, so a stall counts against every request that it delays.
  [[nodiscard]] clock::time_point next_arrival() const {
    const seconds offset{static_cast<double>(started_) / plan_.rate};
    return begin_ + std::chrono::duration_cast<clock::duration>(offset);
  }

  void start(const request& asked, clock::duration late) {
    client_.start(asked, ignore_events,
                  [this, late](const result& reply) {
                    const std::scoped_lock lock{mutex_};
                    tally_.add(reply, late);
                    changed_.notify_one();
                  },
                  {.stop = stop_.get_token()});
  }

  void show_progress(clock::time_point now) {
    if (now < next_progress_) return;
    next_progress_ = now + std::chrono::milliseconds{200};
    if (!shows_progress_) return;
    write_error(fmt::format("\r{}/{} done, {} in flight, {:.0f} s\x1b[K", tally_.finished,
                            plan_.requests, started_ - tally_.finished,
                            seconds{now - begin_}.count()));
  }

  client& client_;
  load plan_;
  std::stop_source stop_;
  bool shows_progress_ = is_terminal(STDERR_FILENO);
  clock::time_point begin_ = clock::now();
  clock::time_point next_progress_ = begin_;
  std::size_t started_ = 0;

  std::mutex mutex_;
  std::condition_variable changed_;
  tally tally_;
};

struct report {
  tally counted;
  counters totals;
  seconds elapsed;
  seconds cpu;

  [[nodiscard]] double per_second(std::uint64_t count) const {
    return static_cast<double>(count) / elapsed.count();
  }

  [[nodiscard]] double cpu_ns_per_event() const {
    return totals.events == 0 ? 0 : cpu.count() * 1e9 / static_cast<double>(totals.events);
  }

  [[nodiscard]] std::string outcomes(fmt::format_string<std::string_view, const std::size_t&> each,
                                     std::string_view between) const {
    std::string listed;
    for (const auto& [which, count] : counted.outcomes) {
      if (!listed.empty()) listed += between;
      listed += fmt::format(each, to_string(which), count);
    }
    return listed;
  }

  [[nodiscard]] std::string as_json() {
    return fmt::format(
        R"({{"requests":{},"outcomes":{{{}}},"seconds":{:.6f},"requests_per_second":{:.1f},)"
        R"("events":{},"events_per_second":{:.0f},"bytes":{},"bytes_per_second":{:.0f},)"
        R"("cpu_seconds":{:.6f},"cpu_ns_per_event":{:.1f},"peak_memory_kib":{},"first_field_ms":{},)"
        R"("end_ms":{},"resent":{},"hedged":{},"connections":{},"total_tokens":{}}})"
        "\n",
        counted.finished, outcomes(R"("{}":{})", ","), elapsed.count(),
        per_second(counted.finished), totals.events, per_second(totals.events), totals.body_bytes,
        per_second(totals.body_bytes), cpu.count(), cpu_ns_per_event(), resources_used().ru_maxrss,
        counted.first_field.as_json(), counted.end.as_json(), totals.resent, totals.hedged,
        totals.connections_opened, totals.usage.total_tokens);
  }

  [[nodiscard]] std::string as_text() {
    return fmt::format(
        "requests      {} in {:.2f} s: {}\n"
        "              resent {}, hedged {}, connections {}, tokens {}\n"
        "throughput    {:.1f} requests/s, {:.0f} events/s, {:.2f} MB/s\n"
        "client CPU    {:.2f} s, {:.0f} ns a delivered event; peak memory {} MiB\n"
        "first field   {}\n"
        "end           {}\n",
        counted.finished, elapsed.count(), outcomes("{} {}", ", "), totals.resent, totals.hedged,
        totals.connections_opened, totals.usage.total_tokens, per_second(counted.finished),
        per_second(totals.events), per_second(totals.body_bytes) / 1e6, cpu.count(),
        cpu_ns_per_event(), resources_used().ru_maxrss / 1024, counted.first_field.as_text(),
        counted.end.as_text());
  }
};

class bench final : public subcommand {
 public:
  void declare(options& takes) override {
    request_.declare(takes);
    takes.positive("-n,--requests", plan_.requests, "Requests in all (100)");
    takes.positive("-c,--streams", plan_.streams, "Requests at once (10; no limit with --rate)");
    takes.positive("--rate", plan_.rate, "Start N a second, and time each from when it was due");
    takes.flag("--json", as_json_, "Print one JSON object");
    connection_.declare(takes);
    request_.declare_details(takes);
    takes.example(
        "  runnel sim --port 8080 --pace 0.02 &\n"
        "  GEMINI_API_KEY=dummy runnel bench --base-url http://127.0.0.1:8080 -n 1000 -c 100 "
        "Hello");
  }

  int run() override {
    const request asked = request_.build();
    if (plan_.streams == 0) plan_.streams = plan_.rate > 0 ? plan_.requests : 10;
    settings chosen = connection_.build();
    chosen.pool.max_waiting = std::max(chosen.pool.max_waiting, plan_.streams);
    std::ignore = checked_request(asked, chosen.endpoint);
    client gemini = checked_client(std::move(chosen));
    std::ignore = gemini.warm_up();  // If it fails, so will the requests, and they say why.

    catch_interrupts();
    const auto begin = clock::now();
    const auto cpu_before = cpu_time();
    tally counted = load_generator{gemini, plan_}.run(asked);
    report measured{std::move(counted), gemini.counters(), clock::now() - begin,
                    cpu_time() - cpu_before};

    write_output(as_json_ ? measured.as_json() : measured.as_text());
    if (measured.counted.status != 0)
      complain("the first to fail was " + measured.counted.first_failure);
    return interrupted() ? interrupted_status : measured.counted.status;
  }

 private:
  request_options request_;
  connection_options connection_;
  load plan_;
  bool as_json_ = false;
};

}  // namespace

std::unique_ptr<subcommand> make_bench() { return std::make_unique<bench>(); }

}  // namespace runnel::cli
