#pragma once

#include <optional>
#include <span>
#include <string_view>

#include <runnel/schema/program.hpp>
#include <runnel/schema/speller.hpp>
#include <runnel/schema/token.hpp>
#include <runnel/schema/violation.hpp>

namespace runnel::validation {

/// A keyword that a value broke. Branches fail all the time, so it is cheap to make; only what
/// fails the document is put into words.
struct breach {
  const node* owner = nullptr;
  keyword name = keyword::false_schema;
  std::string_view detail{};  ///< From the schema: the key, limit or pattern concerned.
  bool is_undecided = false;  ///< A pattern ran out of steps, which fails the document.
  bool forbids_all = false;   ///< No value passes `owner`. `name` is the keyword that holds it.
};

/// Why a node that no value passes does not allow this one.
[[nodiscard]] inline breach forbidden(const node& owner) {
  return {.owner = &owner, .name = owner.parent, .forbids_all = true};
}

/// Why the node does not allow this type, which it must not.
[[nodiscard]] breach wrong_type(const node& owner, json::type type);

/// Why the node does not allow a string beyond its `max_characters()`.
[[nodiscard]] breach overlong(const node& owner);

/// Why the node's object cannot end without this member, which it requires.
[[nodiscard]] breach missing(const node& owner, std::uint32_t member);

/// Says that meeting any of `alternatives` was expected, and that `got` came.
[[nodiscard]] violation explain(keyword name, std::span<const breach> alternatives,
                                const token& got);

/// Applies a node's own keywords, not its operands, to scalars. One thread's working memory.
class scalar_judge {
 public:
  scalar_judge(matcher& patterns, speller& spellings) : matcher_(patterns), speller_(spellings) {}

  /// The node must allow the scalar's type, and a string must not be overlong.
  [[nodiscard]] std::optional<breach> judge(const node& owner, const token& scalar);

 private:
  std::optional<breach> judge_number(const node& owner, const json::number& value);
  std::optional<breach> judge_string(const node& owner, std::string_view text);

  matcher& matcher_;
  speller& speller_;
  json::decimal decimal_;
};

}  // namespace runnel::validation
