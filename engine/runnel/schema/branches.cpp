#include <runnel/schema/branches.hpp>

#include <algorithm>

namespace runnel::validation {
namespace {

using json::type;

std::uint32_t size_of(const auto& stack) { return static_cast<std::uint32_t>(stack.size()); }

void truncate(auto& stack, std::uint32_t size) { stack.erase(stack.begin() + size, stack.end()); }

}  // namespace

branches::branches(const program& compiled, validation::violation& violation)
    : violation_(violation),
      speller_(compiled.constant_parts),
      latest_trials_(compiled.nodes.size(), none) {}

void branches::start(const node& root) {
  while (!levels_.empty()) pop_level();
  demands_.assign(1, {&root, none});
}

bool branches::open(const token& first) {
  begin_step(first);
  const bool is_part = !levels_.empty() && levels_.back().is_spelled;
  if (!levels_.empty() && levels_.back().type == type::array) demand_item();
  push_level(first.type);
  // What a scalar must be is settled when it closes, in the same step.
  if (first.what == token::kind::scalar) return true;
  if (!settle()) return false;
  if (first.type == type::string) {
    levels_.back().is_bounded = std::ranges::any_of(top_trials(), [](const trial& each) {
      return is_watching(each) && each.schema->max_characters() != unlimited;
    });
    return true;
  }

  level& container = levels_.back();
  container.is_spelled = is_part;
  for (const trial& each : top_trials()) {
    if (!is_watching(each)) continue;
    container.is_unique |=
        first.type == type::array && each.schema->arrays && each.schema->arrays->unique;
    container.is_spelled |= container.is_unique || each.schema->choices != nullptr;
  }
  if (container.is_spelled && !is_part) speller_.clear();
  if (container.is_spelled) speller_.open();
  return true;
}

bool branches::key(const token& name) {
  if (!check_name(name)) return false;
  begin_step(name);
  level& object = levels_.back();
  ++object.count;
  if (object.is_spelled) speller_.add(speller_.spell(name));
  for (const trial& each : top_trials()) {
    if (is_watching(each) && each.schema->objects && !demand_member(id_of(each), name.text)) {
      return false;
    }
  }
  return !object.is_stale || settle();
}

bool branches::close_container() {
  level& container = levels_.back();
  begin_step({.what = token::kind::closing, .type = container.type, .count = container.count});
  const std::string_view spelling = container.is_spelled ? speller_.close(container.type) : "";
  for (trial& each : top_trials()) {
    if (!is_watching(each)) continue;
    const node& schema = *each.schema;
    if (schema.choices && !schema.choices->others.contains(spelling)) {
      fail(each, {&schema, schema.choices->name});
    }
    if (container.type == type::array && schema.arrays) close_array(each, container.count);
    if (container.type == type::object && schema.objects) close_object(each, container.count);
    if (each.own == verdict::open) each.own = verdict::passed;
  }
  container.is_closed = true;
  if (levels_.size() > 1 && levels_.end()[-2].is_spelled) record(spelling);
  if (!settle()) return false;
  pop_level();
  return true;
}

bool branches::withholds_text() const {
  return std::any_of(
      trials_.begin() + levels_.back().first_trial, trials_.end(),
      [](const trial& each) { return each.status == standing::binding && each.schema->choices; });
}

std::size_t branches::admit(std::string_view piece) {
  if (!levels_.back().is_bounded) return piece.size();
  const std::int64_t before = levels_.back().count;
  const std::int64_t after = levels_.back().count += count_characters(piece);
  // Trials fail in the order of their limits, as they would if characters came one at a time.
  for (;;) {
    std::int64_t limit = unlimited;
    for (const trial& each : top_trials()) {
      if (is_watching(each)) limit = std::min(limit, each.schema->max_characters());
    }
    if (after <= limit) return piece.size();
    begin_step({.what = token::kind::overlong, .type = type::string, .count = limit});
    for (trial& each : top_trials()) {
      if (is_watching(each) && each.schema->max_characters() == limit) {
        fail(each, overlong(*each.schema));
      }
    }
    if (!settle()) return first_characters(piece, limit - before).size();
  }
}

bool branches::close_scalar(const token& whole) {
  if (whole.type == type::string) {
    levels_.back().count = 0;  // Not every piece need have been offered.
    if (admit(whole.text) < whole.text.size()) return false;
    begin_step(whole);
  }
  for (trial& each : top_trials()) {
    if (!is_watching(each)) continue;
    if (const auto broken = judge_.judge(*each.schema, whole)) {
      if (broken->is_undecided) return give_up(*broken);
      fail(each, *broken);
    } else {
      each.own = verdict::passed;
    }
  }
  levels_.back().is_closed = true;
  if (whole.what != token::kind::key && levels_.size() > 1 && levels_.end()[-2].is_spelled) {
    record(speller_.spell(whole));
  }
  if (!settle()) return false;
  pop_level();
  return true;
}

void branches::begin_step(const token& next) {
  token_ = next;
  ++step_;
}

void branches::push_level(type of) {
  levels_.push_back({.type = of,
                     .first_trial = size_of(trials_),
                     .first_operand = size_of(operands_),
                     .first_seen = size_of(seen_),
                     .first_demand = levels_.empty() ? 0 : levels_.back().end_demand,
                     .end_demand = size_of(demands_)});
  for (demand& each : demands_on(levels_.back())) each.answerer = try_node(*each.schema, of);
}

void branches::pop_level() {
  const level& top = levels_.back();
  truncate(trials_, top.first_trial);
  truncate(operands_, top.first_operand);
  truncate(seen_, top.first_seen);
  truncate(demands_, top.first_demand);
  levels_.pop_back();
}

/// The trial that decides a value for `schema` on the top level. A trial follows its operands'.
branches::trial_id branches::try_node(const node& schema, type of) {
  const node* const decider = schema.decider(of);
  if (decider == nullptr) return none;
  trial_id& latest = latest_trials_[decider->number];
  if (latest >= levels_.back().first_trial && latest < trials_.size() &&
      trials_[latest].schema == decider) {
    return latest;
  }

  trial added{.schema = decider, .first_operand = size_of(operands_)};
  operands_.resize(operands_.size() + decider->operands.size());
  for (std::size_t i = 0; i < decider->operands.size(); ++i) {
    const trial_id operand = try_node(*decider->operands[i].schema, of);
    operands_[added.first_operand + i] = operand;
  }
  if (of == type::object && decider->objects) {
    added.first_seen = size_of(seen_);
    added.tally = std::ssize(decider->objects->members);
    seen_.resize(seen_.size() + decider->objects->members.size());
  }
  if (!decider->allows(of)) {
    fail(added, wrong_type(*decider, of));
  } else if (!decider->inspects(of)) {
    added.own = verdict::passed;
  }
  trials_.push_back(added);
  return latest = size_of(trials_) - 1;
}

void branches::demand_item() {
  const std::int64_t index = levels_.back().count++;
  for (trial& each : top_trials()) {
    if (!is_watching(each) || !each.schema->arrays) continue;
    const array_keywords& arrays = *each.schema->arrays;
    if (index >= arrays.size.max) {
      fail(each, {each.schema, keyword::max_items});
      continue;
    }
    const node* const item =
        index < std::ssize(arrays.prefix) ? arrays.prefix[index] : arrays.items;
    if (item != nullptr) demands_.push_back({item, id_of(each)});
    if (arrays.contains != nullptr) demands_.push_back({arrays.contains, id_of(each), true});
  }
}

/// For `propertyNames`, a key is a string of its own.
bool branches::check_name(const token& name) {
  for (trial& each : top_trials()) {
    if (is_watching(each) && each.schema->objects && each.schema->objects->names != nullptr) {
      demands_.push_back({each.schema->objects->names, id_of(each)});
      ++each.tally;
    }
  }
  return demands_.size() == levels_.back().end_demand || (open(name) && close_scalar(name));
}

bool branches::demand_member(trial_id asker, std::string_view key) {
  trial& each = trials_[asker];
  const object_keywords& objects = *each.schema->objects;
  if (levels_.back().count > objects.size.max) fail(each, {each.schema, keyword::max_properties});

  bool is_additional = true;
  if (const std::uint32_t number = objects.keys.find(key); number != word_table::absent) {
    seen_[each.first_seen + number] = 1;
    if (const node* const declared = objects.members[number].schema) {
      ask(asker, *declared);
      is_additional = false;
    }
    // The key may be the last one awaited, or trigger a dependency.
    levels_.back().is_stale |= --each.tally == 0 || !each.schema->operands.empty();
  }
  for (const auto& [pattern, schema] : objects.patterns) {
    const matcher::outcome outcome = matcher_.search(*pattern, key);
    if (outcome == matcher::outcome::too_costly) {
      return give_up({each.schema, keyword::pattern_properties, pattern->source(), true});
    }
    if (outcome == matcher::outcome::found) {
      ask(asker, *schema);
      is_additional = false;
    }
  }
  if (is_additional && objects.additional != nullptr) ask(asker, *objects.additional);
  return true;
}

void branches::ask(trial_id asker, const node& schema) {
  if (schema.possible == 0) return fail(trials_[asker], forbidden(schema));
  demands_.push_back({&schema, asker});
  ++trials_[asker].tally;
}

void branches::close_array(trial& each, std::int64_t size) {
  const array_keywords& arrays = *each.schema->arrays;
  if (size < arrays.size.min) fail(each, {each.schema, keyword::min_items});
  if (arrays.contains != nullptr && each.tally < arrays.matches.min) {
    fail(each, {each.schema, arrays.matches.min == 1 ? keyword::contains : keyword::min_contains});
  }
}

void branches::close_object(trial& each, std::int64_t size) {
  const object_keywords& objects = *each.schema->objects;
  for (std::uint32_t number = 0; number < objects.members.size(); ++number) {
    if (objects.members[number].required && seen_[each.first_seen + number] == 0) {
      return fail(each, missing(*each.schema, number));
    }
  }
  if (size < objects.size.min) fail(each, {each.schema, keyword::min_properties});
}

/// Adds the value that is closing to its container's spelling.
void branches::record(std::string_view spelling) {
  speller_.add(spelling);
  const std::size_t depth = levels_.size() - 2;
  if (!levels_[depth].is_unique || !speller_.last_item_repeats()) return;
  for (trial& each : trials_at(depth)) {
    if (is_watching(each) && each.schema->arrays && each.schema->arrays->unique) {
      fail(each, {each.schema, keyword::unique_items});
    }
  }
  levels_[depth].is_stale = true;
}

bool branches::give_up(const breach& undecided) {
  violation_ = explain(undecided.name, {&undecided, 1}, token_);
  return false;
}

}  // namespace runnel::validation
