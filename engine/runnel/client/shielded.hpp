#pragma once

#include <exception>
#include <optional>
#include <string>

namespace runnel::detail {

/// Runs the application's code, whose exceptions must not unwind the client's threads.
/// Returns what it threw, if it did.
template <class Code>
std::optional<std::string> shielded(Code&& code) {
  try {
    code();
    return std::nullopt;
  } catch (const std::exception& thrown) {
    return thrown.what();
  } catch (...) {
    return "an exception of an unknown type";
  }
}

}  // namespace runnel::detail
