#include <runnel/sim/envelope.hpp>

#include <fmt/format.h>
#include <algorithm>
#include <utility>

#include <runnel/sim/detail/outline.hpp>

namespace runnel::sim {

class event_writer::state {
 public:
  state(answer said, envelope_options options) : options_(std::move(options)) {
    std::ranges::sort(options_.checkpoints, {}, &checkpoint::offset);
    std::erase_if(options_.checkpoints,
                  [&](const checkpoint& point) { return point.offset > said.text.size(); });
    for (const auto& point : options_.checkpoints) options_.breaks.push_back(point.offset);
    std::ranges::sort(options_.breaks);

    outline_ = options_.api == api::generate ? detail::outline_generate(said, options_)
                                             : detail::outline_interaction(said, options_);
    if (outline_.streams_text) text_ = std::move(said.text);
    other_tokens_ = options_.prompt_tokens + said.thought_tokens;
  }

  void write_next(std::string& out) {
    const bool in_array = options_.framing == framing::array && options_.api == api::generate;
    if (in_array) out += std::exchange(started_, true) ? ",\r\n" : "[";
    if (at_checkpoint()) {
      out += outline_.checkpoints[next_checkpoint_++];
    } else if (at_text()) {
      write_piece(out);
    } else {
      out += outline_.events[next_event_++].bytes;
    }
    if (in_array && done()) out += ']';
  }

  [[nodiscard]] bool done() const { return reached(outline_.events.size()); }
  [[nodiscard]] bool at_finish() const { return reached(outline_.finish_at); }

  [[nodiscard]] bool at_content() const {
    if (at_checkpoint() || done()) return false;
    return at_text() || outline_.events[next_event_].is_content;
  }

  [[nodiscard]] bool at_checkpoint() const {
    return next_checkpoint_ < outline_.checkpoints.size() && next_event_ == outline_.text_at &&
           options_.checkpoints[next_checkpoint_].offset <= written_;
  }

  [[nodiscard]] std::size_t text_written() const { return written_; }

 private:
  [[nodiscard]] bool at_text() const {
    return next_event_ == outline_.text_at && written_ < text_.size();
  }

  [[nodiscard]] bool reached(std::size_t event) const {
    return next_event_ >= event && !at_text() && !at_checkpoint();
  }

  [[nodiscard]] std::size_t piece_end() const {
    const std::string_view text = text_;
    std::size_t end =
        written_ + std::clamp<std::size_t>(options_.piece_bytes, 1, text.size() - written_);
    const auto next_break = std::ranges::upper_bound(options_.breaks, written_);
    if (next_break != options_.breaks.end()) end = std::min(end, *next_break);

    if (const auto size = options_.keep_whole.size(); size > 0) {
      const auto from = end - std::min(end - written_, size - 1);
      const auto found = text.substr(from, end - from + size - 1).find(options_.keep_whole);
      if (found != std::string_view::npos) end = from + found + size;
    }
    return detail::character_boundary(text, end);
  }

  void write_piece(std::string& out) {
    const auto& frame = outline_.frame;
    const std::size_t begin = std::exchange(written_, piece_end());
    out += frame.open;
    detail::append_escaped(out, std::string_view{text_}.substr(begin, written_ - begin),
                           options_.escape_unicode);
    out += frame.close;
    if (frame.before_total.empty()) return;

    const auto append_count = [&](std::int64_t count) {
      const fmt::format_int digits{count};
      out.append(digits.data(), digits.size());
    };
    append_count(detail::tokens_in(written_));
    out += frame.before_total;
    append_count(detail::tokens_in(written_) + other_tokens_);
    out += frame.after_total;
  }

  envelope_options options_;
  detail::outline outline_;
  std::string text_;
  std::int64_t other_tokens_ = 0;
  std::size_t written_ = 0;
  std::size_t next_event_ = 0;
  std::size_t next_checkpoint_ = 0;
  bool started_ = false;
};

event_writer::event_writer(answer said, envelope_options options)
    : state_(std::make_unique<state>(std::move(said), std::move(options))) {}
event_writer::event_writer(event_writer&&) noexcept = default;
event_writer& event_writer::operator=(event_writer&&) noexcept = default;
event_writer::~event_writer() = default;

void event_writer::write_next(std::string& out) { state_->write_next(out); }
bool event_writer::done() const { return state_->done(); }
bool event_writer::at_finish() const { return state_->at_finish(); }
bool event_writer::at_content() const { return state_->at_content(); }
bool event_writer::at_checkpoint() const { return state_->at_checkpoint(); }
std::size_t event_writer::text_written() const { return state_->text_written(); }

std::string write_body(answer said, envelope_options options) {
  std::string body;
  for (event_writer writer{std::move(said), std::move(options)}; !writer.done();) {
    writer.write_next(body);
  }
  return body;
}

std::vector<std::string> write_events(answer said, envelope_options options) {
  std::vector<std::string> events;
  for (event_writer writer{std::move(said), std::move(options)}; !writer.done();) {
    writer.write_next(events.emplace_back());
  }
  return events;
}

}  // namespace runnel::sim
