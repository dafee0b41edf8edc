#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include <runnel/schema/breach.hpp>

namespace runnel::validation {

/// Validates one value against any node, by following every branch of the schema at once.
///
/// Each open value has a *level*, which holds a *trial* for each node that applies to it. However
/// many ways lead to a node, it has one trial there, so a token costs at most the size of the
/// schema. A verdict is three-valued and, once decided, final. It travels towards the root as soon
/// as it is known, so the document fails at the first token that leaves no branch standing.
///
/// A call that returns false, or admits less than it was given, has set `violation`.
class branches {
 public:
  branches(const program& compiled, validation::violation& violation);

  /// Forgets the last value. The next one is for `root` to judge.
  void start(const node& root);
  [[nodiscard]] bool is_finished() const { return levels_.empty(); }

  [[nodiscard]] bool open(const token& first);
  [[nodiscard]] bool key(const token& name);
  [[nodiscard]] bool close_container();

  /// For the string that is open.
  [[nodiscard]] bool withholds_text() const;
  [[nodiscard]] std::size_t admit(std::string_view piece);

  /// Ends the scalar that is open.
  [[nodiscard]] bool close_scalar(const token& whole);

  /// Shared with the validator's plain path.
  [[nodiscard]] scalar_judge& judge() { return judge_; }

 private:
  using trial_id = std::uint32_t;
  static constexpr trial_id none = UINT32_MAX;

  /// Ordered so that `min` is "and" and `max` is "or".
  enum class verdict : std::uint8_t { failed, open, passed };

  /// What a trial can still do to the document.
  enum class standing : std::uint8_t {
    moot,       ///< Nothing: it or all that depend on it have failed.
    consulted,  ///< It answers a question, for `not`, `if` or `contains`.
    binding,
  };

  struct cause {
    breach broken{};
    std::uint64_t step = 0;
    trial_id alternatives = none;  ///< A union, several branches of which failed in that step.
  };

  struct trial {
    const node* schema;
    std::uint32_t first_operand;   ///< In `operands_`.
    std::uint32_t first_seen = 0;  ///< In `seen_`, which has a flag for each member of an object.
    verdict own = verdict::open;   ///< By the node's own keywords, without its operands.
    verdict overall = verdict::open;
    standing status = standing::binding;
    /// Of an object: members unseen and values undecided. Of an array: matches for `contains`.
    std::int64_t tally = 0;
    cause why{};
  };

  /// What a container's trial asks of its next or current value.
  struct demand {
    const node* schema;
    trial_id asker;
    bool only_counts = false;  ///< For `contains`.
    trial_id answerer = none;  ///< None if any value of that type passes.
    bool is_answered = false;
  };

  struct level {
    json::type type;
    std::uint32_t first_trial;
    std::uint32_t first_operand;
    std::uint32_t first_seen;
    std::uint32_t first_demand;  ///< Those on this value, not those that it makes.
    std::uint32_t end_demand;
    std::int64_t count = 0;   ///< Values, or a string's characters.
    bool is_bounded = false;  ///< A string whose characters must be counted.
    bool is_spelled = false;
    bool is_unique = false;
    bool is_closed = false;
    bool is_stale = true;  ///< A trial's verdict may have changed.
  };

  // Tokens, in branches.cpp.
  void begin_step(const token& next);
  void push_level(json::type of);
  void pop_level();
  trial_id try_node(const node& schema, json::type of);
  void demand_item();
  [[nodiscard]] bool check_name(const token& name);
  [[nodiscard]] bool demand_member(trial_id asker, std::string_view key);
  void ask(trial_id asker, const node& schema);
  void close_array(trial& each, std::int64_t size);
  void close_object(trial& each, std::int64_t size);
  void record(std::string_view spelling);
  [[nodiscard]] bool give_up(const breach& undecided);

  // Verdicts, in verdicts.cpp.
  void fail(trial& each, const breach& broken);
  [[nodiscard]] bool settle();
  void decide(trial_id id, const level& at);
  [[nodiscard]] verdict decide_union(trial_id id, keyword role, cause& why) const;
  void answer_demands(std::size_t depth);
  void update_standing(std::size_t depth);
  void report(const cause& why);

  [[nodiscard]] std::span<trial> trials_at(std::size_t depth) {
    const bool is_top = depth + 1 == levels_.size();
    return {trials_.data() + levels_[depth].first_trial,
            trials_.data() + (is_top ? trials_.size() : levels_[depth + 1].first_trial)};
  }
  [[nodiscard]] std::span<trial> top_trials() { return trials_at(levels_.size() - 1); }
  [[nodiscard]] std::span<demand> demands_on(const level& value) {
    return {demands_.data() + value.first_demand, demands_.data() + value.end_demand};
  }
  [[nodiscard]] verdict verdict_of(trial_id id) const {
    return id == none ? verdict::passed : trials_[id].overall;
  }
  [[nodiscard]] trial_id id_of(const trial& each) const {
    return static_cast<trial_id>(&each - trials_.data());
  }

  /// Whether the node's own keywords still need to see tokens.
  [[nodiscard]] static bool is_watching(const trial& each) {
    return each.status != standing::moot && each.own == verdict::open;
  }

  validation::violation& violation_;
  matcher matcher_;
  speller speller_;
  scalar_judge judge_{matcher_, speller_};

  // Stacks, of which each level owns a slice.
  std::vector<level> levels_;
  std::vector<trial> trials_;
  std::vector<trial_id> operands_;
  std::vector<std::uint8_t> seen_;
  std::vector<demand> demands_;

  std::vector<trial_id> latest_trials_;  ///< By node. Stale entries are told by their schema.
  token token_;
  std::uint64_t step_ = 0;
};

}  // namespace runnel::validation
