#include <runnel/exchange/exchange.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <random>

#include <runnel/exchange/wire_plan.hpp>
#include <runnel/gemini/error_reader.hpp>
#include <runnel/reply/result_writer.hpp>

namespace runnel {
namespace {

constexpr int http_ok = 200;
constexpr int too_many_requests = 429;
constexpr std::size_t max_error_bytes = 1 << 20;
constexpr int max_legs = 1000;

bool asks_to_continue(const result& leg) {
  // Interactions may tie its token to "incomplete" too, but that is also how it says that the
  // budget is spent, so it counts as truncation.
  return leg.finish_reason == "CONTINUATION" || leg.finish_reason == "requires_continuation";
}

}  // namespace

class exchange::state {
 public:
  state(request asked, const exchange_options& options)
      : asked_(std::move(asked)),
        options_(options),
        prompt_size_(asked_.prompt.size()),
        jitter_(static_cast<std::uint32_t>(options.jitter_seed * 0x9E37'79B9'7F4A'7C15 >> 32)) {}

  expected<void> plan() {
    auto made = detail::wire_plan::make(asked_, options_.endpoint);
    auto leg = made.and_then(&detail::wire_plan::first_leg);
    if (!leg) return tl::unexpected{leg.error()};
    plan_ = std::move(*made);
    outgoing_ = first_leg_ = std::move(*leg);
    if (!decoder_) decoder_.emplace(plan_->reading());
    return {};
  }

  [[nodiscard]] const wire_request& outgoing() const { return outgoing_; }
  [[nodiscard]] bool has_content() const { return next_ == start::none && decoder_->has_content(); }

  void begin_response(int http_status, std::optional<duration> retry_after) {
    prepare_decoder();
    status_ = http_status;
    retry_after_ = retry_after;
  }

  bool feed(std::string_view bytes, event_handler to) {
    if (status_ != http_ok) {
      error_body_ += bytes.substr(0, max_error_bytes - error_body_.size());
      return error_body_.size() < max_error_bytes;
    }
    // Only the first event matters here, so the rest go straight to the caller.
    return has_delivered_ ? decoder_->feed(bytes, to) : decoder_->feed(bytes, noting(to));
  }

  std::optional<duration> end_response(event_handler to, duration time_left) {
    if (status_ != http_ok) return end_with_status(to, time_left);
    result_ = &decoder_->finish(noting(to));
    const bool is_transient = result_->error ? gemini::is_transient(*result_->error)
                                             : result_->outcome == outcome::interrupted;
    return decide({is_transient, true}, to, time_left);
  }

  std::optional<duration> break_response(const breakage& why, event_handler to,
                                         duration time_left) {
    prepare_decoder();
    if (status_ != http_ok && why.outcome != outcome::cancelled) {
      return end_with_status(to, why.transient ? time_left : duration::zero());
    }
    result_ = &decoder_->abandon(why.outcome, why.cause, why.message);
    if (why.outcome == outcome::cancelled || !why.transient) return std::nullopt;
    const bool is_transient =
        result_->error ? gemini::is_transient(*result_->error) : result_->outcome == why.outcome;
    return decide({is_transient, why.maybe_processed}, to, time_left);
  }

  result take_result() {
    result last = std::move(*result_);
    last.usage += discarded_;
    last.attempts = attempts_;
    last.warnings = first_leg_.warnings;
    return last;
  }

 private:
  /// What the decoder needs before the next response. It is put off until then, so that the
  /// events of this one stay valid.
  enum class start : std::uint8_t { none, afresh, next_leg };

  struct setback {
    bool is_transient;
    bool maybe_processed;
  };

  struct noting_handler {
    flow operator()(const event& next) const {
      *has_delivered = true;
      return to(next);
    }
    bool* has_delivered;
    event_handler to;
  };

  noting_handler noting(event_handler to) { return {&has_delivered_, to}; }

  void prepare_decoder() {
    if (next_ == start::afresh) {
      discarded_ += result_->usage;
      decoder_->reset();
    }
    if (next_ == start::next_leg) decoder_->next_leg();
    next_ = start::none;
  }

  std::optional<duration> end_with_status(event_handler to, duration time_left) {
    const service_error error = gemini::read_error_body(status_, error_body_);
    result_ = &decoder_->abandon(outcome::error, cause::none, {});
    result_writer{*result_}.decide_by(error);
    return decide({gemini::is_transient(error), status_ != too_many_requests}, to, time_left);
  }

  std::optional<duration> decide(setback what, event_handler to, duration time_left) {
    const bool has_succeeded =
        result_->outcome == outcome::complete || result_->outcome == outcome::requires_action;
    if (has_succeeded && options_.budget != nullptr) options_.budget->refund();
    if (has_succeeded || time_left <= duration::zero()) return std::nullopt;

    const auto wait = choose(what, to, time_left);
    if (wait) {
      ++attempts_;
      status_ = http_ok;
      retry_after_.reset();
      error_body_.clear();
    }
    return wait;
  }

  std::optional<duration> choose(setback what, event_handler to, duration time_left) {
    if (asks_to_continue(*result_) && result_->outcome == outcome::interrupted)
      return continue_answer();
    if (what.maybe_processed && !outgoing_.repeatable) return std::nullopt;
    if (!what.is_transient) return recover(to);

    const std::string_view token = decoder_->continuation_token();
    const bool can_resume = !token.empty() && legs_ < max_legs;
    const bool needs_restart = !can_resume && has_delivered_;
    if (needs_restart && (!asked_.recovery.after_interrupted || !may_restart()))
      return std::nullopt;

    const bool has_new_checkpoint = can_resume && token != sent_token_;
    const auto wait = backoff(time_left, /*counts=*/!needs_restart && !has_new_checkpoint);
    if (!wait) return std::nullopt;
    if (needs_restart) return restart("The reply broke off.", to) ? wait : std::nullopt;
    if (can_resume) {
      resume_from(token);
    } else {
      begin_afresh();
    }
    return wait;
  }

  // Continuation

  std::optional<duration> continue_answer() {
    const std::string_view token = decoder_->continuation_token();
    const std::int64_t tokens = result_->usage.output_tokens + result_->usage.thought_tokens;
    const std::pair progress{result_->text.size(), tokens};
    const bool has_progressed = std::exchange(progress_, progress) != progress || legs_ == 0;
    if (token.empty() || token == sent_token_ || !has_progressed || legs_ == max_legs) {
      result_->message =
          token.empty()
              ? "The reply should go on, but the service gave no token for that. Ask again."
              : "The reply's continuation makes no progress. Ask again.";
      return std::nullopt;
    }
    resume_from(token);
    return duration::zero();
  }

  void resume_from(std::string_view token) {
    next_ = start::next_leg;
    if (token == sent_token_) return;
    sent_token_ = token;
    outgoing_ = plan_->next_leg(token, result_->response_id);
    ++legs_;
    retries_ = 0;
  }

  // Retries

  /// `counts` is false for a try that a restart or a new checkpoint pays for.
  std::optional<duration> backoff(duration time_left, bool counts) {
    const retry_policy& policy = options_.retry;
    if (counts && retries_ >= policy.retries) return std::nullopt;

    duration ceiling = policy.first_backoff;
    for (int i = 0; i < retries_ && ceiling < policy.max_backoff; ++i) ceiling *= 2;
    ceiling = std::clamp(ceiling, duration::zero(), std::max(policy.max_backoff, duration::zero()));
    duration wait{std::uniform_int_distribution{ceiling.count() / 2, ceiling.count()}(jitter_)};

    // The jitter comes on top of what the service asks for, which it rounds down.
    const auto asked_for =
        std::max(retry_after_, result_->error ? result_->error->retry_delay : std::nullopt);
    if (asked_for.value_or(duration::zero()) >= time_left - wait) {
      result_->message += " The wait before another try would pass the deadline.";
      return std::nullopt;
    }
    wait += asked_for.value_or(duration::zero());
    if (options_.budget != nullptr && !options_.budget->try_spend()) {
      result_->message += " So many requests are failing that the client's retry budget is spent.";
      return std::nullopt;
    }
    if (counts) ++retries_;
    return wait;
  }

  void begin_afresh() {
    next_ = start::afresh;
    outgoing_ = first_leg_;
    sent_token_.clear();
    legs_ = 0;
    progress_ = {};
    has_delivered_ = false;
  }

  // Recovery

  [[nodiscard]] bool may_restart() const { return restarts_ < asked_.recovery.restarts; }

  std::optional<duration> recover(event_handler to) {
    if (!may_restart()) return std::nullopt;
    const std::string reason = result_->outcome == outcome::truncated ? raise_budget()
                               : result_->outcome == outcome::invalid ? name_fault()
                                                                      : "";
    // The caller's extra fields may overrule the change, and the same request is never repeated.
    const double earlier = plan_->max_output_tokens();
    if (reason.empty() || !plan()) return std::nullopt;
    if (result_->outcome == outcome::truncated && plan_->max_output_tokens() <= earlier)
      return std::nullopt;
    return restart(reason, to) ? std::optional{duration::zero()} : std::nullopt;
  }

  std::string raise_budget() {
    if (!asked_.recovery.after_truncated || result_->cause == cause::model_looped) return {};
    std::optional<int>& budget = asked_.generation.max_output_tokens;
    const std::int64_t spent = result_->usage.output_tokens + result_->usage.thought_tokens;
    const std::int64_t earlier = budget ? *budget : spent;
    const std::int64_t larger =
        std::min<std::int64_t>(2 * earlier, asked_.recovery.max_output_tokens_ceiling);
    if (larger <= earlier) return {};
    budget = static_cast<int>(larger);
    return fmt::format("The reply was truncated; asking again with {} output tokens.", larger);
  }

  std::string name_fault() {
    const auto& found = result_->fault;
    if (!asked_.recovery.after_invalid || (found && found->what == fault::kind::limit)) return {};
    std::string reason = found ? explain(*found) : "It ended with " + result_->finish_reason + '.';
    asked_.prompt.resize(prompt_size_);
    asked_.prompt += fmt::format(
        "{}An earlier reply to this was rejected. {} Reply again in full, without that fault.",
        prompt_size_ != 0 ? "\n\n" : "", reason);
    return reason;
  }

  /// Returns false if the handler stops the reply instead.
  bool restart(std::string_view reason, event_handler to) {
    ++restarts_;
    const detail::event_fields fields{
        .kind = event_kind::restart, .type = json::type::string, .text = reason};
    begin_afresh();
    if (to(event{fields}) == flow::proceed) return true;
    next_ = start::none;
    result_writer{*result_}.decide(outcome::cancelled, cause::none, "Stopped by the caller.");
    return false;
  }

  request asked_;
  exchange_options options_;
  std::size_t prompt_size_;
  std::minstd_rand jitter_;

  std::optional<detail::wire_plan> plan_;
  wire_request first_leg_;
  wire_request outgoing_;
  std::optional<decoder> decoder_;
  result* result_ = nullptr;  ///< The decoder's, after a response.
  start next_ = start::none;

  int status_ = http_ok;
  std::optional<duration> retry_after_;
  std::string error_body_;

  bool has_delivered_ = false;
  std::string sent_token_;
  std::pair<std::size_t, std::int64_t> progress_;
  int legs_ = 0;
  int retries_ = 0;
  int restarts_ = 0;
  int attempts_ = 1;
  usage discarded_;
};

expected<exchange> exchange::start(request asked, const exchange_options& options) {
  auto started = std::make_unique<state>(std::move(asked), options);
  return started->plan().map([&] { return exchange{std::move(started)}; });
}

exchange::exchange(std::unique_ptr<state> started) : state_(std::move(started)) {}
exchange::exchange(exchange&&) noexcept = default;
exchange& exchange::operator=(exchange&&) noexcept = default;
exchange::~exchange() = default;

const wire_request& exchange::outgoing() const { return state_->outgoing(); }
bool exchange::has_content() const { return state_->has_content(); }
result exchange::take_result() { return state_->take_result(); }

void exchange::begin_response(int http_status, std::optional<duration> retry_after) {
  state_->begin_response(http_status, retry_after);
}

bool exchange::feed(std::string_view bytes, event_handler on_event) {
  return state_->feed(bytes, on_event);
}

std::optional<exchange::duration> exchange::end_response(event_handler on_event,
                                                         duration time_left) {
  return state_->end_response(on_event, time_left);
}

std::optional<exchange::duration> exchange::break_response(const breakage& why,
                                                           event_handler on_event,
                                                           duration time_left) {
  return state_->break_response(why, on_event, time_left);
}

}  // namespace runnel
