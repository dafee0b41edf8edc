#pragma once

#include <cstddef>
#include <string_view>

namespace runnel {

/// The length of the longest end of `text` that is one phrase, four times or more in a row.
/// Linear in `text`.
[[nodiscard]] std::size_t repeating_tail(std::string_view text);

}  // namespace runnel
