#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace runnel {

/// What makes a document invalid, and where.
struct fault {
  enum class kind : std::uint8_t {
    malformed,
    unfinished,  ///< The reply ended normally, but its document is empty or still open.
    repeated_key,
    schema,
    check,    ///< One of the caller's own checks refused it.
    runaway,  ///< A guard stopped it.
    limit,
  };

  kind what = kind::malformed;
  std::string path{};      ///< A JSON Pointer.
  std::size_t offset = 0;  ///< In bytes from the start of the reply's text.
  std::string keyword{};   ///< The schema keyword, guard or limit, where one applies.
  std::string message{};   ///< What was expected and what came. It may quote the model.

  bool operator==(const fault&) const = default;
};

[[nodiscard]] constexpr std::string_view to_string(fault::kind of) {
  constexpr std::array names{"malformed", "unfinished", "repeated_key", "schema",
                             "check",     "runaway",    "limit"};
  return names[static_cast<std::size_t>(of)];
}

}  // namespace runnel
