#include <algorithm>

#include <runnel/schema/branches.hpp>

namespace runnel::validation {
namespace {

/// Whether keys that the node does not name are all the same to it.
bool heeds_only_members(const node& schema) {
  if (!schema.objects || schema.choices) return false;
  const object_keywords& objects = *schema.objects;
  return objects.additional == nullptr && objects.names == nullptr && objects.patterns.empty() &&
         objects.size == count_range{};
}

}  // namespace

void branches::fail(trial& each, const breach& broken) {
  if (each.own == verdict::failed) return;
  each.own = verdict::failed;
  each.why = {broken, step_};
  levels_.back().is_stale = true;
}

/// Carries new verdicts outwards as far as they matter, then their consequences back inwards.
bool branches::settle() {
  const std::size_t top = levels_.size() - 1;
  std::size_t depth = top;
  for (;; --depth) {
    level& at = levels_[depth];
    for (const trial& each : trials_at(depth)) {
      if (each.overall == verdict::open && each.status != standing::moot) decide(id_of(each), at);
    }
    at.is_stale = false;
    if (depth == 0) break;
    answer_demands(depth);
    if (!levels_[depth - 1].is_stale) break;
  }
  if (const trial_id root = demands_.front().answerer; verdict_of(root) == verdict::failed) {
    report(trials_[root].why);
    return false;
  }
  for (; depth <= top && !levels_[depth].is_closed; ++depth) update_standing(depth);
  return true;
}

void branches::decide(trial_id id, const level& at) {
  trial& each = trials_[id];
  const node& schema = *each.schema;
  const bool is_object = at.type == json::type::object;
  // Keys never repeat, so `if` can pass, and `not` fail, long before the object ends.
  if (each.own == verdict::open && is_object && each.tally == 0 && heeds_only_members(schema)) {
    each.own = verdict::passed;
  }
  verdict all = each.own;
  const auto need = [&](verdict part, const cause& why) {
    if (part == verdict::failed && all != verdict::failed) each.why = why;
    all = std::min(all, part);
  };
  // An operand that applies only if something else holds. It may have failed long ago.
  const auto need_if = [&](verdict applies, trial_id part, const breach& broken) {
    if (applies == verdict::failed || part == none) return;
    const verdict floor = applies == verdict::passed ? verdict::failed : verdict::open;
    const cause& why = trials_[part].why;
    need(std::max(floor, verdict_of(part)), why.step == step_ ? why : cause{broken, step_});
  };
  const auto negated = [](verdict of) { return static_cast<verdict>(2 - static_cast<int>(of)); };

  verdict condition = verdict::open;
  int failed_outcomes = 0;
  for (std::size_t i = 0; i < schema.operands.size() && all != verdict::failed; ++i) {
    const auto& [role, operand_schema, trigger] = schema.operands[i];
    const trial_id part = operands_[each.first_operand + i];
    switch (role) {
      case keyword::any_of:
      case keyword::one_of:
        if (i == 0 || schema.operands[i - 1].role != role) {
          cause why;
          const verdict united = decide_union(id, role, why);
          need(united, why);
        }
        break;
      case keyword::negation: need(negated(verdict_of(part)), {{&schema, role}, step_}); break;
      case keyword::condition: condition = verdict_of(part); break;
      case keyword::then:
      case keyword::otherwise:
        need_if(role == keyword::then ? condition : negated(condition), part, {&schema, role});
        if (verdict_of(part) == verdict::failed && ++failed_outcomes == 2) {
          need(verdict::failed, {{&schema, keyword::condition}, step_});
        }
        break;
      case keyword::dependent_required:
      case keyword::dependent_schemas:
        if (is_object) {
          const verdict unseen = at.is_closed ? verdict::failed : verdict::open;
          need_if(seen_[each.first_seen + trigger] != 0 ? verdict::passed : unseen, part,
                  {&schema, keyword::dependent_schemas, schema.objects->keys[trigger]});
        }
        break;
      default:
        if (part != none) need(verdict_of(part), trials_[part].why);
    }
  }
  each.overall = all;
}

/// When all branches have failed, the blame goes to the one that lasted longest.
branches::verdict branches::decide_union(trial_id id, keyword role, cause& why) const {
  const trial& whole = trials_[id];
  int passed = 0;
  int open = 0;
  int just_failed = 0;
  for (std::size_t i = 0; i < whole.schema->operands.size(); ++i) {
    if (whole.schema->operands[i].role != role) continue;
    const trial_id part = operands_[whole.first_operand + i];
    passed += verdict_of(part) == verdict::passed ? 1 : 0;
    open += verdict_of(part) == verdict::open ? 1 : 0;
    if (verdict_of(part) == verdict::failed && trials_[part].why.step == step_) {
      why = trials_[part].why;
      ++just_failed;
    }
  }
  if (role == keyword::one_of && passed > 1) {
    why = {{whole.schema, role}, step_};
    return verdict::failed;
  }
  if (passed > 0 && (role == keyword::any_of || open == 0)) return verdict::passed;
  if (open > 0) return verdict::open;
  if (just_failed > 1) why = {{whole.schema, role}, step_, id};
  return verdict::failed;
}

/// Tells the trials of the container what has been decided about its value at `depth`.
void branches::answer_demands(std::size_t depth) {
  level& container = levels_[depth - 1];
  for (demand& each : demands_on(levels_[depth])) {
    const verdict answer = verdict_of(each.answerer);
    if (each.is_answered || answer == verdict::open) continue;
    each.is_answered = true;
    trial& asker = trials_[each.asker];
    if (!is_watching(asker)) continue;
    if (each.only_counts) {
      if (answer == verdict::passed && ++asker.tally > asker.schema->arrays->matches.max) {
        fail(asker, {asker.schema, keyword::max_contains});
        container.is_stale = true;
      }
    } else if (answer == verdict::failed) {
      asker.own = verdict::failed;
      asker.why = trials_[each.answerer].why;
      container.is_stale = true;
    } else if (container.type == json::type::object && --asker.tally == 0) {
      container.is_stale |= heeds_only_members(*asker.schema);
    }
  }
}

void branches::update_standing(std::size_t depth) {
  const auto raise = [this](trial_id id, standing to) {
    if (id == none || trials_[id].overall == verdict::failed) return;
    trials_[id].status = std::max(trials_[id].status, to);
  };
  const std::span<trial> trials = trials_at(depth);
  for (trial& each : trials) each.status = standing::moot;
  for (const demand& each : demands_on(levels_[depth])) {
    const standing asker = each.asker == none ? standing::binding : trials_[each.asker].status;
    raise(each.answerer, each.only_counts ? std::min(asker, standing::consulted) : asker);
  }
  for (std::size_t left = trials.size(); left > 0; --left) {
    const trial& each = trials[left - 1];
    if (each.status == standing::moot) continue;
    verdict condition = verdict::open;
    for (std::size_t i = 0; i < each.schema->operands.size(); ++i) {
      const keyword role = each.schema->operands[i].role;
      const trial_id part = operands_[each.first_operand + i];
      if (role == keyword::condition) condition = verdict_of(part);
      if (role == keyword::then && condition == verdict::failed) continue;
      if (role == keyword::otherwise && condition == verdict::passed) continue;
      const bool is_question = role == keyword::negation || role == keyword::condition;
      raise(part, is_question ? standing::consulted : each.status);
    }
  }
}

void branches::report(const cause& why) {
  constexpr std::size_t max_alternatives = 12;
  std::vector<breach> alternatives;
  std::vector<const cause*> pending{&why};
  while (!pending.empty() && alternatives.size() < max_alternatives) {
    const cause& next = *pending.back();
    pending.pop_back();
    if (next.alternatives == none) {
      alternatives.push_back(next.broken);
      continue;
    }
    const trial& whole = trials_[next.alternatives];
    for (std::size_t i = whole.schema->operands.size(); i-- > 0;) {
      if (whole.schema->operands[i].role != next.broken.name) continue;
      const cause& part = trials_[operands_[whole.first_operand + i]].why;
      if (part.step == step_) pending.push_back(&part);
    }
  }
  violation_ = explain(why.broken.name, alternatives, token_);
}

}  // namespace runnel::validation
