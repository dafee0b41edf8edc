#include <runnel/markup/yaml_events.hpp>

#include <algorithm>
#include <array>
#include <boost/context/fixedsize_stack.hpp>
#include <memory>
#include <new>
#include <utility>

#include <runnel/schema/token.hpp>

namespace runnel::markup {
namespace {

/// libyaml folds the characters that only YAML 1.1 took for line breaks. So it gets in their place
/// one that is as long, and that Unicode leaves unassigned.
struct old_break {
  std::string_view written;
  std::string_view stand_in;
};
constexpr std::array old_breaks{old_break{"\u0085", "\u07fb"}, old_break{"\u2028", "\ufdd0"},
                                old_break{"\u2029", "\ufdd1"}};

template <class Visit>
std::size_t for_each_match(std::string_view text, std::string_view sought, Visit visit) {
  std::size_t count = 0;
  for (auto at = text.find(sought); at != text.npos; at = text.find(sought, at + 1), ++count) {
    visit(at);
  }
  return count;
}

}  // namespace

yaml_events::yaml_events() {
  constexpr std::size_t stack_bytes = 128 << 10;  // libyaml's parser does not recurse.
  const auto run = [this](boost::context::fiber&& caller) {
    other_side_ = std::move(caller);
    while (!is_abandoned_) {
      const bool has_event = yaml_parser_parse(&parser_, &event_) != 0;
      if (!is_abandoned_) yield(has_event ? status::event : status::failed);
    }
    return std::move(other_side_);
  };
  other_side_ = {std::allocator_arg, boost::context::fixedsize_stack{stack_bytes}, run};
  if (yaml_parser_initialize(&parser_) == 0) throw std::bad_alloc{};
  yaml_parser_set_encoding(&parser_, YAML_UTF8_ENCODING);
  yaml_parser_set_input(&parser_, supply, this);
}

yaml_events::~yaml_events() {
  // A failed read makes libyaml free what it holds; unwinding through it would not.
  is_abandoned_ = true;
  other_side_ = std::move(other_side_).resume();
  yaml_event_delete(&event_);
  yaml_parser_delete(&parser_);
}

yaml_events::status yaml_events::next(std::string_view text, bool is_all) {
  text_ = text;
  is_all_ = is_all;
  if (status_ == status::event) yaml_event_delete(&event_);
  other_side_ = std::move(other_side_).resume();
  if (event_.type == YAML_DOCUMENT_START_EVENT) is_in_document_ = true;
  if (event_.type == YAML_DOCUMENT_END_EVENT) is_in_document_ = false;
  if (parser_.error == YAML_MEMORY_ERROR) throw std::bad_alloc{};
  if (status_ == status::failed && problem_.empty()) problem_ = parser_.problem;
  if (status_ == status::event && event_.type == YAML_SCALAR_EVENT) {
    locate_scalar();
    if (has_old_breaks_) restore_old_breaks();
  }
  return status_;
}

std::size_t yaml_events::problem_offset(std::string_view text) const {
  if (parser_.error == YAML_NO_ERROR) return scalar_end_ - scalar_source_.size();
  return parser_.error == YAML_READER_ERROR ? parser_.problem_offset
                                            : offset_of(parser_.problem_mark, text);
}

std::size_t yaml_events::offset_of(const yaml_mark_t& mark, std::string_view text) {
  return validation::first_characters(text, static_cast<std::int64_t>(mark.index)).size();
}

int yaml_events::supply(void* self, unsigned char* buffer, std::size_t capacity,
                        std::size_t* size) {
  // libyaml compares each directive with all before it.
  constexpr std::size_t max_directives = 1024;
  yaml_events& events = *static_cast<yaml_events*>(self);
  while (!events.is_abandoned_ && !events.is_all_ && events.supplied_ == events.text_.size()) {
    events.yield(status::starved);
  }
  if (events.is_abandoned_) return 0;
  const std::string_view rest = events.text_.substr(events.supplied_);
  if (rest.starts_with('%') && !events.is_in_document_ && ++events.directives_ > max_directives) {
    events.problem_ = "too many directives";
    return 0;
  }
  *size = rest.copy(reinterpret_cast<char*>(buffer), events.next_chunk(capacity));
  for (const auto& [written, stand_in] : old_breaks) {
    if (!rest.starts_with(written)) continue;
    stand_in.copy(reinterpret_cast<char*>(buffer), *size);
    events.has_old_breaks_ = true;
  }
  events.supplied_ += *size;
  return 1;
}

/// libyaml refuses a forbidden character as soon as it is supplied. So that the events before it
/// do not depend on how the text was cut, a chunk ends before anything that may be one, or
/// an old break.
std::size_t yaml_events::next_chunk(std::size_t capacity) const {
  const std::string_view rest = text_.substr(supplied_, capacity);
  if (rest.empty()) return 0;
  const auto* const end = std::find_if(rest.begin() + 1, rest.end(), [](char c) {
    return (static_cast<unsigned char>(c) < ' ' && c != '\n') || c == '%' || c == '\x7f' ||
           c == '\xc2' || c == '\xe2' || c == '\xef';
  });
  return end - rest.begin();
}

void yaml_events::locate_scalar() {
  const auto move_to = [this](const yaml_mark_t& mark) {
    const std::size_t from =
        std::exchange(scalar_end_index_, std::max(scalar_end_index_, mark.index));
    const std::string_view passed = validation::first_characters(
        text_.substr(scalar_end_), static_cast<std::int64_t>(scalar_end_index_ - from));
    scalar_end_ += passed.size();
    return passed;
  };
  move_to(event_.start_mark);
  scalar_source_ = move_to(event_.end_mark);
}

void yaml_events::restore_old_breaks() {
  char* const value = reinterpret_cast<char*>(event_.data.scalar.value);
  for (const old_break& each : old_breaks) {
    const std::size_t hidden = for_each_match(scalar_source_, each.written, [](std::size_t) {});
    if (hidden == 0) continue;
    const std::size_t restored =
        for_each_match({value, event_.data.scalar.length}, each.stand_in,
                       [&](std::size_t at) { each.written.copy(value + at, each.written.size()); });
    if (restored > hidden || scalar_source_.find(each.stand_in) != std::string_view::npos) {
      status_ = status::failed;
      problem_ = "a scalar holds both a Unicode line break and an unassigned character";
    }
  }
}

void yaml_events::yield(status reason) {
  status_ = reason;
  other_side_ = std::move(other_side_).resume();
}

}  // namespace runnel::markup
