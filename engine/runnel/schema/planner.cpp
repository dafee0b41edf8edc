#include <fmt/core.h>

#include <bit>

#include <runnel/schema/program.hpp>
#include <runnel/schema/references.hpp>

namespace runnel::validation {
namespace {

using json::type;

/// What the operands of a node come to, for values of one type.
class reduction {
 public:
  reduction(const node& whole, type of) : whole_(whole), type_(of) {
    if (whole.inspects(of)) need(&whole);
    if (!whole.allows(of)) refuse(&whole);
    for (const operand& each : whole.operands) add(each);
    add_union(keyword::any_of);
    add_union(keyword::one_of);
  }

  [[nodiscard]] bool is_possible() const { return refuser_ == nullptr; }
  [[nodiscard]] const node* decider() const { return is_possible() ? decider_ : refuser_; }

 private:
  [[nodiscard]] bool may_pass(const node& part) const { return (part.possible & bit(type_)) != 0; }

  void add(const operand& each) {
    const node* const decider = each.schema->decider(type_);
    switch (each.role) {
      case keyword::ref:
      case keyword::all_of: return may_pass(*each.schema) ? need(decider) : refuse(decider);
      case keyword::negation:
        if (decider == nullptr) refuse(&whole_);
        if (may_pass(*each.schema)) need(&whole_);
        return;
      case keyword::then:
      case keyword::otherwise:
      case keyword::dependent_required:
      case keyword::dependent_schemas:
        if (decider != nullptr) need(&whole_);
        return;
      default: return;
    }
  }

  void add_union(keyword role) {
    bool is_used = false;
    const node* only = nullptr;
    for (const operand& each : whole_.operands) {
      if (each.role != role) continue;
      is_used = true;
      if (!may_pass(*each.schema)) continue;
      if (only != nullptr) return need(&whole_);
      only = each.schema;
    }
    if (only != nullptr) return need(only->decider(type_));
    if (is_used) refuse(&whole_);
  }

  void need(const node* part) {
    if (part != nullptr) decider_ = decider_ == nullptr || decider_ == part ? part : &whole_;
  }

  void refuse(const node* part) {
    if (refuser_ == nullptr) refuser_ = part;
  }

  const node& whole_;
  type type_;
  const node* decider_ = nullptr;
  const node* refuser_ = nullptr;
};

compact_range range_of(const number_keywords& numbers) {
  compact_range range{numbers.integer};
  for (const auto& [name, value, written] : numbers.limits) {
    if (name == keyword::multiple_of) return {};
    if (name == keyword::minimum || name == keyword::exclusive_minimum) {
      range.bound_below(value, name == keyword::exclusive_minimum);
    } else {
      range.bound_above(value, name == keyword::exclusive_maximum);
    }
  }
  return range;
}

class planner {
 public:
  explicit planner(program& compiled) : program_(compiled), heights_(compiled.nodes.size()) {}

  expected<void> run() && {
    for (node& each : program_.nodes) {
      if (auto reduced = reduce(each, 1); !reduced) return reduced;
    }
    rule& anything = program_.anything;
    anything.free = all_types;
    anything.opens_strings = true;
    anything.object = anything.array = &add_shape(nullptr, nullptr, {});
    program_.shapes.back().slots.emplace_back();
    for (node& each : program_.nodes) plan_own_keywords(each);
    for (node& each : program_.nodes) borrow_from_deciders(each);
    return {};
  }

 private:
  static constexpr std::size_t in_progress = SIZE_MAX;

