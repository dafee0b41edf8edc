// Measures the client against its peers over loopback, and prints Markdown tables. The simulator
// runs here and each client in a process of its own, so a client's CPU time is its own alone.
//
//   client_bench [paced|lone|burst|short|sdk|scale|handover]...

#include <fmt/core.h>

#include <cstdio>
#include <filesystem>
#include <set>
#include <sstream>
#include <thread>

#include <runnel/sim/server.hpp>
#include <support/live.hpp>
#include <support/programs.hpp>

#include "gauges.hpp"
#include "readers.hpp"

namespace bench {
namespace {

using namespace std::chrono_literals;
namespace sim = runnel::sim;

struct traffic {
  std::size_t streams;
  std::size_t requests;
  std::size_t records;  ///< In a reply; one to an event.
  std::chrono::microseconds pace;
};

struct figures {
  double cpu = 0;  ///< In microseconds for each event.
  double p99 = 0;
  double peak_kib = 0;
};

std::string output_of(const std::string& command) {
  std::FILE* pipe = popen(("exec " + command).c_str(), "r");
  require(pipe != nullptr, "cannot run " + command);
  std::string output;
  for (int each = 0; (each = std::fgetc(pipe)) != EOF;) output += static_cast<char>(each);
  require(pclose(pipe) == 0, command + " failed");
  return output;
}

/// A simulator with one kind of traffic, and the clients that can be run against it.
class arena {
 public:
  arena(std::string_view title, const traffic& load)
      : load_(load), server_(script_for(load), {.tls = true, .requests_kept = 0}) {
    fmt::print(
        "\n{}\n\n| Client | CPU, µs an event | Against the first row | p99, µs | Peak MiB |\n"
        "|---|--:|--:|--:|--:|\n",
        title);
  }

  /// From here on, clients go through nghttpx, since the SDK speaks HTTP/1.1. It gets that without
  /// TLS, and the others HTTP/2 with it.
  void add_gateway() {
    const auto front = [&](const support::reserved_port& port) {
      return "127.0.0.1," + port.number();
    };
    require(support::make_certificate(folder_), "cannot make a certificate");
    gateway_.emplace(
        folder_, fmt::format("nghttpx --conf=/dev/null --single-process --no-ocsp -k -f '{}' -f "
                             "'{};no-tls' -b '127.0.0.1,{};;tls;proto=h2' key cert",
                             front(secure_port_), front(plain_port_), server_.port()));
    require(support::eventually([&] { return plain_port_.answers(); }), "nghttpx did not start");
  }

  void h2load() {
    std::ofstream{folder_ / "body"} << R"({"contents":[{"role":"user","parts":[{"text":"go"}]}]})";
    const double before = cpu_microseconds(RUSAGE_CHILDREN);
    const double served_before = cpu_microseconds();
    const auto said = run(fmt::format(
        "h2load -n {} -c {} -m 100 -d '{}' -H 'content-type: application/json' -H 'x-goog-api-key: "
        "dummy' '{}/v1beta/models/gemini-3.5-flash-lite:streamGenerateContent?alt=sse'",
        load_.requests, (load_.streams + 99) / 100, (folder_ / "body").string(), server_.url()));
    require(said.find(fmt::format("{} 2xx", load_.requests)) != said.npos &&
                said.find(" 0 failed") != said.npos,
            said);
    print("h2load, which discards the body",
          {(cpu_microseconds(RUSAGE_CHILDREN) - before) / events()});
    print("the simulator, serving h2load", {(cpu_microseconds() - served_before) / events()});
  }

  /// Its CPU time includes start-up, as h2load's does.
  figures ours(const std::string& style, std::size_t workers = 1, std::size_t work = 0) {
    const double before = cpu_microseconds(RUSAGE_CHILDREN);
    auto measured =
        read(fmt::format("'{}' read {} {} '{}' {} {} {} {} {}",
                         std::filesystem::canonical("/proc/self/exe").string(), style,
                         gateway_ ? "https://" + secure_port_.host_port() : server_.url(),
                         gateway_ ? (folder_ / "cert").string() : server_.ca_file(), load_.requests,
                         load_.streams, workers, work, load_.pace.count() > 0));
    measured.cpu = (cpu_microseconds(RUSAGE_CHILDREN) - before) / events();
    print(style == "bare"
              ? "bare nghttp2 reader"
              : fmt::format("runnel, {}{}{}", style, workers == 0 ? ", workers = 0" : "",
                            work > 0 ? fmt::format(", {} µs handler", work) : ""),
          measured);
    return measured;
  }

  /// Its CPU time leaves out start-up and a warm-up.
  void sdk() {
    print("@google/genai + jsonriver",
          read(fmt::format("node '{}/sdk.js' http://{} {} {}", BENCH_SOURCE_DIR,
                           plain_port_.host_port(), load_.requests, load_.streams)));
  }

