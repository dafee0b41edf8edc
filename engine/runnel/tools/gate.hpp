#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <runnel/base/expected.hpp>
#include <runnel/gemini/function.hpp>
#include <runnel/reply/result.hpp>
#include <runnel/tools/decision.hpp>
#include <runnel/tools/ledger.hpp>
#include <runnel/tools/tool.hpp>

namespace runnel::tools {

namespace detail {
class office;
}

/// A person's answer.
struct review {
  bool approved = false;
  std::string reviewer{};  ///< Required.
};

struct gate_options {
  std::vector<tool> tools{};

  /// Whether this context may use this tool. It is not shown the arguments, so nothing that the
  /// model wrote can sway it. Without one, nothing runs.
  std::function<bool(const context&, const tool&)> authorizer{};

  /// Asks a person about a pending call, each time that it is presented. If there is no answer
  /// yet, or no approver, the call waits in the ledger for `gate::decide`.
  std::function<std::optional<review>(const entry&)> approver{};

  std::shared_ptr<tools::ledger> ledger{};  ///< Required unless every tool is a read.

  /// Gets each decision once it is made, one at a time. What it throws reaches the gate's caller.
  std::function<void(const audit_record&)> audit{};
  bool audit_arguments = false;

  std::size_t max_argument_bytes = std::size_t{1} << 20;
  std::size_t max_parallel = 8;  ///< Calls of one turn that run at once.
  /// How long to wait for another thread or process that is at work on the same mutation.
  std::chrono::milliseconds patience = std::chrono::seconds{30};
};

/// Decides which of the model's calls run, and runs them. Threads may share it, and then its
/// callbacks run on several at once; copies are the same gate.
///
/// - A call runs only if it passes every `hurdle`. A callback that throws never lets one through.
/// - A mutation is recorded before it runs and afterwards, and runs at most once for its key.
/// - Every member blocks, so call none from a client's callbacks, or from the gate's own.
class gate {
 public:
  /// Fails on a tool that lacks a name or a handler, or whose schema is not closed.
  [[nodiscard]] static expected<gate> create(gate_options options);

  /// For `request::tools.functions`.
  [[nodiscard]] std::vector<function_declaration> declarations() const;

  /// One decision for each call, in order; none unless the outcome is `requires_action`.
  /// It is safe to present a turn again. Fails only if the context names no operation.
  [[nodiscard]] expected<std::vector<decision>> present(const result& turn,
                                                        const context& trusted) const;

  /// Approves or denies a call that has not started. It runs when it is next presented.
  [[nodiscard]] expected<void> decide(std::string_view key, const review& answer) const;

  /// Settles an `unknown` call by what a person found out.
  [[nodiscard]] expected<void> resolve(std::string_view key, const finding& found) const;

  /// Undoes the operation's mutations, latest first, each at most once. There is a decision for
  /// each that took effect or may have; it is `refused` if its tool has no compensation.
  [[nodiscard]] expected<std::vector<decision>> compensate(const context& trusted) const;

 private:
  explicit gate(std::shared_ptr<const detail::office> office) : office_(std::move(office)) {}

  std::shared_ptr<const detail::office> office_;
};

}  // namespace runnel::tools
