#include <runnel/reply/event_queue.hpp>

#include <utility>

namespace runnel {
namespace {

bool has_number(const detail::event_fields& fields) {
  return fields.kind == event_kind::value && fields.type == json::type::number;
}

bool has_path(const detail::event_fields& fields) {
  return fields.kind != event_kind::thought && fields.kind != event_kind::restart;
}

std::string_view text_of(const detail::event_fields& fields) {
  if (has_number(fields)) return fields.number.digits();
  return fields.type == json::type::string ? fields.text : std::string_view{};
}

}  // namespace

event_queue::trail& event_queue::trail_of(const detail::event_fields& fields) {
  const std::size_t index = fields.call != nullptr ? fields.call->index + 1 : 0;
  if (index >= trails_.size()) trails_.resize(index + 1);
  return trails_[index];
}

void event_queue::push(const event& next) {
  if (empty()) {
    entries_.clear();
    bytes_.clear();
    next_ = next_byte_ = 0;
  }
  const detail::event_fields& fields = *next.fields_;
  if (fields.kind == event_kind::restart) {
    for (trail& each : trails_) each.in_string = false;
  }

  // A path differs from the one before it in its last step at most, so only that is kept.
  bool repeats_path = fields.path.empty() || fields.kind == event_kind::end;
  if (has_path(fields)) {
    const bool was_in_string =
        std::exchange(trail_of(fields).in_string, fields.kind == event_kind::text);
    repeats_path |= was_in_string && fields.source != nullptr;
  }
  const json::path_step last = repeats_path ? json::path_step{0} : fields.path.back();
  const std::string_view text = text_of(fields);
  entries_.push_back(
      {fields, fields.path.size(), last, repeats_path, last.key().size(), text.size()});
  if (!last.is_index()) bytes_ += last.key();
  if (!text.empty()) bytes_ += text;
}

std::optional<event> event_queue::pop() {
  if (empty()) return std::nullopt;
  entry& oldest = entries_[next_++];
  detail::event_fields& fields = oldest.fields;
  const std::string_view key{bytes_.data() + next_byte_, oldest.key_size};
  fields.text = {key.data() + key.size(), oldest.text_size};
  next_byte_ += oldest.key_size + oldest.text_size;

  if (has_number(fields)) {
    fields.number = {fields.text, fields.number.significand(), fields.number.scale()};
  }
  trail& path = trail_of(fields);
  if (!oldest.repeats_path) {
    while (path.steps.size() < oldest.depth) {
      path.steps.emplace_back();
      path.keys.push_back(std::make_unique<std::string>());
    }
    const std::size_t level = oldest.depth - 1;
    path.steps[level] = oldest.last_step.is_index()
                            ? oldest.last_step
                            : json::path_step{path.keys[level]->assign(key)};
  }
  fields.path = {path.steps.data(), oldest.depth};
  return event{fields};
}

}  // namespace runnel
