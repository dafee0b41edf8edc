#pragma once

#include <optional>

#include <runnel/sim/script.hpp>
#include <runnel/sim/server.hpp>

namespace runnel::sim::detail {

/// Fills in what `asked` says, from its path, headers and body. Returns the error with which the
/// service would refuse it, if any.
[[nodiscard]] std::optional<fault> take_in(request& asked, const server_options& options);

/// Notes the first reason to refuse a request, while the rest is still read.
class verdict {
 public:
  explicit verdict(bool strict) : strict_(strict) {}

  /// For a request that cannot be answered at all.
  void refuse(int status, std::string message) {
    if (!error_)
      error_ = {.kind = fault_kind::status, .status = status, .message = std::move(message)};
  }

  /// For one that only a strict server refuses.
  void object(std::string message, int status = 400) {
    if (strict_) refuse(status, std::move(message));
  }

  /// Objects to a member of `value` that is not among `names`, in either spelling.
  void allow_only(const json::tree& value, std::string_view place,
                  std::initializer_list<std::string_view> names);

  [[nodiscard]] const std::optional<fault>& error() const { return error_; }

 private:
  bool strict_;
  std::optional<fault> error_;
};

/// Objects unless each call has its result, in order.
void match_results(const std::vector<const json::tree*>& calls,
                   const std::vector<function_result>& results, verdict& found);

void read_generate(request& asked, verdict& found);
void read_interaction(request& asked, verdict& found);

}  // namespace runnel::sim::detail
