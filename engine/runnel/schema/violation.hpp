#pragma once

#include <string>

namespace runnel::validation {

/// Why a document cannot satisfy its schema.
struct violation {
  std::string keyword{};
  std::string message{};  ///< What was expected and what came.

  bool operator==(const violation&) const = default;
};

}  // namespace runnel::validation
