#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include <cli/reading.hpp>
#include <runnel/client/client.hpp>

namespace runnel::cli {

/// The options that make a request, for `ask` and `bench`.
class request_options {
 public:
  /// Leaves the first section open for the subcommand's own options.
  void declare(options& takes);
  void declare_details(options& takes);

  [[nodiscard]] const reading_options& reading() const { return reading_; }

  /// Reads the files, and with `needs_prompt` takes a missing prompt from standard input.
  [[nodiscard]] request build(bool needs_prompt = true) const;

 private:
  using recovery_cause = bool recovery::*;

  [[nodiscard]] std::string mime_type_of(const std::string& name) const;

  request request_;
  reading_options reading_;
  std::optional<std::string> prompt_;
  std::vector<std::string> files_;
  std::vector<std::string> file_uris_;
  std::string mime_type_;
  std::vector<recovery_cause> recover_from_;
  std::optional<std::uint16_t> restarts_;
};

/// The options that make a client. They override the environment.
class connection_options {
 public:
  void declare(options& takes);

  [[nodiscard]] settings build() const;

 private:
  settings settings_ = settings::from_environment();
  bool vertex_ = false;
  std::string token_file_;
  std::vector<std::string> headers_;
  std::optional<std::uint16_t> retries_;
  std::optional<std::chrono::milliseconds> idle_timeout_;
};

}  // namespace runnel::cli
