#pragma once

#include <string_view>

namespace runnel::validation {

/// A `format` that runnel asserts: one of RFC 3339's.
struct calendar_format {
  std::string_view name;
  std::string_view example;
  bool (*accepts)(std::string_view text);
};

/// Null for any other format, which is a mere annotation.
[[nodiscard]] const calendar_format* find_calendar_format(std::string_view name);

}  // namespace runnel::validation
