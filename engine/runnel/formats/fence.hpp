#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace runnel::formats {

/// Finds where a Markdown fence opens, in a text that grows. A fence counts if it names one of
/// the languages, in either case, or none. One in another language is passed over whole.
class fence_finder {
 public:
  /// The names are in lower case, and must outlive the finder.
  explicit fence_finder(std::string_view language, std::string_view alias = {})
      : language_(language), alias_(alias) {}

  /// Reads on from where it stopped. Returns the offset after the fence's backticks and name.
  [[nodiscard]] std::optional<std::size_t> find(std::string_view text);

  /// Whether the fence just found named its language.
  [[nodiscard]] bool was_named() const { return position_ != name_begin_; }

  /// Makes the next search start at `offset`, outside any fence.
  void reset(std::size_t offset = 0);

  /// Makes the next search pass over the rest of the fence just found.
  void skip_fence() { in_other_fence_ = true; }

 private:
  std::string_view language_;
  std::string_view alias_;
  std::size_t position_ = 0;
  std::size_t backticks_ = 0;
  std::size_t name_begin_ = 0;
  bool in_name_ = false;
  bool in_other_fence_ = false;
};

}  // namespace runnel::formats
