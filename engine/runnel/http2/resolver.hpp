#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <runnel/base/expected.hpp>

namespace runnel::http2 {

/// Finds the addresses of one host, for any thread. A lookup cannot be interrupted, so it runs on a
/// thread that nothing waits for, and all who ask meanwhile share its answer.
class resolver {
 public:
  using answer = expected<std::vector<std::string>>;
  using lookup = std::function<answer(const std::string& host)>;

  /// Dropping it withdraws the question. The callback is then gone, and is not running.
  using ticket = std::shared_ptr<void>;

  /// Asks the system.
  resolver();
  explicit resolver(lookup blocking);

  /// `on_answer` runs on the lookup's thread, and must neither ask nor drop a ticket.
  [[nodiscard]] ticket ask(const std::string& host,
                           std::function<void(const answer&)> on_answer) const;

 private:
  struct state;

  std::shared_ptr<state> state_;
};

}  // namespace runnel::http2
