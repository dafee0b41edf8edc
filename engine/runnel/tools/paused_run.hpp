#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <runnel/base/expected.hpp>
#include <runnel/gemini/function.hpp>
#include <runnel/gemini/history.hpp>

namespace runnel::tools {

/// A run that stopped at a turn of calls. It grants nothing: approvals and results are in the
/// ledger, and its calls face every hurdle again. It holds the whole conversation, so store it
/// as you would a history.
struct paused_run {
  std::string operation{};
  runnel::history history{};  ///< Ends with the turn that made the calls.
  std::vector<function_call> calls{};
  std::string interaction_id{};  ///< That turn's, if the run goes by `previous_interaction_id`.

  [[nodiscard]] std::string to_json() const;

  /// Fails on anything but a whole paused run, and on a later format.
  [[nodiscard]] static expected<paused_run> parse(std::string_view text);
};

}  // namespace runnel::tools