 private:
  // Streams start a millisecond apart, twenty to a round, so that about five events share a read.
  static sim::script script_for(const traffic& load) {
    return [load, text = make_records(load.records)](const sim::request& asked) {
      const bool paced = load.pace.count() > 0 && asked.prompt == "go";
      return sim::reply{.answer = {.text = text},
                        .piece_bytes = record_bytes,
                        .delay = paced ? 200ms + 1ms * static_cast<int>(asked.number % 20) : 0ms,
                        .pace = paced ? load.pace : 0us,
                        .stamp_time = true,
                        .hold = paced ? std::optional{sim::after_events(0)} : std::nullopt};
    };
  }

  /// Paced streams are held until all are open. Timed from their own arrival, they would wake a
  /// client more often the more it had spread its requests.
  [[nodiscard]] std::string run(const std::string& command) {
    bool started_together = true;
    std::jthread starter{[&] {
      if (load_.pace.count() == 0) return;
      const auto all_held = [this](const sim::counters& seen) {
        return seen.held == load_.streams;
      };
      started_together = server_.wait_until(all_held);
      server_.release();
    }};
    std::string output = output_of(command);
    starter.join();
    require(started_together, command + " did not open all its streams");
    return output;
  }

  [[nodiscard]] double events() const {
    return static_cast<double>(load_.requests * load_.records);
  }

  [[nodiscard]] figures read(const std::string& command) {
    std::size_t stamps = 0;
    figures measured;
    std::istringstream{run(command)} >> stamps >> measured.cpu >> measured.p99 >> measured.peak_kib;
    require(stamps == load_.requests * load_.records, command + " missed some records");
    measured.cpu /= events();
    return measured;
  }

  void print(const std::string& name, const figures& row) {
    if (first_cpu_ == 0) first_cpu_ = row.cpu;
    const auto shown = [](double value) { return value > 0 ? fmt::format("{:.0f}", value) : ""; };
    fmt::print("| {} | {:.2f} | {:.2f}x | {} | {} |\n", name, row.cpu, row.cpu / first_cpu_,
               shown(load_.pace.count() > 0 ? row.p99 : 0), shown(row.peak_kib / 1024));
    std::fflush(stdout);
  }

  traffic load_;
  sim::server server_;
  scratch_directory folder_;
  support::reserved_port secure_port_;
  support::reserved_port plain_port_;
  std::optional<support::program> gateway_;
  double first_cpu_ = 0;
};

constexpr traffic paced{.streams = 100, .requests = 100, .records = 250, .pace = 20ms};
constexpr traffic burst{.streams = 100, .requests = 500, .records = 680, .pace = {}};

void against_h2load(arena& run) {
  run.h2load();
  run.ours("callback", 0);
  run.ours("callback");
  run.ours("coroutine");
  run.ours("blocking");
}

void print_tables(const std::set<std::string>& chosen) {
  const auto wants = [&](const char* table) { return chosen.empty() || chosen.contains(table); };
  if (wants("paced")) {
    arena run{"100 streams over TLS, an event every 20 ms on each", paced};
    against_h2load(run);
    run.ours("bare");
    run.ours("callback", 0, 50);
    run.ours("callback", 1, 50);
  }
  if (wants("lone")) {
    arena run{"Lone events: one stream, an event every millisecond", {1, 1, 3000, 1ms}};
    against_h2load(run);
    run.ours("bare");
  }
  if (wants("burst")) {
    arena run{"100 streams, events back to back", burst};
    against_h2load(run);
  }
  if (wants("short")) {
    arena run{"100 streams of three-event replies, back to back", {100, 10'000, 3, {}}};
    against_h2load(run);
  }
  if (wants("sdk")) {
    for (const auto& [title, load] : {std::pair{"100 paced streams, through nghttpx", paced},
                                      std::pair{"Back to back, through nghttpx", burst}}) {
      arena run{title, load};
      run.add_gateway();
      run.ours("callback");
      if (load.requests == load.streams) run.ours("bare");
      run.sdk();
    }
  }
  if (wants("scale")) {
    const auto few = arena{"100 paced streams", paced}.ours("callback");
    const auto many =
        arena{"1,000 paced streams", {1000, 1000, paced.records, paced.pace}}.ours("callback");
    fmt::print("\nWith ten times the streams an event costs {:.2f}x as much.\n",
               many.cpu / few.cpu);
  }
  if (wants("handover")) compare_handovers();
}

}  // namespace
}  // namespace bench

int main(int count, char** words) try {
  const std::vector<std::string> given(words + 1, words + count);
  if (given.size() == 9 && given[0] == "read") {
    bench::read_replies({given[1], given[2], given[3], std::stoul(given[4]), std::stoul(given[5]),
                         std::stoul(given[6]), std::chrono::microseconds{std::stoi(given[7])},
                         given[8] == "true"});
  } else {
    bench::print_tables({given.begin(), given.end()});
  }
} catch (const std::exception& failure) {
  fmt::print(stderr, "{}\n", failure.what());
  return 1;
}
