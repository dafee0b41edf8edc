#include <runnel/tools/detail/closed.hpp>

#include <algorithm>
#include <deque>
#include <ranges>
#include <vector>

#include <runnel/schema/program.hpp>
#include <runnel/schema/references.hpp>

namespace runnel::tools::detail {
namespace {

using validation::keyword;
using validation::node;

/// What a subschema ensures of every value that passes it, as bits.
using promises = unsigned;
constexpr promises closed_objects = 1;
constexpr promises closed_arrays = 2;
constexpr promises no_map = 4;
constexpr promises closed = closed_objects | closed_arrays;
constexpr promises everything = closed | no_map;

/// Starts from the belief that all is closed and withdraws it node by node, so a schema that
/// refers to itself is closed unless something in it is open.
class survey {
 public:
  explicit survey(const validation::program& compiled) : kept_(compiled.nodes.size(), everything) {
    for (bool changed = true; changed;) {
      changed = false;
      for (const node& each : compiled.nodes | std::views::reverse) {
        const promises now = own(each) | through_operands(each);
        changed |= std::exchange(kept_[each.number], now) != now;
      }
    }
  }

  [[nodiscard]] bool keeps(const node& subschema, promises wanted) const {
    return (kept_[subschema.number] & wanted) == wanted;
  }

  /// The nearest subschema inside an open one that is open by its own fault.
  [[nodiscard]] const node* culprit(const node* open) const {
    std::vector<bool> seen(kept_.size());
    for (std::deque<const node*> suspects{open}; !suspects.empty(); suspects.pop_front()) {
      const node& suspect = *suspects.front();
      if (seen[suspect.number]) continue;
      seen[suspect.number] = true;
      const std::vector<const node*> inner = open_subschemas(suspect);
      const bool admits_any_key =
          suspect.objects && suspect.objects->additional == nullptr && suspect.operands.empty();
      if (inner.empty() || admits_any_key) return &suspect;
      suspects.insert(suspects.end(), inner.begin(), inner.end());
    }
    return open;
  }

 private:
  static bool is_conjunct(keyword role) { return role == keyword::ref || role == keyword::all_of; }
  static bool is_alternative(keyword role) {
    return role == keyword::any_of || role == keyword::one_of;
  }

  /// The subschemas for the values inside a container.
  static std::vector<const node*> parts(const node& of, json::type container) {
    std::vector<const node*> found;
    if (container == json::type::object && of.objects) {
      for (const auto& member : of.objects->members) found.push_back(member.schema);
      for (const auto& patterned : of.objects->patterns) found.push_back(patterned.schema);
      found.push_back(of.objects->additional);
    } else if (container == json::type::array && of.arrays) {
      found = of.arrays->prefix;
      found.push_back(of.arrays->items);
    }
    std::erase(found, nullptr);
    return found;
  }

  [[nodiscard]] std::vector<const node*> open_subschemas(const node& of) const {
    std::vector<const node*> found = parts(of, json::type::object);
    std::ranges::copy(parts(of, json::type::array), std::back_inserter(found));
    for (const auto& operand : of.operands) {
      if (is_conjunct(operand.role) || is_alternative(operand.role))
        found.push_back(operand.schema);
    }
    std::erase_if(found, [&](const node* part) { return keeps(*part, closed); });
    return found;
  }

  [[nodiscard]] bool parts_are_closed(const node& of, json::type container) const {
    return std::ranges::all_of(parts(of, container),
                               [&](const node* part) { return keeps(*part, closed); });
  }

  [[nodiscard]] promises own(const node& of) const {
    if (of.choices) return everything;
    promises made = 0;
    if (!of.allows(json::type::object)) {
      made |= closed_objects | no_map;
    } else if (of.objects && of.objects->additional != nullptr) {
      const bool forbids_others = of.objects->additional->types == 0;
      if (forbids_others && of.objects->patterns.empty()) made |= no_map;
      if ((forbids_others || of.objects->members.empty()) &&
          parts_are_closed(of, json::type::object)) {
        made |= closed_objects;
      }
    }
    const bool covers_items = of.arrays && (of.arrays->items != nullptr ||
                                            of.arrays->size.max <= std::ssize(of.arrays->prefix));
    if (!of.allows(json::type::array) ||
        (covers_items && parts_are_closed(of, json::type::array))) {
      made |= closed_arrays;
    }
    return made;
  }

  [[nodiscard]] promises through_operands(const node& of) const {
    promises made = 0;
    for (const auto& operand : of.operands) {
      if (is_conjunct(operand.role)) made |= kept_[operand.schema->number];
    }
    for (const keyword role : {keyword::any_of, keyword::one_of}) {
      std::optional<promises> shared;
      for (const auto& operand : of.operands) {
        if (operand.role == role) {
          shared = shared.value_or(everything) & kept_[operand.schema->number];
        }
      }
      made |= shared.value_or(0);
    }
    return made;
  }

  std::vector<promises> kept_;
};

}  // namespace

expected<void> require_closed(const schema& parameters) {
  const validation::program& compiled = parameters.program();
  const node& root = compiled.root();
  if (root.possible != validation::bit(json::type::object)) {
    return fail(R"(its schema must have "type": "object")");
  }
  const survey found{compiled};
  if (found.keeps(root, everything)) return {};
  return validation::refuse(
      compiled.source, *found.culprit(&root)->source,
      R"(its schema is not closed: give each value a "type", each array its "items" and each )"
      R"(object "additionalProperties": false)");
}

}  // namespace runnel::tools::detail
