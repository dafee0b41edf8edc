#pragma once

#include <string>
#include <string_view>

#include <runnel/base/expected.hpp>

namespace runnel::markup {

/// What `!!` stands for in a tag.
inline constexpr std::string_view core_tags = "tag:yaml.org,2002:";

/// Appends a scalar as JSON, by YAML 1.2's core schema. `tag` is empty if it has none.
/// Digits after a leading zero stay a string: YAML's versions disagree on their value, and a
/// postcode would lose its zero.
[[nodiscard]] expected<void> append_scalar(std::string& out, std::string_view text,
                                           std::string_view tag, bool is_plain);

}  // namespace runnel::markup
