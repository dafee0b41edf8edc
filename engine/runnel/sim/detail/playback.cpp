#include <runnel/sim/detail/playback.hpp>

#include <algorithm>

#include <runnel/sim/detail/errors.hpp>
#include <runnel/sim/detail/outline.hpp>
#include <runnel/sim/detail/tokens.hpp>

namespace runnel::sim::detail {
namespace {

using std::chrono::microseconds;

std::vector<std::size_t> breaks_of(const reply& planned) {
  std::vector<std::size_t> breaks;
  for (const point place : {planned.hold.value_or(point{}), planned.fault.at}) {
    if (place.what == point::unit::text) breaks.push_back(place.count);
  }
  return breaks;
}

void end_early(answer& said, std::size_t text_bytes, const char* reason) {
  said.text.resize(character_boundary(said.text, text_bytes));
  said.calls.clear();
  said.finish_reason = reason;
}

/// Cuts `planned.answer` down to the leg that `asked` wants and its budget allows.
void select_leg(const request& asked, reply& planned, envelope_options& options) {
  answer& said = planned.answer;
  const resumption from = read_token(asked.continuation_token).value_or(resumption{});

  const auto budget = asked.max_output_tokens;
  if (budget && said.thought_tokens + output_tokens(said) > *budget) {
    said.thought_tokens = std::clamp<std::int64_t>(*budget, 0, said.thought_tokens);
    const auto left =
        static_cast<std::size_t>(std::max<std::int64_t>(*budget, 0) - said.thought_tokens);
    end_early(said, left * bytes_per_token, "MAX_TOKENS");
    options.continuation_token = make_token({from.leg, said.text.size()});
  }
  if (from.leg < planned.legs.size() && planned.legs[from.leg] <= said.text.size()) {
    end_early(said, planned.legs[from.leg], "CONTINUATION");
    options.continuation_token = make_token({from.leg + 1, said.text.size()});
    options.sign = false;
  }
  for (const auto wanted : planned.checkpoints) {
    const auto offset = character_boundary(said.text, wanted);
    if (wanted <= said.text.size() && offset > from.offset) {
      options.checkpoints.push_back({offset - from.offset, make_token({from.leg, offset})});
    }
  }
  if (!asked.continuation_token.empty()) {
    options.prompt_tokens += tokens_in(from.offset) + std::exchange(said.thought_tokens, 0);
    said.text.erase(0, from.offset);
    said.thoughts.clear();
    said.parts.clear();
  }
}

std::string last_words(const fault& error, const request& asked) {
  if (!error.body.empty()) return error.body;
  json::tree object = error_object(error, asked);
  if (error.kind != fault_kind::error_event) return object.dump(2) + '\n';
  if (asked.api == api::generate) return "data: " + object.dump() + "\r\n\r\n";
  object.set("event_type", json::tree::string("error"));
  return "event: error\ndata: " + object.dump() + "\n\n";
}

playback::header_list headers_for(const request& asked, const fault& planned) {
  if (planned.kind == fault_kind::redirect) {
    return {{":status", "307"}, {"location", planned.location}};
  }
  const bool fails = planned.kind == fault_kind::status;
  playback::header_list headers{{":status", fails ? std::to_string(planned.status) : "200"},
                                {"content-type", !fails && asked.framing == framing::sse
                                                     ? "text/event-stream"
                                                     : "application/json; charset=UTF-8"}};
  if (!planned.retry_after.empty()) headers.emplace_back("retry-after", planned.retry_after);
  return headers;
}

void stamp(std::string& out, std::size_t from) {
  const std::chrono::nanoseconds now = std::chrono::steady_clock::now().time_since_epoch();
  for (auto at = out.find(time_mark, from); at != std::string::npos; at = out.find(time_mark, at)) {
    out.replace(at, time_mark.size(), std::to_string(now.count()));
  }
}

}  // namespace

recording_writer::recording_writer(std::string body, std::vector<std::size_t> breaks)
    : body_(std::move(body)), ends_(std::move(breaks)) {
  for (const std::string_view blank_line : {"\n\n", "\n\r\n"}) {
    for (auto at = body_.find(blank_line); at != std::string::npos;
         at = body_.find(blank_line, at)) {
      at += blank_line.size();
      ends_.push_back(at);
      if (at < body_.size()) last_event_ = std::max(last_event_, at);
    }
  }
  ends_.push_back(body_.size());
  std::ranges::sort(ends_);
}

void recording_writer::write_next(std::string& out) {
  const auto begin = std::exchange(written_, *std::ranges::upper_bound(ends_, written_));
  out.append(body_, begin, written_ - begin);
}

playback::writer playback::open(const request& asked, reply& planned) {
  if (planned.fault.kind == fault_kind::redirect) return recording_writer{"", {}};
  if (planned.fault.kind == fault_kind::status) {
    return recording_writer{last_words(planned.fault, asked), {}};
  }
  if (planned.recording) return recording_writer{std::move(*planned.recording), breaks_of(planned)};

  envelope_options options{
      .api = asked.api,
      .vertex = asked.vertex,
      .framing = asked.framing,
      .piece_bytes = planned.piece_bytes,
      .breaks = breaks_of(planned),
      .keep_whole = std::string{planned.stamp_time ? time_mark : ""},
      .escape_unicode = planned.escape_unicode,
      .stream_arguments = asked.streams_arguments,
      .seed = asked.number,
      .model = asked.model,
      .prompt_tokens = std::max<std::int64_t>(tokens_in(asked.prompt.size()), 1)};
  if (asked.api == api::interactions) {
    options.response_id = asked.stored ? make_interaction_id(asked.model_turns, asked.number) : "";
  }
  select_leg(asked, planned, options);
  return event_writer{std::move(planned.answer), std::move(options)};
}

playback::playback(const request& asked, reply planned)
    : writer_(open(asked, planned)),
      headers_(headers_for(asked, planned.fault)),
      hold_(planned.hold),
      fault_(planned.fault.kind),
      fault_at_(planned.fault.at),
      fault_duration_(planned.fault.duration),
      delay_(planned.delay),
      pace_(planned.pace),
      stamp_time_(planned.stamp_time),
      one_byte_frames_(fault_ == fault_kind::one_byte_frames) {
  switch (fault_) {
    case fault_kind::status:
    case fault_kind::redirect:
    case fault_kind::one_byte_frames: fault_ = fault_kind::none; break;
    case fault_kind::refuse:
    case fault_kind::goaway_refuse:
    case fault_kind::slow_start: fault_at_ = before_headers(); break;
    case fault_kind::error_event:
    case fault_kind::bare_error: last_words_ = last_words(planned.fault, asked); [[fallthrough]];
    case fault_kind::cut:
      if (fault_at_.what == point::unit::headers) fault_at_ = after_events(0);
      break;
    default: break;
  }
}

cue playback::next(std::string& out) {
  if (ended_) return {cue::kind::end};
  if (hold_ && reached(*hold_)) {
    hold_.reset();
    return {cue::kind::hold};
  }
  if (fault_ != fault_kind::none && reached(fault_at_)) {
    return strike(std::exchange(fault_, fault_kind::none), out);
  }
  if (!std::exchange(headers_sent_, true)) return {cue::kind::send_headers};
  if (reached(before_end())) return {cue::kind::end};
  if (delay_ > microseconds::zero()) return {cue::kind::stall, std::exchange(delay_, {})};

  if (pace_ > microseconds::zero() &&
      std::visit([](const auto& source) { return source.at_content(); }, writer_)) {
    if (std::exchange(pace_is_due_, !pace_is_due_)) return {cue::kind::pace, pace_};
  }
  write_event(out);
  return {cue::kind::wrote};
}

std::size_t playback::text_written() const {
  return std::visit([](const auto& source) { return source.text_written(); }, writer_);
}

bool playback::reached(point place) const {
  if (place.what == point::unit::headers) return true;
  if (!headers_sent_) return false;
  if (place.what == point::unit::events && events_ >= place.count) return true;
  return std::visit(
      [&](const auto& source) {
        if (place.what == point::unit::text && source.text_written() >= place.count) {
          return !source.at_checkpoint();  // One at the same offset goes first.
        }
        return place.what == point::unit::end ? source.done() : source.at_finish();
      },
      writer_);
}

cue playback::strike(fault_kind kind, std::string& out) {
  switch (kind) {
    case fault_kind::refuse: return {cue::kind::refuse};
    case fault_kind::goaway_refuse: return {cue::kind::goaway_refuse};
    case fault_kind::reset: return {cue::kind::reset};
    case fault_kind::goaway: return {cue::kind::goaway};
    case fault_kind::drop: return {cue::kind::drop};
    case fault_kind::freeze: return {cue::kind::freeze};
    case fault_kind::slow_start:
    case fault_kind::stall:
      return fault_duration_ ? cue{cue::kind::stall, *fault_duration_} : cue{cue::kind::hang};
    default: break;
  }
  if (kind == fault_kind::cut && !reached(before_end())) {
    const auto begin = out.size();
    write_event(out);
    out.resize(begin + (out.size() - begin) / 2);
  }
  out += last_words_;
  ended_ = true;
  return {cue::kind::end};
}

void playback::write_event(std::string& out) {
  const auto begin = out.size();
  std::visit([&](auto& source) { source.write_next(out); }, writer_);
  if (stamp_time_) stamp(out, begin);
  ++events_;
}

}  // namespace runnel::sim::detail
