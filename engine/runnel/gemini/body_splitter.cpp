#include <runnel/gemini/body_splitter.hpp>

#include <utility>

#include <runnel/json/characters.hpp>
#include <runnel/json/text.hpp>

namespace runnel::gemini {
namespace {

bool is_one_of(char c, std::string_view set) { return set.find(c) != std::string_view::npos; }

bool is_message(std::string_view data) {
  return data.starts_with('{') || (!json::trimmed(data).empty() && json::trimmed(data) != "[DONE]");
}

}  // namespace

body_splitter::status body_splitter::next(std::string_view& input, sse::event& message) {
  if (head_.size() < 2) head_ += input.substr(0, 2 - head_.size());
  while (!input.empty()) {
    switch (place_) {
      case place::start: read_start(input); break;
      case place::object: return read_object(input, message);
      case place::array:
      case place::after_array:
        if (!read_between_elements(input)) return status::malformed;
        break;
      case place::events:
        switch (framer_.next(input, message)) {
          case sse::framer::status::more: break;
          case sse::framer::status::too_large: return status::too_large;
          case sse::framer::status::bare_json: begin_object(); break;
          case sse::framer::status::event:
            looks_foreign_ = false;
            if (is_message(message.data)) return status::message;
        }
    }
  }
  return status::more;
}

void body_splitter::read_start(std::string_view& input) {
  const char first = input.front();
  if (mark_bytes_ < json::byte_order_mark.size() && first == json::byte_order_mark[mark_bytes_]) {
    ++mark_bytes_;
  } else if (first == '[') {
    place_ = place::array;
  } else if (!is_one_of(first, json::whitespace)) {
    place_ = place::events;
    looks_foreign_ = !is_one_of(first, "{:deir");  // data, event, id, retry
    return;
  }
  input.remove_prefix(1);
}

bool body_splitter::read_between_elements(std::string_view& input) {
  const char first = input.front();
  const bool in_array = place_ == place::array;
  if (in_array && first == '{') {
    begin_object();
    return true;
  }
  if (in_array && first == ']') place_ = place::after_array;
  input.remove_prefix(1);
  return is_one_of(first, json::whitespace) || (in_array && is_one_of(first, ",]"));
}

void body_splitter::begin_object() {
  around_object_ = std::exchange(place_, place::object);
  extent_ = {};
  object_.clear();
}

body_splitter::status body_splitter::read_object(std::string_view& input, sse::event& message) {
  const std::size_t length = extent_.scan(input);
  if (object_.size() + length > max_message_bytes_) return status::too_large;
  object_.append(input.substr(0, length));
  input.remove_prefix(length);
  if (extent_.is_open()) return status::more;
  place_ = around_object_;
  message = {object_.view(), {}};
  return status::message;
}

body_splitter::ending body_splitter::finish(sse::event& last) {
  last = {};
  if (json::looks_like_utf16(head_)) return ending::foreign;
  if (place_ == place::start || place_ == place::after_array) return ending::clean;
  if (place_ != place::events) return looks_foreign_ ? ending::foreign : ending::cut;

  bool is_clean = framer_.finish(last);
  if (!is_message(last.data)) {
    last = {};
    if (looks_foreign_) return ending::foreign;
  } else if (!json::is_valid(last.data)) {
    is_clean = std::string_view{"[DONE]"}.starts_with(last.data);
    last = {};
  }
  return is_clean ? ending::clean : ending::cut;
}

void body_splitter::reset() {
  framer_.reset();
  place_ = place::start;
  mark_bytes_ = 0;
  head_.clear();
  looks_foreign_ = false;
}

}  // namespace runnel::gemini
