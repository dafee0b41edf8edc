#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <array>

#include <cli/console.hpp>
#include <cli/subcommand.hpp>

namespace runnel::cli {

void options::example(const std::string& command_lines) {
  app_->footer("Example:\n" + command_lines);
}

void options::flag(const std::string& names, bool& target, const std::string& help) {
  app_->add_flag_callback(names, [&target] { target = true; }, help)->group(section_);
}

void options::add(const std::string& names, const std::string& label, const std::string& help,
                  bool repeats, std::function<void(const std::string&)> read) {
  const auto read_all = [names, read = std::move(read)](const CLI::results_t& values) {
    for (const auto& text : values) {
      try {
        read(text);
      } catch (const usage_error& wanted) {
        throw CLI::ValidationError{
            fmt::format("{} takes {}, not '{}'", names, wanted.what(), text)};
      }
    }
    return true;
  };
  CLI::Option* added = app_->add_option(names, read_all, help)->type_name(label)->group(section_);
  added->multi_option_policy(repeats ? CLI::MultiOptionPolicy::TakeAll
                                     : CLI::MultiOptionPolicy::TakeLast);
  if (repeats && !names.starts_with('-')) added->expected(1, -1)->allow_extra_args()->required();
}

namespace {

struct entry {
  const char* name;
  const char* summary;
  std::unique_ptr<subcommand> command;
};

int run(int argc, char** argv) {
  const auto entries = std::to_array<entry>({
      {"ask", "Stream a reply from Gemini", make_ask()},
      {"replay", "Decode recorded response bodies", make_replay()},
      {"parse", "Stream and validate bare JSON text", make_parse()},
      {"schema", "Show a schema as Gemini will get it", make_schema()},
      {"bench", "Put load on a server and report throughput and latency", make_bench()},
      {"sim", "Serve the Gemini simulator on loopback", make_sim()},
      {"demo", "Take a first tour against the simulator, with no key", make_demo()},
  });

  CLI::App app{"Streams Gemini's structured output as validated fields.", "runnel"};
  app.set_version_flag("--version", "runnel " RUNNEL_VERSION);
  app.require_subcommand(0, 1);
  app.footer(
      "Example:\n  runnel demo\n  runnel ask --schema review.json 'Review this expense: ...'");
  app.get_formatter()->column_width(34);
  for (const auto& [name, summary, command] : entries) {
    options takes{*app.add_subcommand(name, summary)};
    command->declare(takes);
  }

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help_or_version) {
    return app.exit(help_or_version);
  } catch (const CLI::ParseError& error) {
    const auto chosen = app.get_subcommands();
    throw usage_error{fmt::format("{}. See 'runnel {}--help'.", error.what(),
                                  chosen.empty() ? "" : chosen.front()->get_name() + " ")};
  }
  for (const auto& [name, summary, command] : entries) {
    if (app.got_subcommand(name)) return command->run();
  }
  write_error(app.help());
  return usage_status;
}

}  // namespace
}  // namespace runnel::cli

int main(int argc, char** argv) {
  try {
    return runnel::cli::run(argc, argv);
  } catch (const std::exception& error) {
    runnel::cli::complain(error.what());
    return runnel::cli::usage_status;
  }
}
