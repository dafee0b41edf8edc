#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_set>
#include <vector>

#include <runnel/schema/blend.hpp>
#include <runnel/schema/lowering.hpp>

namespace runnel::validation {

/// Writes a compiled schema in the keywords that Gemini honours. Whatever it cannot say it leaves
/// out, which only ever widens the schema, and notes as enforced locally.
class lowerer {
 public:
  /// Merging and inlining can multiply a schema. These stop one that Gemini would never take.
  static constexpr std::size_t max_depth = 60;
  static constexpr std::size_t max_work = 2'000'000;

  lowerer(const program& compiled, bool is_openapi, bool property_ordering)
      : program_(compiled), is_openapi_(is_openapi), orders_properties_(property_ordering) {}

  [[nodiscard]] expected<lowered_schema> run() &&;

 private:
  using tree = json::tree;

  /// An entry of `$defs`; in the OpenAPI form, only a guard against cycles.
  struct definition {
    blend content;
    std::string name{};
    std::optional<tree> written{};
    std::optional<std::size_t> open_since{};  ///< The length of `required_path_` when it began.
  };

  // Structure, in lowering.cpp.
  tree write(const blend& all);
  tree write_reference(const blend& all);
  void write_definition(definition& entry);
  tree write_in_place(const blend& all);
  tree write_union(const blend& all);
  [[nodiscard]] tree unite(std::vector<tree> branches, bool with_null) const;
  tree annotated(tree subschema, const blend& all, std::size_t end);
  std::string name_for(const node& referrer);

  // Keywords, in lowered_keywords.cpp.
  tree write_types(const blend& all);
  tree write_typed(const blend& all, type_set types, const node* lister);
  void write_number(const blend& all, const node* lister, tree& out);
  void write_string(const blend& all, tree& out);
  void write_array(const blend& all, tree& out);
  void write_object(const blend& all, tree& out);
  void write_properties(const blend& all, tree& out);
  void write_counts(keyword min, keyword max, count_range range, tree& out) const;
  void note_unsaid(const node& part);

  void note_local(const node& owner, std::string_view keyword_name);
  void note_local(const node& owner, keyword name) { note_local(owner, to_string(name)); }
  [[nodiscard]] bool afford(std::size_t work);
  void reject(const tree& part, std::string_view why);

  const program& program_;
  bool is_openapi_;
  bool orders_properties_;

  std::map<std::vector<std::uint32_t>, definition> definitions_;
  std::deque<definition*> in_order_;
  std::set<std::string> names_;
  std::unordered_set<const tree*> local_;
  std::unordered_set<const node*> noted_;

  std::vector<std::string_view> required_path_;
  bool is_optional_ = false;  ///< Inside an optional property of the definition being written.
  std::size_t depth_ = 0;
  std::size_t work_ = 0;
  expected<void> status_;
};

}  // namespace runnel::validation
