#include <runnel/tools/loop.hpp>

#include <fmt/core.h>

#include <algorithm>

#include <runnel/json/text.hpp>

namespace runnel::tools {
namespace {

/// A step that returns false has ended the run.
class loop {
 public:
  loop(client& through, const gate& guard, request asked, context trusted,
       const run_options& options, event_handler on_event)
      : client_(through),
        gate_(guard),
        asked_(std::move(asked)),
        trusted_(std::move(trusted)),
        options_(options),
        on_event_(on_event) {
    offer_tools();
  }

  run_result start() && {
    so_far_.history = asked_.history;
    // An empty turn, so that a context the gate would refuse costs no tokens.
    if (present({}) && can_chain() && ask()) go_on();
    return std::move(so_far_);
  }

  run_result resume(const paused_run& from) && {
    so_far_.history = from.history;
    so_far_.paused = from;
    asked_.previous_interaction_id = from.interaction_id;
    if (from.operation != trusted_.operation) {
      end(ending::failed, "the paused run belongs to another operation");
    } else if (from.calls.empty() || from.history.api() != asked_.api) {
      end(ending::failed, "the paused run holds no turn of the request's API");
    } else if (can_chain()) {
      go_on();
    }
    return std::move(so_far_);
  }

 private:
  /// What the request keeps from the model, the gate must not run either.
  void offer_tools() {
    toolset& tools = asked_.tools;
    tools.functions = gate_.declarations();
    const auto lacks = [](const auto& names, const std::string& name) {
      return std::ranges::count(names, name) == 0;
    };
    std::erase_if(tools.functions, [&](const function_declaration& each) {
      return trusted_.offered && lacks(*trusted_.offered, each.name);
    });
    auto& offered = trusted_.offered.emplace();
    if (tools.mode == tool_mode::none) return;
    for (const function_declaration& each : tools.functions) {
      if (tools.allowed.empty() || !lacks(tools.allowed, each.name)) offered.push_back(each.name);
    }
  }

  bool can_chain() {
    return asked_.store || asked_.previous_interaction_id.empty() ||
           end(ending::failed,
               "with previous_interaction_id, a run needs store: the service must "
               "keep the turn whose calls are answered");
  }

  void go_on() {
    while (answer_calls() && ask()) {
    }
  }

  bool ask() {
    const result& reply = so_far_.reply.emplace(client_.generate(
        asked_, on_event_,
        {.stop = trusted_.stop, .deadlines = options_.deadlines, .label = options_.label}));
    so_far_.usage += reply.usage;
    if (reply.outcome != outcome::complete && reply.outcome != outcome::requires_action) {
      std::ignore = gate_.present(reply, trusted_);  // For the audit.
      return end(ending::failed, reply.message);
    }
    auto turns = remember(asked_, reply);
    if (!turns) return end(ending::failed, turns.error().message);
    so_far_.history = std::move(*turns);
    if (reply.outcome == outcome::complete) {
      so_far_.paused.reset();
      return end(ending::complete, {});
    }
    if (!asked_.previous_interaction_id.empty()) asked_.previous_interaction_id = reply.response_id;
    so_far_.paused = paused_run{trusted_.operation, so_far_.history, reply.calls,
                                asked_.previous_interaction_id};
    return true;
  }

  bool answer_calls() {
    if (steps_++ >= options_.max_steps) {
      return end(ending::needs_review,
                 fmt::format("the model still makes calls after {} steps", options_.max_steps));
    }
    const std::optional<std::vector<decision>> made = present(so_far_.paused->calls);
    if (!made) return false;
    so_far_.decisions.insert(so_far_.decisions.end(), made->begin(), made->end());

    if (const auto open = std::ranges::find_if_not(*made, &decision::is_settled);
        open != made->end()) {
      return end(
          ending::needs_review,
          fmt::format("the call of {} is {}{}{}", json::quote(open->tool), to_string(open->verdict),
                      open->detail.empty() ? "" : ": ", open->detail));
    }
    if (std::ranges::count(*made, verdict::refused, &decision::verdict) != 0 &&
        retries_++ >= options_.max_retries) {
      return end(ending::needs_review,
                 fmt::format("calls are still refused after {} retries", options_.max_retries));
    }

    asked_.prompt.clear();
    asked_.files.clear();
    asked_.history = so_far_.history;
    asked_.results.clear();
    for (const decision& each : *made) asked_.results.push_back(each.answer());
    // A model that must always call could never give its reply.
    if (asked_.tools.mode == tool_mode::any) asked_.tools.mode = tool_mode::validated;
    return true;
  }

  std::optional<std::vector<decision>> present(std::vector<function_call> calls) {
    result turn;
    turn.outcome = outcome::requires_action;
    turn.calls = std::move(calls);
    auto made = gate_.present(turn, trusted_);
    if (made) return std::move(*made);
    end(ending::failed, made.error().message);
    return std::nullopt;
  }

  bool end(ending as, std::string message) {
    so_far_.ending = as;
    so_far_.message = std::move(message);
    return false;
  }

  client& client_;
  const gate& gate_;
  request asked_;
  context trusted_;
  const run_options& options_;
  event_handler on_event_;
  int steps_ = 0;
  int retries_ = 0;
  run_result so_far_;
};

}  // namespace

run_result run(client& through, const gate& guard, request asked, context trusted,
               const run_options& options, event_handler on_event) {
  return loop{through, guard, std::move(asked), std::move(trusted), options, on_event}.start();
}

run_result resume(client& through, const gate& guard, request asked, const paused_run& from,
                  context trusted, const run_options& options, event_handler on_event) {
  return loop{through, guard, std::move(asked), std::move(trusted), options, on_event}.resume(from);
}

}  // namespace runnel::tools
