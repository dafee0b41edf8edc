#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <runnel/json/limits.hpp>

namespace runnel::json {

/// Why the assembler gave up, and where.
struct syntax_error {
  enum class kind : std::uint8_t {
    expected_value,
    expected_key,
    expected_colon,
    expected_separator,
    trailing_content,
    malformed_number,
    malformed_escape,
    lone_surrogate,
    control_character,
    repeated_key,
    unfinished,
    too_deep,
    runaway_whitespace,
    runaway_number,
  };

  kind what;
  std::size_t offset;  ///< From the start of the text, so cuts cannot change it.

  bool operator==(const syntax_error&) const = default;
};

/// The cause in words. It looks at no byte of `text` beyond the one at fault.
[[nodiscard]] std::string describe(const syntax_error& error, std::string_view text,
                                   const limits& bounds = {}, const guards& watch = {});

}  // namespace runnel::json
