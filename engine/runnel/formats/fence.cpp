#include <runnel/formats/fence.hpp>

#include <algorithm>
#include <utility>

namespace runnel::formats {
namespace {

char lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

bool is_name_character(char c) {
  return (lower(c) >= 'a' && lower(c) <= 'z') || (c >= '0' && c <= '9') || c == '+' || c == '_';
}

bool spells(std::string_view written, std::string_view name) {
  return std::ranges::equal(written, name, {}, lower);
}

}  // namespace

std::optional<std::size_t> fence_finder::find(std::string_view text) {
  constexpr std::size_t fence_length = 3;
  for (; position_ < text.size(); ++position_) {
    const char c = text[position_];
    if (!in_name_) {
      if (c == '`') {
        ++backticks_;
        continue;
      }
      const bool after_fence = std::exchange(backticks_, 0) >= fence_length;
      if (!after_fence || std::exchange(in_other_fence_, false)) continue;
      in_name_ = true;
      name_begin_ = position_;
    }
    if (c == ' ' && position_ == name_begin_) ++name_begin_;  // Blanks may precede the name.
    if (position_ < name_begin_ || is_name_character(c)) continue;
    in_name_ = false;
    const std::string_view name = text.substr(name_begin_, position_ - name_begin_);
    if (name.empty() || spells(name, language_) || spells(name, alias_)) return position_;
    in_other_fence_ = true;
    backticks_ = c == '`' ? 1 : 0;
  }
  return std::nullopt;
}

void fence_finder::reset(std::size_t offset) {
  *this = fence_finder{language_, alias_};
  position_ = offset;
}

}  // namespace runnel::formats
