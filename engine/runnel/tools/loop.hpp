#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <runnel/client/client.hpp>
#include <runnel/tools/gate.hpp>
#include <runnel/tools/paused_run.hpp>

namespace runnel::tools {

/// Each `run` or `resume` has these budgets to itself.
struct run_options {
  int max_steps = 10;   ///< Turns whose calls go to the gate.
  int max_retries = 2;  ///< Turns whose refusals go back to the model for correction.
  std::optional<runnel::deadlines> deadlines{};  ///< For each request.
  std::string label{};                           ///< For the client's observer.
};

enum class ending : std::uint8_t {
  complete,      ///< The last reply has a value, which passed the response schema.
  needs_review,  ///< A call is not settled, or a budget is spent.
  failed,        ///< The last reply has another outcome, or the run could not begin.
};

[[nodiscard]] constexpr std::string_view to_string(ending of) {
  constexpr std::array names{"complete", "needs_review", "failed"};
  return names[static_cast<std::size_t>(of)];
}

struct run_result {
  tools::ending ending = ending::failed;
  std::string message{};              ///< Why it is not complete.
  std::optional<result> reply{};      ///< The last, if a request was made.
  std::vector<decision> decisions{};  ///< Of all turns, in order.
  runnel::history history{};          ///< Through the last turn that finished normally.
  runnel::usage usage{};
  /// Where to resume: set unless the run is complete, or failed before the model made a call.
  std::optional<paused_run> paused{};
};

/// Offers the gate's tools in place of the request's functions, and answers the model's calls
/// until it gives its reply. Blocks; see `async_run`. `on_event` gets every turn's events, and
/// the context's stop token also cancels a request.
[[nodiscard]] run_result run(client& through, const gate& guard, request asked, context trusted,
                             const run_options& options = {},
                             event_handler on_event = ignore_events);

/// Presents the paused turn to the gate again, and goes on. `asked` gives the model, schema and
/// settings; its prompt, files, results and history are ignored.
[[nodiscard]] run_result resume(client& through, const gate& guard, request asked,
                                const paused_run& from, context trusted,
                                const run_options& options = {},
                                event_handler on_event = ignore_events);

}  // namespace runnel::tools
