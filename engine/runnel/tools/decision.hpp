#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include <runnel/gemini/function.hpp>

namespace runnel::tools {

enum class verdict : std::uint8_t {
  done,
  failed,    ///< The handler reported a failure.
  refused,   ///< A check failed, and nothing ran.
  pending,   ///< It waits for a person's approval.
  unknown,   ///< It began, and nobody knows whether it took effect.
  deferred,  ///< Nothing ran: the ledger failed or was busy, or the caller asked to stop.
};

[[nodiscard]] constexpr std::string_view to_string(verdict of) {
  constexpr std::array names{"done", "failed", "refused", "pending", "unknown", "deferred"};
  return names[static_cast<std::size_t>(of)];
}

/// What a call must pass.
enum class hurdle : std::uint8_t {
  none,
  finish,  ///< The turn finished normally.
  name,
  schema,
  meaning,  ///< The tool's own `check`.
  authorization,
  identity,  ///< Its id and its key stand for no other call.
  approval,
  ledger,
};

[[nodiscard]] constexpr std::string_view to_string(hurdle of) {
  constexpr std::array names{"none",          "finish",   "name",     "schema", "meaning",
                             "authorization", "identity", "approval", "ledger"};
  return names[static_cast<std::size_t>(of)];
}

/// What the gate did with one call.
struct decision {
  std::string call_id{};
  std::string tool{};
  tools::verdict verdict = verdict::refused;
  hurdle stopped_at = hurdle::none;
  bool repeat = false;    ///< The result is that of an earlier run.
  std::string output{};   ///< JSON, if it is `done`.
  std::string message{};  ///< Otherwise why not, in words for the model.
  std::string detail{};   ///< An exception's or the ledger's words, which the model never gets.
  std::string path{};     ///< Of the argument that broke the schema.
  std::string keyword{};
  std::string key{};  ///< In the ledger, if the call came that far.

  /// Whether the model can be told. If not, present the turn again later.
  [[nodiscard]] bool is_settled() const {
    return verdict == verdict::done || verdict == verdict::failed || verdict == verdict::refused;
  }

  /// What the model is told. A repeat reads `{"repeat":true,"result":...}`.
  [[nodiscard]] function_result answer() const;
};

enum class action : std::uint8_t { call, review, reconciliation, compensation };

[[nodiscard]] constexpr std::string_view to_string(action of) {
  constexpr std::array names{"call", "review", "reconciliation", "compensation"};
  return names[static_cast<std::size_t>(of)];
}

/// A decision without its content: no argument values, results, messages or signatures.
/// The model wrote `tool`, `call_id` and the keys in `path`, so each is cut to 256 bytes.
struct audit_record {
  tools::action action = action::call;
  std::string operation{};
  std::string principal{};
  std::string tool{};
  std::string call_id{};
  tools::verdict verdict = verdict::refused;
  hurdle stopped_at = hurdle::none;
  bool repeat = false;
  std::string path{};
  std::string keyword{};
  std::string reviewer{};
  std::string arguments{};  ///< Only with `gate_options::audit_arguments`.

  /// One line, without the members that are empty.
  [[nodiscard]] std::string to_json() const;
};

}  // namespace runnel::tools
