#include <runnel/tools/gate.hpp>

#include <algorithm>
#include <atomic>
#include <future>
#include <ranges>
#include <span>
#include <unordered_map>

#include <runnel/json/text.hpp>
#include <runnel/tools/detail/closed.hpp>
#include <runnel/tools/detail/office.hpp>
#include <runnel/tools/detail/passage.hpp>

namespace runnel::tools {
namespace {

using detail::held_entry;
using detail::ledger_error;
using detail::office;
using detail::passage;

expected<void> vet(const tool& offered, const office& at) {
  if (offered.name.empty()) return fail("it has no name");
  if (at.find_tool(offered.name) != &offered) return fail("another tool has the same name");
  if (!offered.run) return fail("it has no handler");
  if (offered.effect != effect::read && !at.options.ledger) {
    return fail("a mutation needs a ledger; open one, or declare the tool a read");
  }
  if (offered.effect == effect::read && (offered.key || offered.reconcile || offered.compensate)) {
    return fail("a read has no key, reconciliation or compensation; declare it a mutation");
  }
  return offered.parameters ? detail::require_closed(*offered.parameters) : expected<void>{};
}

tl::unexpected<failure> no_operation() {
  return fail("the context needs an operation id, which names the job in hand");
}

template <class Work>
auto catching_ledger_errors(const Work& work) -> decltype(work()) {
  try {
    return work();
  } catch (const ledger_error& error) {
    return fail(error.what());
  }
}

/// Takes the calls of one turn through the gate: in order, but for neighbours that may overlap.
class procession {
 public:
  procession(const office& at, const context& trusted, std::span<const function_call> calls)
      : office_(at), trusted_(trusted) {
    std::unordered_map<std::string_view, const passage*> first_with_id;
    std::unordered_map<std::string_view, std::size_t> equal_calls;
    members_.reserve(calls.size());
    for (const function_call& call : calls) {
      member& added = members_.emplace_back(member{call, passage{at, trusted, call}});
      const bool screened = added.way.screen();
      if (!call.id.empty()) {
        const auto [first, is_new] = first_with_id.emplace(call.id, &added.way);
        if (!is_new && screened) added.leader = first->second;
      }
      if (screened && added.leader == nullptr) added.rank = equal_calls[added.way.digest()]++;
    }
  }

  std::vector<decision> run() && {
    for (auto next = members_.begin(); next != members_.end();) {
      const auto end = std::max(next + 1, std::find_if_not(next, members_.end(), may_overlap));
      run_together({next, end});
      next = end;
    }
    std::vector<decision> made;
    made.reserve(members_.size());
    for (const member& each : members_) made.push_back(each.way.made());
    return made;
  }

 private:
  struct member {
    const function_call& call;
    passage way;
    const passage* leader = nullptr;    ///< An earlier call with the same id.
    std::optional<std::size_t> rank{};  ///< Set if it goes on to the other hurdles.
  };

  static bool may_overlap(const member& each) { return !each.rank || each.way.is_parallel(); }

  void run_together(std::span<member> group) {
    std::atomic<std::size_t> taken = 0;
    const auto work = [&] {
      for (std::size_t next = taken++; next < group.size(); next = taken++) {
        member& each = group[next];
        if (each.rank) each.way.proceed(*each.rank, asking_);
        if (each.leader == nullptr) audit(each);
      }
    };
    const auto busy = static_cast<std::size_t>(
        std::ranges::count_if(group, [](const member& each) { return each.rank.has_value(); }));
    std::vector<std::future<void>> others;
    while (others.size() + 1 < std::min(busy, office_.options.max_parallel)) {
      others.push_back(std::async(std::launch::async, work));
    }
    work();
    for (auto& other : others) other.get();

    for (member& each : group) {
      if (each.leader == nullptr) continue;
      each.way.follow(*each.leader);
      audit(each);
    }
  }

  void audit(const member& each) { office_.audit(each.way.made(), trusted_, each.call.arguments); }

