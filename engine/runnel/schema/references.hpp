#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include <runnel/base/expected.hpp>
#include <runnel/json/tree.hpp>

namespace runnel::validation {

/// The JSON Pointers of those values of `root` that `wanted` holds, in the order of the text.
/// The list ends early if it passes 64 MiB.
[[nodiscard]] std::vector<std::string> pointers_to(
    const json::tree& root, const std::unordered_set<const json::tree*>& wanted);

/// Refuses the schema `root` for its `part`, and says where that is.
[[nodiscard]] tl::unexpected<failure> refuse(const json::tree& root, const json::tree& part,
                                             std::string_view why);

/// Finds what a `$ref` means inside one schema document. It never fetches anything.
class references {
 public:
  static constexpr std::size_t max_uri_bytes = 2048;

  /// Reads every `$id` and `$anchor`. `root` must outlive the result.
  [[nodiscard]] static expected<references> index(const json::tree& root);

  /// The target of `reference`, which is a keyword's value in the subschema `from`.
  [[nodiscard]] expected<const json::tree*> resolve(const json::tree& from,
                                                    const json::tree& reference);

 private:
  using names = std::unordered_map<std::string_view, const json::tree*>;

  /// The root, or a subschema that has an `$id`.
  struct resource {
    const json::tree* top = nullptr;
    names anchors{};
  };
  using resources = std::unordered_map<std::string, resource>;

  explicit references(const json::tree& root) : root_(&root) {}

  expected<void> visit(const json::tree& subschema, resources::value_type* home);
  const json::tree* follow(const json::tree& top, std::string_view pointer);
  const json::tree* child(const json::tree& parent, std::string_view step);

  const json::tree* root_;
  resources resources_;
  std::unordered_map<const json::tree*, resources::value_type*> homes_;
  std::unordered_map<const json::tree*, names> members_;  ///< A tree's own lookup is linear.
};

}  // namespace runnel::validation
