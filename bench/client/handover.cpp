// The pipeline alone: a producer stands for the I/O thread, and feeds a decoder for each stream.

#include <fmt/core.h>

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>

#include <runnel/pipeline/worker.hpp>
#include <runnel/reply/decoder.hpp>
#include <runnel/sim/envelope.hpp>

#include "gauges.hpp"
#include "readers.hpp"

namespace bench {
namespace {

using namespace std::chrono_literals;
using namespace runnel::pipeline;
using clock = std::chrono::steady_clock;

constexpr std::size_t streams = 100;
constexpr std::size_t events_in_read = 5;

class mutex_queue {
 public:
  struct producer {
    void push(batch next) const {
      std::unique_lock lock{into.mutex_};
      into.batches_.push_back(std::move(next));
      lock.unlock();
      into.arrived_.notify_one();
    }
    mutex_queue& into;
  };

  void wait_pop(batch& into) {
    std::unique_lock lock{mutex_};
    arrived_.wait(lock, [this] { return !batches_.empty(); });
    take(into);
  }

  bool try_pop(batch& into) {
    const std::lock_guard lock{mutex_};
    return take(into);
  }

  std::size_t approximate_size() {
    const std::lock_guard lock{mutex_};
    return batches_.size();
  }

 private:
  bool take(batch& into) {
    if (batches_.empty()) return false;
    into = std::move(batches_.front());
    batches_.pop_front();
    return true;
  }

  std::mutex mutex_;
  std::condition_variable arrived_;
  std::deque<batch> batches_;
};

struct no_worker {
  static std::unique_ptr<outlet> open_outlet() { return std::make_unique<direct_outlet>(); }
  static void stop() {}
};

struct decoding final : receiver {
  void on_bytes(std::string_view bytes) override {
    decoder.feed(bytes, runnel::ignore_events);
    spin_for(work);
    delivered->fetch_add(1, std::memory_order_relaxed);
  }

  runnel::decoder decoder{{.schema = records_schema()}};
  std::chrono::microseconds work{};
  std::atomic<std::size_t>* delivered = nullptr;
};

template <class Worker>
void measure(std::string_view name, bool paced, std::chrono::microseconds work) {
  const auto events = runnel::sim::write_events({.text = make_records(paced ? 100 : 1000)});
  std::atomic<std::size_t> delivered = 0;
  std::vector<decoding> decoders(streams);
  for (auto& each : decoders) {
    each.work = work;
    each.delivered = &delivered;
  }
  Worker worker;
  const auto way = worker.open_outlet();

  const auto started = clock::now();
  const double cpu_before = cpu_microseconds();
  const double own_before = cpu_microseconds(RUSAGE_THREAD);
  std::size_t sent = 0;
  for (const auto& event : events) {
    for (auto& each : decoders) {
      way->put(each, event);
      if (++sent % events_in_read != 0) continue;
      way->flush();
      if (paced) std::this_thread::sleep_for(200us);
      // As the streams' windows would.
      while (sent - delivered.load(std::memory_order_relaxed) > 100 * streams) {
        std::this_thread::sleep_for(200us);
      }
    }
  }
  const double own = cpu_microseconds(RUSAGE_THREAD) - own_before;
  worker.stop();
  const double cpu = cpu_microseconds() - cpu_before;
  const std::chrono::duration<double, std::micro> wall = clock::now() - started;

  for (auto& each : decoders) {
    require(each.decoder.finish(runnel::ignore_events).value().has_value(), "a reply was lost");
  }
  const auto count = static_cast<double>(sent);
  fmt::print("| {} | {} µs | {} | {:.2f} | {:.2f} | {} |\n", paced ? "paced" : "back to back",
             work.count(), name, cpu / count, own / count,
             paced ? "" : fmt::format("{:.2f}", wall.count() / count));
}

}  // namespace

void compare_handovers() {
  fmt::print(
      "\nThe hand-over alone: 100 streams, five events to a read; µs for each event\n\n"
      "| Events | Handler | Hand-over | CPU | Of that, on the I/O thread | Wall |\n"
      "|---|--:|---|--:|--:|--:|\n");
  for (const bool paced : {true, false}) {
    for (const auto work : {0us, 10us}) {
      measure<worker>("lock-free queue", paced, work);
      measure<basic_worker<mutex_queue>>("mutex queue", paced, work);
      measure<no_worker>("workers = 0", paced, work);
    }
  }
}

}  // namespace bench
