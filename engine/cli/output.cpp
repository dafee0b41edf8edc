#include <cli/output.hpp>

#include <fmt/core.h>
#include <unistd.h>
#include <array>
#include <chrono>
#include <numeric>

#include <cli/json_lines.hpp>
#include <cli/live_view.hpp>

namespace runnel::cli {
namespace {

void explain(const result& reply) {
  if (exit_status(reply) == 0) return;
  // A fault's message names the outcome itself.
  complain(reply.fault ? reply.message
                       : fmt::format("{}: {}", to_string(reply.outcome), reply.message));
}

class result_output : public output {
 public:
  explicit result_output(const format& kind) : format_(kind) {}

  void finish(const result& reply) override {
    flush();
    write_output(result_line(reply, format_));
  }

 private:
  format format_;
};

class events_output final : public result_output {
 public:
  events_output(const format& kind, bool shows_calls)
      : result_output(kind), shows_calls_(shows_calls) {}

  event_handler handler() override { return *this; }

  void operator()(const event& next) {
    if (next.call() != nullptr && !shows_calls_) return;
    writer_.append(lines_, next);
    if (lines_.size() >= batch_bytes) flush();
  }

  void flush() override {
    write_output(lines_);
    lines_.clear();
  }

 private:
  static constexpr std::size_t batch_bytes = std::size_t{128} << 10;

  bool shows_calls_;
  std::string lines_;
  event_lines writer_;
};

class value_output final : public output {
 public:
  value_output(const format& kind, const std::vector<std::string>& until) : format_(kind) {
    for (const auto& pointer : until) {
      named_.push_back({pointer, require(json::path_pattern::parse(pointer), "--until")});
    }
  }

  event_handler handler() override { return *this; }

  void operator()(const event& next) {
    for (auto& field : named_) {
      if (next.kind() == event_kind::restart) field.json.clear();
      if (!field.json.empty() || !next.is_finished() || next.call() != nullptr ||
          !field.pattern.matches(next.path())) {
        continue;
      }
      field.json = one_line(next.json());
      // An XML element is neither JSON nor a scalar: only its attributes and text are values.
      if (field.json.empty() && next.kind() == event_kind::value) append_scalar(field.json, next);
    }
  }

  void finish(const result& reply) override {
    if (exit_status(reply) != 0) return explain(reply);
    if (named_.empty()) return write_document(*reply.value());
    for (const auto& field : named_) {
      if (field.json.empty()) complain("the reply has no value at " + field.pointer);
      write_output(field.json + '\n');
    }
  }

 private:
  struct named_value {
    std::string pointer;
    json::path_pattern pattern;
    std::string json{};
  };

  void write_document(std::string_view value) const {
    std::string shown = format_.value_is_json        ? one_line(value)
                        : is_terminal(STDOUT_FILENO) ? printable(value)
                                                     : std::string{value};
    if (!shown.ends_with('\n')) shown += '\n';
    write_output(shown);
  }

  format format_;
  std::vector<named_value> named_;
};

class stats_output final : public output {
 public:
  event_handler handler() override { return *this; }

  void operator()(const event& next) { ++counts_[static_cast<std::size_t>(next.kind())]; }

  void finish(const result& reply) override {
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start_;
    std::string line = fmt::format(R"({{"outcome":"{}","events":{})", to_string(reply.outcome),
                                   std::reduce(counts_.begin(), counts_.end()));
    for (std::size_t kind = 0; kind < counts_.size(); ++kind) {
      line += fmt::format(R"(,"{}_events":{})", to_string(static_cast<event_kind>(kind)),
                          counts_[kind]);
    }
    write_output(fmt::format("{},\"text_bytes\":{},\"total_tokens\":{},\"seconds\":{:.6f}}}\n",
                             line, reply.text.size(), reply.usage.total_tokens, elapsed.count()));
    explain(reply);
  }

 private:
  std::array<std::uint64_t, static_cast<std::size_t>(event_kind::restart) + 1> counts_{};
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace

void output_options::declare(options& takes) {
  takes.choice("-o,--output", mode,
               choices<output_mode>{{"live", output_mode::live},
                                    {"events", output_mode::events},
                                    {"result", output_mode::result},
                                    {"value", output_mode::value},
                                    {"stats", output_mode::stats}},
               "What to print; live on a terminal, else events");
}

std::unique_ptr<output> output_options::open(const reading_options& reading) const {
  const format& kind = reading.format;
  switch (mode.value_or(is_terminal(STDOUT_FILENO) ? output_mode::live : output_mode::events)) {
    case output_mode::live: return std::make_unique<live_view>(kind);
    case output_mode::events:
      return std::make_unique<events_output>(kind, !reading.tools_file.empty());
    case output_mode::result: return std::make_unique<result_output>(kind);
    case output_mode::value: return std::make_unique<value_output>(kind, reading.rules.until);
    case output_mode::stats: break;
  }
  return std::make_unique<stats_output>();
}

}  // namespace runnel::cli
