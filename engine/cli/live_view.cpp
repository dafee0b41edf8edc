#include <cli/live_view.hpp>

#include <fmt/core.h>
#include <algorithm>
#include <utility>

#include <cli/json_lines.hpp>
#include <runnel/json/text.hpp>

namespace runnel::cli {
namespace {

constexpr std::size_t indent_step = 2;

std::string short_time(std::chrono::duration<double> time) {
  if (time.count() < 0.01) return fmt::format("{:.1f} ms", time.count() * 1000);
  return time.count() < 1 ? fmt::format("{:.0f} ms", time.count() * 1000)
                          : fmt::format("{:.1f} s", time.count());
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

style style_of(const result& reply) {
  if (exit_status(reply) == 0) return style::good;
  const bool is_mild = reply.outcome == outcome::truncated || reply.outcome == outcome::cancelled ||
                       reply.outcome == outcome::requires_action;
  return is_mild ? style::warning : style::bad;
}

style style_of(json::type scalar) {
  if (scalar == json::type::string) return style::string;
  return scalar == json::type::number ? style::number : style::literal;
}

}  // namespace

live_view::live_view(const format& kind) : is_prose_(!kind.value_is_json) {}

void live_view::operator()(const event& next) {
  if (next.call() != nullptr) return;  // Calls are listed at the end, if the reply offers them.
  switch (next.kind()) {
    case event_kind::begin: {
      const bool is_object = next.type() == json::type::object;
      start_member(next);
      page_.put(is_object ? "{" : "[");
      open_.push_back({is_object ? "}" : "]"});
      return;
    }
    case event_kind::end:
      close_container(page_, open_.size() - 1, style::plain);
      return open_.pop_back();
    case event_kind::text: add_text(next); break;
    case event_kind::value: add_value(next); break;
    case event_kind::thought: return add_aside(next.string(), style::faint);
    case event_kind::restart:
      abandon_document();
      fields_ = 0;
      return add_aside(fmt::format("Starting over: {}", next.string()), style::warning);
  }
  if (!first_field_) first_field_ = clock::now() - start_;
}

void live_view::start_member(const event& next) {
  if (open_.empty()) return;
  if (!std::exchange(open_.back().is_empty, false)) page_.put(",");
  const auto indent = open_.size() * indent_step;
  page_.start_line(indent, indent + indent_step);
  if (const auto step = next.path().back(); !step.is_index()) {
    page_.put(json::quote(step.key()), style::key);
    page_.put(": ");
  }
}

void live_view::add_text(const event& next) {
  const bool is_first = !std::exchange(in_string_, true);
  if (is_prose_ && open_.empty()) return page_.put(next.string());
  if (is_first) start_member(next);
  const std::string quoted = json::quote(next.string());
  const std::size_t from = is_first ? 0 : 1;
  page_.put(std::string_view{quoted}.substr(from, quoted.size() - from - 1), style::string);
}

void live_view::add_value(const event& next) {
  ++fields_;
  const bool was_streamed = std::exchange(in_string_, false);
  if (is_prose_ && open_.empty()) return page_.put(was_streamed ? "" : next.string());
  if (was_streamed) return page_.put("\"", style::string);
  start_member(next);
  std::string scalar;
  append_scalar(scalar, next);
  page_.put(scalar, style_of(next.type()));
}

void live_view::close_container(page& onto, std::size_t depth, style look) const {
  if (!open_[depth].is_empty) onto.start_line(depth * indent_step);
  onto.put(open_[depth].closer, look);
}

void live_view::abandon_document() {
  if (in_string_ || !open_.empty()) page_.put(" …", style::faint);
  in_string_ = false;
  for (; !open_.empty(); open_.pop_back()) close_container(page_, open_.size() - 1, style::faint);
  page_.start_line();
}

/// It goes above the open row, which keeps growing.
void live_view::add_aside(std::string_view text, style look) {
  page aside{screen_};
  aside.put(text.substr(0, text.find_last_not_of('\n') + 1), look);
  aside.start_line();
  finished_ += page_.take_finished();
  finished_ += aside.take_finished();
}

void live_view::flush() {
  screen_ = screen::measure();
  page_.resize(screen_);
  draw(screen_.redraws ? page_.open_row() + footer() : "");
}

/// The brackets still to come and the status. It must fit the screen, or it could not be erased.
std::string live_view::footer() const {
  page closers{screen_};
  const std::size_t shown = std::min(open_.size(), screen_.rows / 4);
  for (std::size_t depth = shown; depth-- > 0;) {
    closers.start_line(depth * indent_step);
    closers.put(open_[depth].closer, style::faint);
  }
  closers.start_line();

  page status{screen_};
  status.put(first_field_ ? "streaming" : "waiting", style::warning);
  status.put(" · " + short_time(clock::now() - start_), style::faint);
  if (first_field_) {
    status.put(
        fmt::format(" · {} · first in {}", counted(fields_, "field"), short_time(*first_field_)),
        style::faint);
  }
  status.start_line();
  const std::string rows = status.take_finished();
  return closers.take_finished() + rows.substr(0, rows.find('\n') + 1);
}

void live_view::draw(const std::string& transient) {
  // Row by row: tmux keeps in its history what is erased in one go from the top of the window.
  std::string bytes = transient_rows_ > 0 ? "\r\x1b[K" : "";
  for (; transient_rows_ > 0; --transient_rows_) bytes += "\x1b[A\x1b[K";
  bytes += std::exchange(finished_, {});
  bytes += page_.take_finished();
  bytes += transient;
  transient_rows_ = static_cast<std::size_t>(std::ranges::count(transient, '\n'));
  write_output(bytes);
}

void live_view::finish(const result& reply) {
  abandon_document();
  for (const auto& call : reply.calls) {
    page_.start_line(0, indent_step);
    page_.put(call.name, style::key);
    page_.put(fmt::format("({})", call.arguments));
    if (call.fault) page_.put(" " + call.fault->message, style::bad);
  }
  put_summary(reply);
  page_.start_line();
  page_.put(reply.message);
  page_.start_line();
  draw("");
}

void live_view::put_summary(const result& reply) {
  page_.start_line(0, indent_step);
  page_.put(to_string(reply.outcome), style_of(reply));
  const auto add = [&](const std::string& fact) { page_.put(" · " + fact, style::faint); };
  if (const auto tokens = reply.usage.total_tokens; tokens > 0) {
    add(counted(static_cast<std::size_t>(tokens), "token"));
  }
  if (const auto first = reply.timings.first_field) add("first field in " + short_time(*first));
  if (const auto end = reply.timings.end) add(short_time(*end) + " in all");
  if (reply.attempts > 1) add(counted(static_cast<std::size_t>(reply.attempts), "request"));
}

}  // namespace runnel::cli
