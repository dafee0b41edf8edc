#include <runnel/reply/delivery.hpp>

#include <fmt/core.h>

#include <algorithm>

#include <runnel/reply/repetition.hpp>

namespace runnel {

fault limit_fault(std::string_view what, std::string_view name, std::size_t limit,
                  std::size_t offset) {
  return {fault::kind::limit,
          {},
          offset,
          std::string{name},
          fmt::format("{} passes the limit of {} bytes (limits.{})", what, limit, name)};
}

delivery::delivery(std::unique_ptr<formats::reader> reader, const rules& reading)
    : reader_(std::move(reader)),
      is_plain_(reading.checks.empty() && reading.until.empty() &&
                reading.guards.repeated_bytes == 0),
      max_bytes_(reading.limits.document_bytes),
      max_repeated_(reading.guards.repeated_bytes) {
  for (const check& next : reading.checks) {
    checks_.push_back({*json::path_pattern::parse(next.pointer), next.objection});
  }
  for (const std::string& pointer : reading.until) {
    awaited_.push_back({*json::path_pattern::parse(pointer)});
  }
}

expected<void> delivery::validate(const rules& reading) {
  for (const check& next : reading.checks) {
    if (auto parsed = json::path_pattern::parse(next.pointer); !parsed) {
      return fail(parsed.error().message);
    }
    if (!next.objection) return fail("the check at '" + next.pointer + "' has no function");
  }
  for (const std::string& pointer : reading.until) {
    if (auto parsed = json::path_pattern::parse(pointer); !parsed)
      return fail(parsed.error().message);
  }
  return {};
}

void delivery::read_with_care(const json::text_buffer& text, event_handler to) {
  if (!is_open()) return;
  if (text.size() > max_bytes_) {
    return refuse(limit_fault("the document", "document_bytes", max_bytes_, max_bytes_));
  }
  run(&formats::reader::read, text, to);
  if (max_repeated_ != 0) watch_for_repetition(text.view());
}

void delivery::finish(const json::text_buffer& text, event_handler to) {
  if (is_open()) run(&formats::reader::finish, text, to);
}

void delivery::run(step next, const json::text_buffer& text, event_handler to) {
  const auto ruled = [&](const event& candidate) { return apply_rules(candidate, text, to); };
  if (!(*reader_.*next)(text, {is_plain_ ? to : event_handler{ruled}, &is_refused_})) note_halt();
}

flow delivery::apply_rules(const event& next, const json::text_buffer& text, event_handler to) {
  if (!next.is_finished()) return to(next);

  for (const field_check& rule : checks_) {
    if (!rule.pattern.matches(next.path())) continue;
    if (auto objection = rule.objection(next)) {
      // Only in JSON is the value a span of the reply's text.
      const std::size_t offset = reinterpret_cast<std::uintptr_t>(next.json().data()) -
                                 reinterpret_cast<std::uintptr_t>(text.data());
      refuse({fault::kind::check,
              next.path().to_string(),
              std::min(offset, text.size()),
              {},
              std::move(*objection)});
      is_refused_ = true;
      return flow::stop;
    }
  }
  if (to(next) == flow::stop) return flow::stop;

  for (awaited_field& field : awaited_) field.has_come |= field.pattern.matches(next.path());
  if (awaited_.empty() || !std::ranges::all_of(awaited_, &awaited_field::has_come)) {
    return flow::proceed;
  }
  state_ = state::fields_received;
  return flow::stop;
}

void delivery::watch_for_repetition(std::string_view text) {
  // Windows that overlap by three quarters keep the cost linear, and blind to cuts.
  const std::size_t stride = max_repeated_ / 4 + 1;
  for (; is_open() && text.size() - watched_ >= max_repeated_; watched_ += stride) {
    if (repeating_tail(text.substr(watched_, max_repeated_)) != max_repeated_) continue;
    refuse({fault::kind::runaway,
            {},
            watched_,
            "repeated_bytes",
            fmt::format("one phrase repeats for {} bytes (guards.repeated_bytes)", max_repeated_)});
  }
}

void delivery::refuse(runnel::fault found) {
  if (!is_open()) return;
  fault_ = std::move(found);
  state_ = state::faulted;
}

void delivery::note_halt() {
  if (!is_open()) return;
  fault_ = reader_->fault();
  state_ = fault_ ? state::faulted : state::stopped;
}

void delivery::reset() {
  reader_->reset();
  state_ = state::open;
  is_refused_ = false;
  watched_ = 0;
  for (awaited_field& field : awaited_) field.has_come = false;
  fault_.reset();
}

}  // namespace runnel
