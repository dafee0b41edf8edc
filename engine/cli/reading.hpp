#pragma once

#include <optional>
#include <string>

#include <cli/options.hpp>
#include <runnel/exchange/request.hpp>

namespace runnel::cli {

/// The options that say how a reply is read. Each subcommand declares those that it takes.
struct reading_options {
  std::string schema_file;
  std::size_t max_schema_bytes = schema::default_max_bytes;
  std::string tools_file;
  runnel::format format = formats::json;
  runnel::rules rules;

  /// `--schema` and `--until`.
  void declare(options& takes);
  void declare_format(options& takes);
  void declare_tools(options& takes);
  void declare_limits(options& takes);

  [[nodiscard]] std::optional<schema> load_schema() const;
  [[nodiscard]] toolset load_tools() const;
};

[[nodiscard]] choices<schema_form> schema_forms();

}  // namespace runnel::cli
