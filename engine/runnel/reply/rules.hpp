#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <runnel/formats/event.hpp>
#include <runnel/json/limits.hpp>

namespace runnel {

/// The caller's own check of meaning. It sees each `value` or `end` at `pointer` after the schema
/// has passed it and before it is delivered. An objection ends the reply as `invalid`. If it
/// throws, that counts as a handler's throwing.
struct check {
  std::string pointer{};  ///< `*` stands for any index or key; empty is the whole document.
  std::function<std::optional<std::string>(const event&)> objection{};
};

/// How a reply is read, beyond its format and schema.
struct rules {
  std::vector<check> checks{};
  /// Stop the reply, as `cancelled`, once a value has finished at each of these pointers.
  /// If one never comes, the reply runs to its end.
  std::vector<std::string> until{};
  runnel::limits limits{};
  runnel::guards guards{};
};

}  // namespace runnel
