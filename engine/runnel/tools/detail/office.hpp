#pragma once

#include <exception>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <string_view>
#include <type_traits>
#include <utility>

#include <runnel/tools/gate.hpp>

namespace runnel::tools::detail {

/// Unwinds to the gate's members, none of which lets it out.
struct ledger_error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

template <class T>
T must(expected<T> answer) {
  if (!answer) throw ledger_error{answer.error().message};
  if constexpr (!std::is_void_v<T>) return std::move(*answer);
}

/// Calls the application's code, and gives what it throws as a failure.
template <class Callback, class... Args>
auto guarded(const Callback& callback, const Args&... args)
    -> expected<std::invoke_result_t<const Callback&, const Args&...>> {
  using answer = expected<std::invoke_result_t<const Callback&, const Args&...>>;
  try {
    return answer{tl::in_place, callback(args...)};
  } catch (const std::exception& error) {
    return fail(error.what());
  } catch (...) {
    return fail("an exception that is no std::exception");
  }
}

/// An entry, and the right to change it.
struct held_entry : entry {
  std::unique_ptr<ledger::hold> hold{};
};

/// What all of a gate's calls share, and the steps that more than one of its members take.
class office {
 public:
  explicit office(gate_options chosen) : options(std::move(chosen)) {}

  [[nodiscard]] const tool* find_tool(std::string_view name) const;

  /// The entry with `fresh`'s key, or `fresh` if there is none.
  [[nodiscard]] held_entry take(entry fresh) const;
  /// The entry must exist.
  [[nodiscard]] held_entry take(std::string_view key) const;
  void advance(held_entry& held, stage to) const;

  void record_review(held_entry& held, const review& answer) const;
  void record_finding(held_entry& held, const finding& found) const;

  /// Asks the tool about an entry that is `started`, and records what it finds.
  /// Fails if the entry stays as it was.
  [[nodiscard]] expected<void> reconcile(held_entry& held, const context& trusted) const;

  void audit(const decision& made, const context& trusted, std::string_view arguments) const;
  void audit(action taken, const decision& made, const entry& about) const;

  const gate_options options;

 private:
  mutable std::mutex audit_mutex_;
};

/// Throws `ledger_error` if they are damaged.
[[nodiscard]] json::tree arguments_of(const entry& stored);

}  // namespace runnel::tools::detail
