#pragma once

#include <memory>

#include <cli/options.hpp>

namespace runnel::cli {

class subcommand {
 public:
  virtual ~subcommand() = default;

  virtual void declare(options& takes) = 0;

  /// Returns the exit status, or throws a `usage_error`.
  [[nodiscard]] virtual int run() = 0;
};

[[nodiscard]] std::unique_ptr<subcommand> make_ask();
[[nodiscard]] std::unique_ptr<subcommand> make_bench();
[[nodiscard]] std::unique_ptr<subcommand> make_demo();
[[nodiscard]] std::unique_ptr<subcommand> make_parse();
[[nodiscard]] std::unique_ptr<subcommand> make_replay();
[[nodiscard]] std::unique_ptr<subcommand> make_schema();
[[nodiscard]] std::unique_ptr<subcommand> make_sim();

}  // namespace runnel::cli