  const office& office_;
  const context& trusted_;
  std::vector<member> members_;
  std::mutex asking_;
};

/// Nothing if the entry turns out to have had no effect.
std::optional<decision> undo(const office& at, held_entry& held, const context& trusted) {
  decision made{.call_id = held.call_id, .tool = held.tool, .key = held.key};
  const auto as = [&](verdict reached, std::string message) {
    made.verdict = reached;
    made.message = std::move(message);
    return made;
  };
  if (held.stage == stage::started) {
    if (const auto found = at.reconcile(held, trusted); !found) {
      made.detail = found.error().message;
      return as(verdict::unknown, "Whether the call took effect is not known.");
    }
  }
  made.repeat = held.stage != stage::done;
  if (held.stage == stage::done) {
    const tool* const owner = at.find_tool(held.tool);
    if (owner == nullptr || !owner->compensate) {
      return as(verdict::refused, "The tool has no compensation.");
    }
    const json::tree arguments = detail::arguments_of(held);
    at.advance(held, stage::compensating);
    const auto undone =
        detail::guarded(owner->compensate, invocation{trusted, arguments, held.key}, held.output);
    if (undone) {
      if (!*undone) held.error = undone->error().message;
      at.advance(held, *undone ? stage::compensated : stage::compensation_failed);
    } else {
      made.detail = undone.error().message;
    }
  }
  switch (held.stage) {
    case stage::compensated: made.output = "null"; return as(verdict::done, {});
    case stage::compensation_failed: return as(verdict::failed, held.error);
    case stage::compensating:
      return as(verdict::unknown, "The compensation began, and its outcome is not known.");
    default: return std::nullopt;
  }
}

}  // namespace

expected<gate> gate::create(gate_options options) {
  auto made = std::make_shared<const office>(std::move(options));
  for (const tool& offered : made->options.tools) {
    if (const auto fit = vet(offered, *made); !fit) {
      return fail("the tool " + json::quote(offered.name) + ": " + fit.error().message);
    }
  }
  return gate{std::move(made)};
}

std::vector<function_declaration> gate::declarations() const {
  std::vector<function_declaration> all;
  all.reserve(office_->options.tools.size());
  for (const tool& each : office_->options.tools) {
    all.push_back({each.name, each.description, each.parameters});
  }
  return all;
}

expected<std::vector<decision>> gate::present(const result& turn, const context& trusted) const {
  if (trusted.operation.empty()) return no_operation();
  if (turn.outcome == outcome::requires_action) {
    return procession{*office_, trusted, turn.calls}.run();
  }
  if (turn.outcome != outcome::complete) {
    office_->audit({.stopped_at = hurdle::finish, .keyword = std::string{to_string(turn.outcome)}},
                   trusted, {});
  }
  return std::vector<decision>{};
}

expected<void> gate::decide(std::string_view key, const review& answer) const {
  return catching_ledger_errors([&]() -> expected<void> {
    held_entry held = office_->take(key);
    if (held.stage >= stage::started) return fail("the call has started already");
    office_->record_review(held, answer);
    return {};
  });
}

expected<void> gate::resolve(std::string_view key, const finding& found) const {
  return catching_ledger_errors([&]() -> expected<void> {
    held_entry held = office_->take(key);
    if (held.stage != stage::started) {
      return fail("the call is not unknown, but " + std::string{to_string(held.stage)});
    }
    office_->record_finding(held, found);
    return {};
  });
}

expected<std::vector<decision>> gate::compensate(const context& trusted) const {
  if (trusted.operation.empty()) return no_operation();
  return catching_ledger_errors([&]() -> expected<std::vector<decision>> {
    std::vector<decision> all;
    if (!office_->options.ledger) return all;
    const auto entries = detail::must(office_->options.ledger->of_operation(trusted.operation));
    for (const entry& listed : entries | std::views::reverse) {
      held_entry held = office_->take(listed.key);
      if (std::optional<decision> made = undo(*office_, held, trusted)) {
        office_->audit(action::compensation, *made, held);
        all.push_back(std::move(*made));
      }
    }
    return all;
  });
}

}  // namespace runnel::tools
