#pragma once

#include <functional>
#include <string>

namespace bench {

/// One side of a row, ready to be timed. Each call of `run` handles `units` of work, and returns
/// whether its output was right.
struct subject {
  std::size_t units;
  std::function<bool()> run;
  bool in_child_process = false;  ///< Only the processes that `run` waits for are then timed.
};

/// Called when the row is first needed, so that a filtered run builds only its own inputs.
using recipe = std::function<subject()>;

/// Adds a row to the table. It shows nanoseconds for each `unit`.
void measure(const std::string& name, const std::string& unit, recipe ours);

/// The same with something to compare it to. The row also shows how many times faster ours is.
void compare(const std::string& name, const std::string& unit, recipe ours,
             const std::string& baseline_name, recipe baseline);

}  // namespace bench
