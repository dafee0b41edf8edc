#pragma once

#include <any>
#include <cstdint>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <runnel/base/expected.hpp>
#include <runnel/json/tree.hpp>
#include <runnel/schema/schema.hpp>

namespace runnel::tools {

/// What the application knows to be true. Nothing in it may come from the model.
struct context {
  /// Required. Names the job in hand, such as a ticket or a request's idempotency key. Use the
  /// same id whenever that job is tried again, and never for another job.
  std::string operation{};
  std::string principal{};  ///< On whose behalf the calls are made.
  std::any data{};          ///< Whatever else the authorizer and the tools need.
  /// If set, all other tools count as unknown.
  std::optional<std::vector<std::string>> offered{};
  std::stop_token stop{};  ///< After a stop request, no further call begins.
};

enum class effect : std::uint8_t {
  consequential,  ///< A mutation that a person must approve.
  mutation,       ///< Recorded in the ledger, and run at most once.
  read,           ///< Changes nothing, so it is not recorded and may run again.
};

/// A call whose arguments have passed the tool's schema. Valid until the callback returns.
struct invocation {
  const tools::context& context;
  const json::tree& arguments;
  /// The same for every try of one mutation: pass it on as an idempotency key, and look for it
  /// when reconciling. Empty for a read, and in `tool::check` and `tool::key`.
  std::string_view key;
};

/// What became of a mutation that began and has no recorded result.
struct finding {
  enum class kind : std::uint8_t { undecided, happened, did_not_happen };

  kind what = kind::undecided;
  std::string output{};

  /// `output` is the JSON that the handler would have returned.
  [[nodiscard]] static finding happened(std::string output) {
    return {kind::happened, std::move(output)};
  }
  /// Lets the call run again, so be sure that the first try cannot still take effect.
  [[nodiscard]] static finding did_not_happen() { return {kind::did_not_happen, {}}; }
};

/// A function that the model may ask for. Only `name` and `run` are required. The callbacks may
/// block. See `typed_tool` for one that takes a struct, and `awaited` for a coroutine.
struct tool {
  std::string name{};
  std::string description{};
  /// Must be closed: every object in it has `"additionalProperties": false`, or is a map below the
  /// root whose values are closed. None for no arguments.
  std::optional<schema> parameters{};
  tools::effect effect = effect::consequential;
  bool parallel = false;  ///< May run at the same time as neighbouring calls that also may.

  /// An objection to the arguments, which the model gets to read. This is the place to compare
  /// them with the context: whether that order belongs to this user. It must change nothing.
  std::function<std::optional<std::string>(const invocation&)> check{};

  /// What makes two mutations the same, such as an order's number. It holds across operations.
  std::function<std::string(const invocation&)> key{};

  /// Returns JSON text, or a failure that the model gets to read. A failure says that nothing
  /// changed. If that is in doubt, throw: a mutation is then `unknown`.
  std::function<expected<std::string>(const invocation&)> run{};

  /// Finds out what became of an `unknown` call.
  std::function<finding(const invocation&)> reconcile{};

  /// Undoes a call that gave `output`.
  std::function<expected<void>(const invocation&, std::string_view output)> compensate{};
};

}  // namespace runnel::tools
