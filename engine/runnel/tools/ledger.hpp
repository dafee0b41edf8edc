#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <runnel/base/expected.hpp>

namespace runnel::tools {

/// How far a mutation has come.
enum class stage : std::uint8_t {
  pending,  ///< It waits for a person.
  denied,
  ready,    ///< It may run when it is next presented.
  started,  ///< It is running, or else its outcome is unknown.
  done,
  failed,
  compensating,  ///< Its compensation is running, or else that outcome is unknown.
  compensated,
  compensation_failed,
};

/// As ledgers store them.
inline constexpr std::array<std::string_view, 9> stage_names{
    "pending",      "denied",      "ready",
    "started",      "done",        "failed",
    "compensating", "compensated", "compensation_failed"};

[[nodiscard]] constexpr std::string_view to_string(stage of) {
  return stage_names[static_cast<std::size_t>(of)];
}

/// One mutation.
struct entry {
  std::string key{};
  std::string operation{};
  std::string principal{};
  std::string tool{};
  std::string call_id{};
  std::string arguments{};  ///< Compact JSON. They never change.
  std::string digest{};     ///< Of the tool's name and the canonical arguments.
  tools::stage stage = stage::pending;
  std::string reviewer{};  ///< Who approved or denied it.
  std::string output{};    ///< JSON, once it is `done`.
  std::string error{};     ///< Why it, or its compensation, failed.

  bool operator==(const entry&) const = default;
};

/// What a call id stands for.
struct binding {
  std::string key{};
  std::string digest{};

  bool operator==(const binding&) const = default;
};

/// The memory that keeps a mutation from running twice. Threads and processes may share one.
/// A write must be durable before it returns.
class ledger {
 public:
  /// The sole right to change one entry, until it is destroyed.
  class hold {
   public:
    virtual ~hold() = default;
  };

  virtual ~ledger() = default;

  /// Waits for the key's other holder, if any; null if `patience` ran out. A hold must end when
  /// its process dies and never before: that is how a crash is told from a slow handler.
  [[nodiscard]] virtual expected<std::unique_ptr<hold>> acquire(
      std::string_view key, std::chrono::milliseconds patience) = 0;

  [[nodiscard]] virtual expected<std::optional<entry>> find(std::string_view key) = 0;

  /// Adds or replaces the entry, whose key the caller holds.
  [[nodiscard]] virtual expected<void> store(const entry& latest) = 0;

  /// Binds the id unless it is bound already, atomically, and returns the binding in force.
  [[nodiscard]] virtual expected<binding> bind(std::string_view operation, std::string_view call_id,
                                               const binding& proposed) = 0;

  /// Each lists entries in the order in which they were last stored.
  [[nodiscard]] virtual expected<std::vector<entry>> of_operation(std::string_view operation) = 0;
  [[nodiscard]] virtual expected<std::vector<entry>> at_stage(stage wanted) = 0;
};

/// Opens or creates an SQLite ledger, on a local file system. A new one is private to its owner.
/// Fails on a file that is something else, or has a later format.
[[nodiscard]] expected<std::shared_ptr<ledger>> open_ledger(const std::filesystem::path& file);

}  // namespace runnel::tools
