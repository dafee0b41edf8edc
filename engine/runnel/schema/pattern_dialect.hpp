#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace runnel::validation {

/// Respells an ECMA-262 regular expression for `pcre2_match`. It is found in the same texts, though
/// perhaps not at the same place.
[[nodiscard]] std::string for_backtracking(std::string_view source);

/// The same for an anchored `pcre2_dfa_match`, which then tries every start in one pass. Nothing if
/// the pattern may refer back to a group, or has syntax of PCRE2's own.
[[nodiscard]] std::optional<std::string> for_one_pass(std::string_view source);

/// The largest `m` of any `{n,m}`, or 0.
[[nodiscard]] std::size_t longest_counted_repeat(std::string_view source);

}  // namespace runnel::validation
