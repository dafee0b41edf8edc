#include <runnel/tools/detail/office.hpp>

#include <algorithm>

#include <runnel/json/characters.hpp>
#include <runnel/json/text.hpp>

namespace runnel::tools::detail {
namespace {

std::string clipped(std::string_view text) { return std::string{json::first_bytes(text, 256)}; }

}  // namespace

json::tree arguments_of(const entry& stored) { return must(json::tree::parse(stored.arguments)); }

const tool* office::find_tool(std::string_view name) const {
  const auto found = std::ranges::find(options.tools, name, &tool::name);
  return found == options.tools.end() ? nullptr : &*found;
}

held_entry office::take(entry fresh) const {
  if (!options.ledger) throw ledger_error{"the gate has no ledger"};
  auto hold = must(options.ledger->acquire(fresh.key, options.patience));
  if (!hold) throw ledger_error{"another thread or process is still at work on this call"};
  std::optional<entry> stored = must(options.ledger->find(fresh.key));
  return {stored ? std::move(*stored) : std::move(fresh), std::move(hold)};
}

held_entry office::take(std::string_view key) const {
  held_entry held = take(entry{.key = std::string{key}});
  if (held.tool.empty()) throw ledger_error{"the ledger has no call with this key"};
  return held;
}

void office::advance(held_entry& held, stage to) const {
  held.stage = to;
  must(options.ledger->store(held));
}

void office::record_review(held_entry& held, const review& answer) const {
  if (answer.reviewer.empty()) throw ledger_error{"a review must name its reviewer"};
  held.reviewer = answer.reviewer;
  advance(held, answer.approved ? stage::ready : stage::denied);
  audit(action::review,
        answer.approved ? decision{.verdict = verdict::done}
                        : decision{.verdict = verdict::refused, .stopped_at = hurdle::approval},
        held);
}

void office::record_finding(held_entry& held, const finding& found) const {
  verdict outcome = verdict::unknown;
  if (found.what == finding::kind::happened) {
    if (!json::is_valid(found.output)) throw ledger_error{"the finding's output is not JSON"};
    held.output = found.output;
    advance(held, stage::done);
    outcome = verdict::done;
  } else if (found.what == finding::kind::did_not_happen) {
    advance(held, stage::ready);
    outcome = verdict::failed;
  }
  audit(action::reconciliation, {.verdict = outcome}, held);
}

expected<void> office::reconcile(held_entry& held, const context& trusted) const {
  const tool* const owner = find_tool(held.tool);
  if (owner == nullptr || !owner->reconcile) {
    return fail("the tool has no reconciliation; settle the call with gate::resolve");
  }
  const json::tree arguments = arguments_of(held);
  const auto found = guarded(owner->reconcile, invocation{trusted, arguments, held.key});
  try {
    record_finding(held, found.value_or(finding{}));
  } catch (const ledger_error& error) {
    return fail(error.what());
  }
  if (held.stage != stage::started) return {};
  return fail(found ? "the tool's reconciliation could not tell" : found.error().message);
}

void office::audit(const decision& made, const context& trusted, std::string_view arguments) const {
  audit(action::call, made,
        {.operation = trusted.operation,
         .principal = trusted.principal,
         .tool = made.tool,
         .call_id = made.call_id,
         .arguments = std::string{options.audit_arguments ? arguments : ""}});
}

void office::audit(action taken, const decision& made, const entry& about) const {
  if (!options.audit) return;
  const std::scoped_lock one_at_a_time{audit_mutex_};
  options.audit({.action = taken,
                 .operation = about.operation,
                 .principal = about.principal,
                 .tool = clipped(about.tool),
                 .call_id = clipped(about.call_id),
                 .verdict = made.verdict,
                 .stopped_at = made.stopped_at,
                 .repeat = made.repeat,
                 .path = clipped(made.path),
                 .keyword = made.keyword,
                 .reviewer = about.reviewer,
                 .arguments = options.audit_arguments ? about.arguments : ""});
}

}  // namespace runnel::tools::detail
