#include <runnel/json/assembler.hpp>

#include <algorithm>

#include <runnel/json/characters.hpp>
#include <runnel/json/simd.hpp>

namespace runnel::json {

void assembler::reset(std::size_t offset) {
  state_ = state::value;
  start_ = position_ = offset;
  delivered_ = whitespace_ = depth_ = 0;
  has_escape_ = false;
  keys_.clear();
  error_.reset();
  halted_at_.clear();
}

std::string assembler::error_message(const text_buffer& text) const {
  return error_ ? describe(*error_, text.view(), limits_, guards_) : std::string{};
}

std::string_view assembler::delivered(const text_buffer& text) const {
  if (delivered_ == 0) return {};
  const std::string_view span = text.view().substr(0, delivered_);
  return span.substr(span.find_first_not_of(whitespace, start_));
}

std::string assembler::partial(const text_buffer& text) const {
  std::string document{delivered(text)};
  for (std::size_t level = depth_; level-- > 0;) document += steps_[level].is_index() ? ']' : '}';
  return document;
}

void assembler::follow(const text_buffer& text) {
  if (text.data() != text_) [[unlikely]]
    mend_views(text.data());
  // The NUL after the text is marked in both maps, so every search ends.
  const std::size_t blocks = (text.size() - position_) / simd::block_size + 1;
  if (blocks >= solid_.size()) [[unlikely]] {
    // A search loads eight bytes from anywhere in the last word, hence one more.
    string_stops_.resize(blocks + 1);
    solid_.resize(blocks + 1);
  }
  simd::classify(text.data() + position_, blocks, string_stops_.data(), solid_.data());
}

void assembler::mend_views(const char* moved_to) {
  const auto mended = [&](std::string_view key) {
    const std::size_t offset =
        reinterpret_cast<std::uintptr_t>(key.data()) - reinterpret_cast<std::uintptr_t>(text_);
    return offset < position_ ? std::string_view{moved_to + offset, key.size()} : key;
  };
  for (std::string_view& key : keys_.views()) key = mended(key);
  for (path_step& step : std::span{steps_.data(), depth_}) {
    if (!step.is_index()) step = path_step{mended(step.key())};
  }
  text_ = moved_to;
}

bool assembler::deepen() {
  if (depth_ >= limits_.depth) return false;
  steps_.resize(std::min(2 * depth_ + 8, limits_.depth));
  containers_.resize(steps_.size());
  return true;
}

void assembler::halt(std::size_t depth) {
  halted_at_ = json::path{steps_.data(), depth}.to_string();
  state_ = state::halted;
}

void assembler::give_up(syntax_error::kind what, std::size_t offset) {
  error_ = {what, offset};
  // Between two members, the last step still names the earlier one.
  const bool between_members = state_ == state::first_key || state_ == state::key ||
                               state_ == state::in_key || state_ == state::separator;
  halt(between_members ? depth_ - 1 : depth_);
}

}  // namespace runnel::json
