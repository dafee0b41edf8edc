// The `runnel` command as a script runs it: a new process each time, with its output in a file.

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include <runnel/sim/server.hpp>
#include <support/scratch.hpp>

#include "subjects.hpp"

namespace bench {
namespace {

using command = std::vector<std::string>;

/// With no shell, which would be timed too, and none of the user's keys or proxies.
bool succeeds(command words, const std::filesystem::path& output) {
  std::vector<char*> arguments;
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  std::string key = "GEMINI_API_KEY=dummy-key-0123456789";
  const std::array<char*, 2> environment{key.data(), nullptr};

  posix_spawn_file_actions_t files{};
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, output.c_str(), O_WRONLY | O_CREAT, 0600);
  pid_t child = 0;
  int status =
      posix_spawn(&child, arguments.front(), &files, nullptr, arguments.data(), environment.data());
  posix_spawn_file_actions_destroy(&files);
  return status == 0 && waitpid(child, &status, 0) == child && status == 0;
}

/// Times a command whose output must satisfy `is_right`. `kept` is what it needs while it runs.
template <class Check>
subject running(const command& words, std::size_t units, const Check& is_right,
                std::shared_ptr<void> kept = {}) {
  return {.units = units,
          .run =
              [=, kept = std::move(kept), folder = std::make_shared<scratch_directory>()] {
                const std::filesystem::path output = *folder / "output";
                const bool passed = succeeds(words, output) && is_right(contents_of(output));
                std::filesystem::remove(output);
                return passed;
              },
          .in_child_process = true};
}

/// The command must deliver as many events as the decoder does here.
subject replay(const std::string& mode, std::size_t bytes) {
  const replies input = one_reply(shape::records, bytes);
  const runnel::schema records = make_schema(shape::records);
  const auto folder = std::make_shared<scratch_directory>();
  std::ofstream{*folder / "schema"} << records.source().dump();
  std::ofstream recording{*folder / "reply", std::ios::binary};
  for (const std::string_view read : input.bodies.front().reads()) recording << read;

  runnel::decoder decoder{{.schema = records}};
  std::ptrdiff_t delivered = 0;
  decode(decoder, input.bodies.front(), [&](const runnel::event&) { ++delivered; });
  const auto is_right = [=](const std::string& output) {
    return mode == "events" ? std::ranges::count(output, '\n') == delivered + 1
                            : output.starts_with(
                                  fmt::format(R"({{"outcome":"complete","events":{},)", delivered));
  };
  return running(
      {RUNNEL_COMMAND, "replay", *folder / "reply", "--schema", *folder / "schema", "-o", mode},
      input.events, is_right, folder);
}

subject ask_the_simulator() {
  const std::string document = make_document(shape::records, megabyte / 512);
  const auto server = std::make_shared<runnel::sim::server>(
      [=](const runnel::sim::request&) { return runnel::sim::reply{.answer = {.text = document}}; },
      runnel::sim::server_options{.tls = true, .requests_kept = 0});
  return running(
      {RUNNEL_COMMAND, "ask", "go", "--base-url", server->url(), "--ca-file", server->ca_file(),
       "-o", "value"},
      1, [=](const std::string& output) { return output == document + '\n'; }, server);
}

subject print_version() {
  return running({RUNNEL_COMMAND, "--version"}, 1,
                 [](const std::string& output) { return output.starts_with("runnel "); });
}

const bool registered = [] {
  for (const std::string mode : {"stats", "events"}) {
    const std::string name = "command: replay --output " + mode;
    measure(name + ", 2 KB", "run", [=] {
      subject whole_run = replay(mode, megabyte / 512);
      whole_run.units = 1;
      return whole_run;
    });
    compare(
        name + ", 10 MB", "event", [=] { return replay(mode, 10 * megabyte); }, "a warm decoder",
        [] {
          return through_decoder(one_reply(shape::records, 10 * megabyte),
                                 {.schema = make_schema(shape::records)});
        });
  }
  measure("command: start-up, --version", "run", print_version);
  measure("command: start-up, TLS and one reply of 2 KB", "run", ask_the_simulator);
  return true;
}();

}  // namespace
}  // namespace bench
