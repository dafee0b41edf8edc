#pragma once

#include <yaml.h>

#include <boost/context/fiber.hpp>
#include <cstdint>
#include <string_view>

namespace runnel::markup {

/// Gets events from libyaml while the text grows. libyaml pulls its input, so it runs on a fiber
/// that is put aside when the text runs out. Nothing but libyaml runs there.
class yaml_events {
 public:
  enum class status : std::uint8_t { event, starved, failed };

  yaml_events();
  yaml_events(const yaml_events&) = delete;
  yaml_events& operator=(const yaml_events&) = delete;
  ~yaml_events();

  /// `text` is all of it so far, and `is_all` says that no more will come.
  [[nodiscard]] status next(std::string_view text, bool is_all);

  /// Valid until the next call of `next`.
  [[nodiscard]] const yaml_event_t& event() const { return event_; }

  /// If the event is a scalar, how it is written.
  [[nodiscard]] std::string_view scalar_source() const { return scalar_source_; }

  /// After a failure: what it was, and where, in bytes.
  [[nodiscard]] std::string_view problem() const { return problem_; }
  [[nodiscard]] std::size_t problem_offset(std::string_view text) const;

  [[nodiscard]] static std::size_t offset_of(const yaml_mark_t& mark, std::string_view text);

 private:
  static int supply(void* self, unsigned char* buffer, std::size_t capacity, std::size_t* size);
  [[nodiscard]] std::size_t next_chunk(std::size_t capacity) const;
  void locate_scalar();
  void restore_old_breaks();
  void yield(status reason);

  yaml_parser_t parser_{};
  yaml_event_t event_{};
  boost::context::fiber other_side_;  ///< libyaml's fiber, or while that runs, the caller.
  status status_ = status::starved;
  std::string_view problem_;

  std::string_view text_;
  std::string_view scalar_source_;
  std::size_t scalar_end_ = 0;        ///< Of the latest scalar, in bytes.
  std::size_t scalar_end_index_ = 0;  ///< The same in characters, as libyaml counts.
  std::size_t supplied_ = 0;
  std::size_t directives_ = 0;
  bool is_in_document_ = false;
  bool has_old_breaks_ = false;
  bool is_all_ = false;
  bool is_abandoned_ = false;
};

}  // namespace runnel::markup
