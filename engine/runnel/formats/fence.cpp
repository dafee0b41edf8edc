#include <runnel/formats/fence.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include <runnel/json/characters.hpp>
#include <runnel/json/syntax_error.hpp>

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

prose_reader::prose_reader(const reader_options& options, fence_finder fence,
                           std::string_view openers)
    : fence_(fence),
      openers_(openers),
      max_foreword_bytes_(options.tools_offered ? SIZE_MAX : options.guards.prose_bytes) {}

void prose_reader::reset(std::size_t offset) {
  content_.reset();
  position_ = offset;
  fence_.reset(offset);
}

std::optional<fault> prose_reader::read_foreword(std::string_view text) {
  content_ = fence_.find(text);
  if (content_.value_or(text.size()) - position_ <= max_foreword_bytes_) return std::nullopt;
  return fault{fault::kind::runaway,
               {},
               position_,
               "prose_bytes",
               fmt::format("prose runs for over {} bytes with no document (guards.prose_bytes)",
                           max_foreword_bytes_)};
}

void prose_reader::close_fence(std::size_t offset) {
  place_ = place::closing_fence;
  position_ = offset;
}

std::optional<fault> prose_reader::read_afterword(std::string_view text) {
  for (;;) {
    if (place_ == place::prose) {
      const auto opened = fence_.find(text);
      if (!opened) return std::nullopt;
      if (fence_.was_named()) return second_document(*opened);
      place_ = place::later_fence;
      position_ = *opened;
    }
    if (place_ == place::closing_fence) {
      if (!skip("`", text)) return std::nullopt;
      place_ = place::after_fence;
      fence_.reset(position_);
    }
    if (!skip(json::whitespace, text)) return std::nullopt;
    if (openers_.find(text[position_]) != std::string_view::npos) return second_document(position_);
    if (place_ == place::later_fence) fence_.skip_fence();
    place_ = place::prose;
  }
}

/// Moves past any of `characters`. Returns false if that reaches the end of the text.
bool prose_reader::skip(std::string_view characters, std::string_view text) {
  position_ = std::min(text.find_first_not_of(characters, position_), text.size());
  return position_ != text.size();
}

fault no_document(std::size_t offset) {
  return {
      .what = fault::kind::unfinished, .offset = offset, .message = "the reply holds no document"};
}

fault second_document(std::size_t offset) {
  return {.offset = offset, .message = "a second document follows the first"};
}

fault runaway_whitespace(std::size_t offset, const guards& passed) {
  const json::syntax_error runaway{json::syntax_error::kind::runaway_whitespace, offset};
  return {fault::kind::runaway, {}, offset, "whitespace_bytes", describe(runaway, {}, {}, passed)};
}

}  // namespace runnel::formats
