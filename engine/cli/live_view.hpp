#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include <cli/output.hpp>
#include <cli/page.hpp>

namespace runnel::cli {

/// Shows the document growing, with a status line beneath it. A finished row is printed once and
/// scrolls away; only the last few are redrawn, so a long document costs no more for each event.
class live_view final : public output {
 public:
  explicit live_view(const format& kind);

  event_handler handler() override { return *this; }
  void operator()(const event& next);
  void flush() override;
  void finish(const result& reply) override;

 private:
  using clock = std::chrono::steady_clock;

  struct container {
    std::string_view closer;
    bool is_empty = true;
  };

  void start_member(const event& next);
  void add_text(const event& next);
  void add_value(const event& next);
  void close_container(page& onto, std::size_t depth, style look) const;
  void abandon_document();
  void add_aside(std::string_view text, style look);
  void put_summary(const result& reply);
  [[nodiscard]] std::string footer() const;
  void draw(const std::string& transient);

  bool is_prose_;  ///< A string at the root is shown without quotes or escapes.
  screen screen_ = screen::measure();
  page page_{screen_};
  std::string finished_;
  std::vector<container> open_;
  bool in_string_ = false;
  std::size_t fields_ = 0;
  std::size_t transient_rows_ = 0;
  clock::time_point start_ = clock::now();
  std::optional<clock::duration> first_field_;
};

}  // namespace runnel::cli