  /// Finds the node's deciders, after those of its operands.
  expected<void> reduce(node& whole, std::size_t depth) {
    std::size_t& height = heights_[whole.number];
    if (height == in_progress) {
      return refuse(program_.source, *whole.source,
                    "$ref leads back here without entering a property or an item");
    }
    if (depth + height > program::max_operand_depth + 1 && whole.source != nullptr) {
      return refuse(program_.source, *whole.source,
                    fmt::format("$ref, allOf and the like nest beyond the limit of {} levels",
                                program::max_operand_depth));
    }
    if (height > 0) return {};

    height = in_progress;
    std::size_t tallest = 0;
    for (const operand& each : whole.operands) {
      const std::uint32_t number = each.schema->number;
      if (auto reduced = reduce(program_.nodes[number], depth + 1); !reduced) return reduced;
      tallest = std::max(tallest, heights_[number]);
    }
    height = tallest + 1;

    for (std::size_t i = whole.nullable ? 1 : 0; i < type_count; ++i) {
      static_assert(static_cast<int>(type::null) == 0);
      const reduction reduced{whole, static_cast<type>(i)};
      whole.deciders[i] = reduced.decider();
      if (!reduced.is_possible()) whole.possible ^= bit(static_cast<type>(i));
    }
    return {};
  }

  /// Fills in the rule for the types that the node decides without operands.
  void plan_own_keywords(node& own) {
    rule& fast = own.fast;
    fast.owner = &own;
    if (!own.operands.empty()) return;
    if (own.allows(type::string)) {
      fast.opens_strings = true;
      fast.withholds_text = own.choices != nullptr;
      fast.max_characters = own.max_characters();
      if (own.choices && !own.strings) fast.words = &own.choices->words;
    }
    if (own.choices) return;
    if (own.numbers && own.allows(type::number)) fast.numbers = range_of(*own.numbers);
    if (own.arrays && own.allows(type::array)) fast.array = array_shape(own);
    if (own.objects && own.allows(type::object)) fast.object = object_shape(own);
  }

  void borrow_from_deciders(node& whole) const {
    rule& fast = whole.fast;
    const auto lender = [&](type of) -> const rule& {
      if (whole.decider(of) != nullptr) return whole.decider(of)->fast;
      fast.free |= bit(of);
      return program_.anything;
    };
    lender(type::null);
    lender(type::boolean);
    fast.numbers = lender(type::number).numbers;
    fast.array = lender(type::array).array;
    fast.object = lender(type::object).object;
    const rule& strings = lender(type::string);
    fast.opens_strings = strings.opens_strings;
    fast.withholds_text = strings.withholds_text;
    fast.max_characters = strings.max_characters;
    fast.words = strings.words;
  }

  const shape* array_shape(const node& own) {
    const array_keywords& arrays = *own.arrays;
    if (!arrays.prefix.empty() || arrays.unique || arrays.contains != nullptr) return nullptr;
    return &add_shape(&own, arrays.items, arrays.size);
  }

  const shape* object_shape(const node& own) {
    const object_keywords& objects = *own.objects;
    const bool checks_names = objects.names != nullptr && objects.names->decider(type::string);
    if (checks_names || !objects.patterns.empty() ||
        std::ranges::count(objects.members, true, &object_keywords::member::required) > 64) {
      return nullptr;
    }
    shape& made = add_shape(&own, objects.additional, objects.size);
    made.slots.resize(objects.members.size() + 1);
    for (std::uint32_t number = 0; number < objects.members.size(); ++number) {
      const auto [schema, required] = objects.members[number];
      slot& each = made.slots[number];
      each.value = schema != nullptr ? &schema->fast : made.others;
      if (required) each.required_bit = std::uint64_t{1} << std::popcount(made.required);
      made.required |= each.required_bit;
      // A key that is forbidden, or too long for its fingerprint, is left to the lookup.
      const fingerprint print{objects.keys[number]};
      const node* const governor = schema != nullptr ? schema : objects.additional;
      if (print.is_exact() && (governor == nullptr || governor->possible != 0)) each.print = print;
    }
    return &made;
  }

  shape& add_shape(const node* owner, const node* others, count_range size) {
    return program_.shapes.emplace_back(
        shape{.owner = owner,
              .others = others != nullptr ? &others->fast : &program_.anything,
              .most = size.max,
              .slack = size.max - size.min});
  }

  program& program_;
  std::vector<std::size_t> heights_;  ///< Of each node's tree of operands; 0 until it is known.
};

}  // namespace

expected<void> plan(program& compiled) { return planner{compiled}.run(); }

}  // namespace runnel::validation
