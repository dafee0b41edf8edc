#include <runnel/client/recorder.hpp>

#include <fmt/core.h>

#include <cstdint>
#include <tuple>

namespace runnel::detail {

// The decoder has the limit on a message's size, and stops the splitter with it.
recorder::recorder(sink to)
    : sink_(std::move(to)),
      messages_(sink_ ? std::make_unique<gemini::body_splitter>(SIZE_MAX) : nullptr) {}

bool recorder::pass_on_messages(std::string_view bytes,
                                function_ref<bool(std::string_view)> decode) {
  while (!bytes.empty()) {
    const std::string_view before = bytes;
    sse::event message;
    const auto status = messages_->next(bytes, message);
    if (!decode(before.substr(0, before.size() - bytes.size()))) return false;
    if (status == gemini::body_splitter::status::message) sound_ = size_ - bytes.size();
  }
  return true;
}

void recorder::end_body() {
  if (!messages_) return;
  sse::event last;
  std::ignore = messages_->finish(last);
  // Without a token, of either API, it is an error or has no content, or nothing will follow.
  if (last.data.find("\"continuation") != std::string_view::npos) sound_ = size_;
}

void recorder::keep_response() {
  // The first blank line is for a last event that lacks its own.
  size_ = sound_;
  add(fmt::format("\n\ndata: {}\n\n", gemini::next_leg_mark));
  begin_response();
}

void recorder::drop_response() {
  if (std::exchange(size_, kept_) != kept_) add({});
  begin_response();
}

void recorder::drop_all() {
  kept_ = 0;
  drop_response();
}

void recorder::begin_response() {
  kept_ = sound_ = size_;
  if (messages_) messages_->reset();
}

}  // namespace runnel::detail
