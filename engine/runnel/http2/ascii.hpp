#pragma once

#include <string>
#include <string_view>

namespace runnel::http2 {

/// Whatever the locale.
[[nodiscard]] inline std::string lower_case(std::string_view text) {
  std::string lowered{text};
  for (char& each : lowered) {
    if (each >= 'A' && each <= 'Z') each = static_cast<char>(each - 'A' + 'a');
  }
  return lowered;
}

/// Whether a header may carry it: printable ASCII, with no blank at either end.
[[nodiscard]] inline bool is_header_value(std::string_view text) {
  for (const char each : text) {
    if (each < ' ' || each > '~') return false;
  }
  return !text.starts_with(' ') && !text.ends_with(' ');
}

/// Whether it is an HTTP token in lower case.
[[nodiscard]] inline bool is_header_name(std::string_view text) {
  return !text.empty() && text.find_first_not_of(
                              "abcdefghijklmnopqrstuvwxyz0123456789"
                              "!#$%&'*+-.^_`|~") == std::string_view::npos;
}

}  // namespace runnel::http2
