#include <cli/process.hpp>

#include <fcntl.h>
#include <pty.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>
#include <array>
#include <csignal>
#include <fstream>
#include <stdexcept>
#include <utility>

namespace cli {
namespace {

void require(bool succeeded, const char* what) {
  if (!succeeded) throw std::runtime_error{what};
}

std::vector<char*> pointers_to(words& strings) {
  std::vector<char*> pointers;
  for (auto& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

std::string scratch::write(std::string_view name, std::string_view bytes) const {
  std::ofstream{path(name), std::ios::binary} << bytes;
  return path(name);
}

runnel::json::tree ending::result() const {
  const auto line = runnel::json::tree::parse(out.substr(out.rfind('\n', out.size() - 2) + 1));
  if (!line) throw std::runtime_error{"no result in: " + out + err};
  return *line;
}

process::process(words arguments, launch how) {
  std::array<int, 2> ends{};
  const winsize size{24, how.terminal_columns, 0, 0};
  require((how.terminal_columns > 0 ? openpty(ends.data(), &ends[1], nullptr, nullptr, &size)
                                    : pipe(ends.data())) == 0,
          "pipe");
  output_ = ends[0];

  const std::string input = files_.write("in", how.input);
  const std::string errors = files_.write("err", "");
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, input.c_str(), O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, errors.c_str(), O_WRONLY, 0);
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);

  arguments.insert(arguments.begin(), RUNNEL_COMMAND);
  for (const std::string name : {"ASAN_OPTIONS", "TSAN_OPTIONS", "UBSAN_OPTIONS"}) {
    if (const char* value = std::getenv(name.c_str()))
      how.environment.push_back(name + '=' + value);
  }
  const int error = posix_spawn(&id_, RUNNEL_COMMAND, &actions, nullptr,
                                pointers_to(arguments).data(), pointers_to(how.environment).data());
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  require(error == 0, "posix_spawn");
}

process::~process() {
  if (id_ == 0) return;
  kill(id_, SIGTERM);
  close_output();
  waitpid(id_, nullptr, 0);
}

const std::string& process::await(std::string_view text) {
  while (out_.find(text) == std::string::npos && read_more()) {
  }
  return out_;
}

void process::type(std::string_view keys) const {
  require(write(output_, keys.data(), keys.size()) > 0, "write");
}

bool process::echoes() const {
  termios modes{};
  require(tcgetattr(output_, &modes) == 0, "tcgetattr");
  return (modes.c_lflag & ECHO) != 0;
}

void process::interrupt() const { kill(id_, SIGINT); }

void process::close_output() { close(std::exchange(output_, -1)); }

ending process::wait() {
  while (read_more()) {
  }
  close_output();
  int status = 0;
  waitpid(std::exchange(id_, 0), &status, 0);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), out_,
          files_.read("err")};
}

bool process::read_more() {
  std::array<char, 4096> buffer{};
  const auto count = read(output_, buffer.data(), buffer.size());
  if (count > 0) out_.append(buffer.data(), static_cast<std::size_t>(count));
  return count > 0;
}

std::string screen_after(std::string_view bytes) {
  std::string rows;
  while (!bytes.empty()) {
    const auto last = bytes.starts_with("\x1b[") ? bytes.find_first_not_of("0123456789;", 2) : 0;
    if (bytes.starts_with("\x1b[A\x1b[K")) {
      rows.erase(rows.substr(0, rows.size() - 1).rfind('\n') + 1);
      bytes.remove_prefix(last + 1);
    } else if (bytes.starts_with("\x1b[K") || (last > 0 && bytes.substr(last).starts_with('m'))) {
      bytes.remove_prefix(last + 1);
    } else {
      if (bytes.front() != '\r') rows += bytes.front();
      bytes.remove_prefix(1);
    }
  }
  return rows;
}

}  // namespace cli
