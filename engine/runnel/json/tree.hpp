#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <runnel/base/expected.hpp>
#include <runnel/json/number.hpp>
#include <runnel/json/type.hpp>

namespace runnel::json {

/// A JSON value that keeps the order of its members and the exact digits of its numbers.
/// For use off the hot path. Looking up a key takes time linear in the object's members.
class tree {
 public:
  struct member;

  /// Null.
  tree() = default;

  [[nodiscard]] static tree boolean(bool value);
  [[nodiscard]] static tree number(const json::number& value);
  [[nodiscard]] static tree string(std::string value);
  [[nodiscard]] static tree array();
  [[nodiscard]] static tree object();
  /// Valid JSON that `dump` writes as it is, and all else takes for null. Not part of the API.
  [[nodiscard]] static tree verbatim(std::string json);

  /// Reads strict JSON, as a file holds it: a UTF-8 byte order mark is skipped. A repeated key or
  /// nesting beyond 256 levels fails. The message names the cause (a comment, a trailing comma,
  /// UTF-16...) with its line and column.
  [[nodiscard]] static expected<tree> parse(std::string_view text);

  [[nodiscard]] json::type type() const { return type_; }
  [[nodiscard]] bool is(json::type wanted) const { return type_ == wanted; }

  /// Each gives false, zero or nothing for a value of another type. Views last until a change.
  [[nodiscard]] bool as_boolean() const { return is(type::boolean) && text_ == "true"; }
  [[nodiscard]] json::number as_number() const;
  [[nodiscard]] std::string_view as_string() const {
    return is(type::string) ? std::string_view{text_} : std::string_view{};
  }
  [[nodiscard]] const std::vector<tree>& items() const { return items_; }
  [[nodiscard]] std::vector<tree>& items() { return items_; }
  [[nodiscard]] const std::vector<member>& members() const { return members_; }
  [[nodiscard]] std::vector<member>& members() { return members_; }

  [[nodiscard]] const tree* find(std::string_view key) const;
  [[nodiscard]] tree* find(std::string_view key);

  /// The member, or a null value if there is none, so that lookups chain.
  [[nodiscard]] const tree& operator[](std::string_view key) const;

  /// Replaces the member, or adds it at the end. Returns the stored value.
  tree& set(std::string_view key, tree value);
  void erase(std::string_view key);

  /// Compact JSON, or indented by `indent` blanks a level.
  [[nodiscard]] std::string dump(int indent = 0) const;

 private:
  friend class tree_builder;

  tree(json::type type, std::string text);
  void write(std::string& out, int indent, int level) const;

  json::type type_ = type::null;
  std::string text_;  ///< A string's content; the JSON of another scalar.
  std::vector<tree> items_;
  std::vector<member> members_;
};

struct tree::member {
  std::string key;
  tree value;
};

}  // namespace runnel::json
