#pragma once

#include <cstddef>
#include <mutex>
#include <optional>
#include <string>

#include <runnel/tools/detail/office.hpp>

namespace runnel::tools::detail {

/// One call's way through the gate. A step that returns false has made the decision.
class passage {
 public:
  passage(const office& at, const context& trusted, const function_call& call)
      : office_(at), trusted_(trusted), call_(call), made_{.call_id = call.id, .tool = call.name} {}

  /// The hurdles that need none of the application's code: name and schema.
  bool screen();

  /// For a screened call, in place of `proceed`: an earlier call of the turn has the same id.
  void follow(const passage& first);

  /// The other hurdles, and the run. `rank` counts the equal calls before this one in its turn,
  /// and `asking` keeps the turn's questions to a person apart.
  void proceed(std::size_t rank, std::mutex& asking);

  /// Empty unless it passed `screen`.
  [[nodiscard]] const std::string& digest() const { return digest_; }
  [[nodiscard]] bool is_parallel() const { return tool_ == nullptr || tool_->parallel; }
  [[nodiscard]] const decision& made() const { return made_; }

 private:
  void read();
  void mutate(std::size_t rank, std::mutex& asking);

  bool is_wanted();
  bool is_meaningful();
  bool is_authorized();
  bool choose_key(std::size_t rank);
  bool began_earlier() const;
  bool bind_id();
  bool is_still_to_run(held_entry& held);
  bool is_approved(held_entry& held, std::mutex& asking);
  void run_recorded(held_entry& held);
  bool invoke(const json::tree& arguments);

  bool end(verdict as, hurdle at, std::string message);
  bool refuse(hurdle at, std::string message) {
    return end(verdict::refused, at, std::move(message));
  }
  bool refuse(const fault& found);
  bool refuse_reused_id();
  bool leave_unknown();

  const office& office_;
  const context& trusted_;
  const function_call& call_;
  const tool* tool_ = nullptr;
  json::tree arguments_;
  std::string digest_;
  std::string key_;
  decision made_;
};

}  // namespace runnel::tools::detail
