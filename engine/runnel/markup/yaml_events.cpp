#include <runnel/markup/yaml_events.hpp>

#include <algorithm>
#include <boost/context/fixedsize_stack.hpp>
#include <memory>
#include <new>
#include <utility>

#include <runnel/schema/token.hpp>

namespace runnel::markup {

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
  return status_;
}

std::size_t yaml_events::problem_offset(std::string_view text) const {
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
  events.supplied_ += *size;
  return 1;
}

/// libyaml refuses a forbidden character as soon as it is supplied. So that the events before it
/// do not depend on how the text was cut, a chunk ends before anything that may be one.
std::size_t yaml_events::next_chunk(std::size_t capacity) const {
  const std::string_view rest = text_.substr(supplied_, capacity);
  if (rest.empty()) return 0;
  const auto* const end = std::find_if(rest.begin() + 1, rest.end(), [](char c) {
    return (static_cast<unsigned char>(c) < ' ' && c != '\n') || c == '%' || c == '\x7f' ||
           c == '\xc2' || c == '\xef';
  });
  return end - rest.begin();
}

void yaml_events::yield(status reason) {
  status_ = reason;
  other_side_ = std::move(other_side_).resume();
}

}  // namespace runnel::markup
