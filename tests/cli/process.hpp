#pragma once

#include <sys/types.h>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include <runnel/json/tree.hpp>
#include <support/scratch.hpp>

namespace cli {

using words = std::vector<std::string>;

class scratch {
 public:
  [[nodiscard]] std::string path(std::string_view name) const { return root_ / name; }
  [[nodiscard]] std::string write(std::string_view name, std::string_view bytes) const;
  [[nodiscard]] std::string read(std::string_view name) const { return contents_of(root_ / name); }

 private:
  scratch_directory root_;
};

struct launch {
  std::string input{};
  unsigned short terminal_columns = 0;  ///< If set, standard output is a terminal.
  words environment = {"GEMINI_API_KEY=dummy-key-0123", "TERM=xterm"};
};

struct ending {
  int status = 0;  ///< As a shell gives it.
  std::string out{};
  std::string err{};

  /// The last line of the output.
  [[nodiscard]] runnel::json::tree result() const;
};

/// The real `runnel` command, running.
class process {
 public:
  explicit process(words arguments, launch how = {});
  process(const process&) = delete;
  process& operator=(const process&) = delete;
  ~process();

  /// Reads the output until it holds `text`, or ends. Returns all of it so far.
  const std::string& await(std::string_view text);

  /// Each needs a terminal.
  void type(std::string_view keys) const;
  [[nodiscard]] bool echoes() const;

  void interrupt() const;
  void close_output();
  ending wait();

 private:
  bool read_more();

  scratch files_;
  int output_ = -1;
  pid_t id_ = 0;
  std::string out_;
};

inline ending run(words arguments, launch how = {}) {
  return process{std::move(arguments), std::move(how)}.wait();
}

/// The rows that a terminal shows after `bytes`, without colour. It knows the few sequences that
/// the live view uses, and any other leaves an ESC in the rows.
[[nodiscard]] std::string screen_after(std::string_view bytes);

}  // namespace cli
