#include <runnel/client/call.hpp>

#include <algorithm>
#include <utility>

#include <runnel/client/shielded.hpp>
#include <runnel/client/transfer.hpp>

namespace runnel::detail {

call::call(std::shared_ptr<context> shared, transfer_address to, request asked,
           call_options options, reader reading)
    : on_event_(std::move(reading.on_event)),
      context_(std::move(shared)),
      recorder_(std::move(options.record)),
      address_(std::move(to)),
      deadlines_(options.deadlines.value_or(context_->settings.deadlines)),
      label_(std::move(options.label)),
      model_(asked.model),
      api_(asked.api),
      mailbox_(reading.has_mailbox ? std::make_unique<pipeline::mailbox>() : nullptr),
      stop_token_(std::move(options.stop)),
      on_result_(std::move(reading.on_result)) {
  const exchange_options how{
      .endpoint = context_->settings.endpoint,
      .retry = context_->settings.retry,
      .budget = &context_->budget,
      // Processes that fail together must not retry together.
      .jitter_seed = static_cast<std::uint64_t>(started_at_.time_since_epoch().count()) + id()};
  auto started = context_->destination.and_then(
      [&](const destination&) { return exchange::start(std::move(asked), how); });
  if (!started) {
    refuse(std::move(started.error().message));
    return;
  }
  exchange_.emplace(std::move(*started));
  first_request_ = exchange_->outgoing();
  body_ = first_request_.body;
  opening_body_ = body_.get();
}

void call::refuse(std::string why) {
  exchange_.reset();
  stop_detail_ = std::move(why);
  mark_stopped(cause::request_refused);
}

bool call::start() {
  if (stop_token_.stop_possible()) stop_link_.emplace(stop_token_, stopper{weak_from_this()});
  const auto open = address_.lane.lock();
  if (open && open->admit(shared_from_this())) return true;
  mark_stopped(cause::shutdown);
  return false;
}

void call::stop(cause why) {
  if (mark_stopped(why)) address_.send(&transfer::interrupt);
}

bool call::mark_stopped(cause why) {
  int expected = running;
  return stop_.compare_exchange_strong(expected, static_cast<int>(why));
}

call::clock::time_point call::reply_deadline() const {
  return http2::after(started_at_, deadlines_.reply);
}

exchange::duration call::time_left() const {
  return std::max(std::chrono::floor<exchange::duration>(reply_deadline() - clock::now()),
                  exchange::duration::zero());
}

void call::note_connected(clock::time_point at) {
  if (!has_connected()) connected_at_ = at;
}

void call::note_hedge() {
  ++hedges_;
  report(notice::kind::hedged);
}

template <class Code>
void call::run_users(Code code) {
  if (auto thrown = shielded(code); thrown && mark_stopped(cause::handler_threw)) {
    stop_detail_ = std::move(*thrown);
    address_.send(&transfer::interrupt);
  }
}

flow call::deliver(const event& next) {
  if (is_stopped()) return flow::stop;
  ++events_;
  if (next.kind() == event_kind::restart) restarted_ = true;
  if (!timings_.first_field &&
      (next.kind() == event_kind::text || next.kind() == event_kind::value)) {
    timings_.first_field = clock::now() - started_at_;
  }
  auto verdict = flow::stop;
  run_users([&] { verdict = (*on_event_)(next); });
  return verdict;
}

void call::on_response(int attempt, const response& began) {
  if (heed_stop() || attempt != attempt_) return;
  in_response_ = true;
  http_status_ = began.status;
  credentials_ = began.credentials;
  if (!timings_.first_byte) timings_.first_byte = began.at - started_at_;
  exchange_->begin_response(began.status, began.retry_after);
}

void call::on_bytes(std::string_view bytes) {
  if (heed_stop() || !in_response_) return;
  body_bytes_ += bytes.size();
  uncredited_ += bytes.size();
  if (uncredited_ >= credit_step()) {
    address_.send([decoded = std::exchange(uncredited_, 0)](transfer& io) { io.credit(decoded); });
  }
  if (!decode(masker_.pass(bytes, credentials_->secrets))) end_response();
}

bool call::decode(std::string_view bytes) {
  if (bytes.empty()) return true;
  run_users([&] { recorder_.add(bytes); });
  bool goes_on = false;
  const auto feed = [this](std::string_view piece) { return exchange_->feed(piece, events()); };
  run_users([&] { goes_on = recorder_.pass_on(bytes, feed); });
  return goes_on;
}

void call::on_end(int attempt) {
  if (heed_stop() || attempt != attempt_) return;
  if (decode(masker_.take_rest())) recorder_.end_body();
  end_response();
}

void call::end_response() {
  std::optional<next_step> step;
  run_users([&] { step = exchange_->end_response(events(), time_left()); });
  if (step) {
    proceed(*step);
  } else {
    heed_stop();
  }
}

void call::on_break(int attempt, const breakage& why) {
  if (heed_stop() || attempt != attempt_) return;
  proceed(exchange_->break_response(why, events(), time_left()));
}

bool call::heed_stop() {
  if (over_ || !is_stopped()) return over_;
  if (exchange_) std::ignore = exchange_->break_response(stoppage(), ignore_events);
  finish();
  return true;
}

void call::proceed(next_step wait) {
  in_response_ = false;
  if (!wait) return finish();

  auto told = notice_of(notice::kind::resent);
  told.http_status = std::exchange(http_status_, 0);
  told.wait = *wait;
  context_->meter.report(told);

  const auto& outgoing = exchange_->outgoing();
  if (std::exchange(restarted_, false)) opening_body_ = outgoing.body.get();
  run_users([&] {
    if (outgoing.body.get() == opening_body_) return recorder_.drop_all();
    if (outgoing.body == body_ || *outgoing.body == *body_) return recorder_.drop_response();
    recorder_.keep_response();
  });
  body_ = outgoing.body;
  masker_ = {};
  uncredited_ = 0;
  address_.send(
      [attempt = ++attempt_, outgoing, wait](transfer& io) { io.send(attempt, outgoing, *wait); });
}

void call::finish() {
  over_ = true;
  timings_.end = clock::now() - started_at_;
  const auto lane = address_.lane.lock();
  if (lane) lane->release(id());
  if (!on_result_) return;
  auto ended = conclude();
  // Whoever hears of the result may free what the other handlers hold.
  on_event_.reset();
  recorder_ = recorder{nullptr};
  shielded([&] { std::exchange(on_result_, nullptr)(std::move(ended)); });
}

breakage call::stoppage() const {
  breakage why{.outcome = outcome::cancelled,
               .cause = static_cast<cause>(stop_.load()),
               .message = "Cancelled by the caller.",
               .transient = false};
  if (why.cause == cause::shutdown) why.message = "The client was shut down.";
  if (why.cause == cause::handler_threw) why.message = "A handler threw: " + stop_detail_;
  return why;
}

result call::conclude() {
  result ended;
  if (exchange_) {
    ended = exchange_->take_result();
  } else {
    ended.outcome = outcome::error;
    ended.cause = cause::request_refused;
    ended.message = stop_detail_;
    ended.api = api_;
  }
  // To the exchange, a stop in mid-event is only a handler that returned `flow::stop`.
  if (ended.outcome == outcome::cancelled && ended.cause != cause::fields_received &&
      is_stopped()) {
    auto why = stoppage();
    ended.cause = why.cause;
    ended.message = std::move(why.message);
  }
  if (has_connected()) timings_.connected = connected_at_.load() - started_at_;
  ended.timings = timings_;
  ended.attempts += hedges_;
  if (credentials_) credentials_->secrets.mask(ended);
  exchange_.reset();
  body_.reset();

  auto told = notice_of(notice::kind::finished);
  told.http_status = http_status_;
  told.outcome = ended.outcome;
  told.cause = ended.cause;
  told.finish_reason = ended.finish_reason;
  if (ended.fault) {
    told.fault_path = ended.fault->path;
    told.fault_keyword = ended.fault->keyword;
  }
  told.attempts = ended.attempts;
  told.usage = ended.usage;
  told.timings = ended.timings;
  if (context_->settings.observe_content) told.result = &ended;
  context_->meter.adjust([this](counters& totals) {
    totals.events += events_;
    totals.body_bytes += body_bytes_;
  });
  context_->meter.report(told);
  return ended;
}

notice call::notice_of(notice::kind what) const {
  return {.what = what, .request_id = id(), .label = label_, .model = model_};
}

}  // namespace runnel::detail
