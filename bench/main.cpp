// Runs the rows under Google Benchmark, in a random order of many short rounds so that a noisy
// neighbour slows both sides alike, and prints each row's median CPU time.

#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "client/gauges.hpp"
#include "table.hpp"
#include "workload.hpp"

namespace bench {
namespace {

struct row {
  std::string name;
  std::string unit;
  std::string baseline;
};

std::vector<row>& rows() {
  static std::vector<row> all;
  return all;
}

void time_side(const subject& side, benchmark::State& state) {
  bool is_right = side.run();  // Warms it up.
  const double before = cpu_microseconds(RUSAGE_CHILDREN);
  for (auto _ : state) is_right &= side.run();
  if (side.in_child_process) {
    state.counters["child ns"] = 1000 * (cpu_microseconds(RUSAGE_CHILDREN) - before) /
                                 static_cast<double>(state.iterations());
  }
  state.counters["units"] = static_cast<double>(side.units);
  state.counters["wrong"] = is_right ? 0 : 1;
}

void add_side(const std::string& name, recipe make) {
  auto made = std::make_shared<std::optional<subject>>();
  benchmark::RegisterBenchmark(name.c_str(),
                               [made, make = std::move(make)](benchmark::State& state) {
                                 if (!*made) *made = make();
                                 time_side(**made, state);
                               });
}

class table_reporter final : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& context) override {
    PrintBasicContext(&GetErrorStream(), context);
    GetErrorStream() << "RUNNEL_BENCH_SEED=" << run_seed() << '\n';
    return true;
  }

  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      if (run.run_type != Run::RT_Iteration) continue;
      const std::string& name = run.run_name.function_name;
      const double time = run.counters.contains("child ns") ? run.counters.at("child ns").value
                                                            : run.GetAdjustedCPUTime();
      times_[name].push_back(time / run.counters.at("units"));
      if (run.counters.at("wrong") == 0) continue;
      fmt::print(stderr, "{}: the output is wrong\n", name);
      all_right_ = false;
    }
  }

  void Finalize() override {
    fmt::print("| Row | ns per | runnel | Against | ns | Ratio |\n|---|---|--:|---|--:|--:|\n");
    for (const auto& [name, unit, baseline] : rows()) {
      const auto ours = median(name);
      const auto theirs = median(fmt::format("{} / {}", name, baseline));
      if (!ours) continue;
      fmt::print("| {} | {} | {:.4g} | {} |\n", name, unit, *ours,
                 theirs ? fmt::format("{} | {:.4g} | {:.2f}x", baseline, *theirs, *theirs / *ours)
                        : "| |");
    }
  }

  [[nodiscard]] bool all_right() const { return all_right_; }

 private:
  std::optional<double> median(const std::string& name) {
    std::vector<double>& times = times_[name];
    std::ranges::sort(times);
    return times.empty() ? std::nullopt : std::optional{times[times.size() / 2]};
  }

  std::map<std::string, std::vector<double>> times_;
  bool all_right_ = true;
};

}  // namespace

void measure(const std::string& name, const std::string& unit, recipe ours) {
  rows().push_back({name, unit, {}});
  add_side(name, std::move(ours));
}

void compare(const std::string& name, const std::string& unit, recipe ours,
             const std::string& baseline_name, recipe baseline) {
  measure(name, unit, std::move(ours));
  rows().back().baseline = baseline_name;
  add_side(name + " / " + baseline_name, std::move(baseline));
}

}  // namespace bench

int main(int argc, char** argv) {
  // The caller's own flags come later, and win.
  std::vector<std::string> words{argv[0], "--benchmark_repetitions=15", "--benchmark_min_time=0.02",
                                 "--benchmark_enable_random_interleaving=true"};
  words.insert(words.end(), argv + 1, argv + argc);
  std::vector<char*> arguments;
  arguments.reserve(words.size());
  for (std::string& word : words) arguments.push_back(word.data());
  auto count = static_cast<int>(arguments.size());

  benchmark::Initialize(&count, arguments.data());
  if (benchmark::ReportUnrecognizedArguments(count, arguments.data())) return 2;
  bench::table_reporter reporter;
  benchmark::RunSpecifiedBenchmarks(&reporter);
  return reporter.all_right() ? 0 : 1;
}
