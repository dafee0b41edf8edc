#include <runnel/client/transfer.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <ctime>
#include <iomanip>
#include <sstream>
#include <string>
#include <utility>

#include <runnel/client/call.hpp>
#include <runnel/reply/decoder.hpp>

namespace runnel::detail {
namespace {

using namespace std::chrono_literals;
using http2::after;

/// A `Retry-After` holds seconds or a date.
std::optional<std::chrono::milliseconds> wait_of(const std::string& retry_after) {
  if (retry_after.empty()) return std::nullopt;
  std::uint32_t seconds = 0;
  const auto [end, problem] =
      std::from_chars(retry_after.data(), retry_after.data() + retry_after.size(), seconds);
  if (*end == '\0') return std::chrono::seconds{problem == std::errc{} ? seconds : UINT32_MAX};

  std::tm date{};
  std::istringstream text{retry_after};
  text.imbue(std::locale::classic());
  if (!(text >> std::get_time(&date, "%a, %d %b %Y %H:%M:%S GMT"))) return std::nullopt;
  return std::max(0s, std::chrono::seconds{timegm(&date) - std::time(nullptr)});
}

breakage never_sent(cause why, std::string message, bool transient = true) {
  return {.outcome = outcome::error,
          .cause = why,
          .message = std::move(message),
          .transient = transient,
          .maybe_processed = false};
}

breakage breakage_of(const http2::mishap& why) {
  using enum http2::mishap::kind;
  if (why.what == broken) return {.message = why.message};
  return never_sent(why.what == timed_out ? cause::connect_deadline : cause::connection_failed,
                    why.message, why.what != unusable);
}

std::string overdue(std::string_view what, std::string_view name, std::chrono::milliseconds limit) {
  return fmt::format("{} within the {} deadline of {} ms", what, name, limit.count());
}

/// Shorter than any deadline, yet so long that cancellations cannot set off a flood of pings.
std::chrono::milliseconds suspicious_silence(const deadlines& limits) {
  return std::min({10'000ms, limits.first_event / 2, limits.idle / 2, limits.reply / 2});
}

std::string_view advice_for(const breakage& why) {
  if (why.cause == cause::overloaded) return "Send fewer at once.";
  if (why.cause != cause::connection_failed) return "Ask again, or allow more time.";
  if (why.maybe_processed) return "Ask again.";
  return why.transient ? "Check the address and the network, and ask again."
                       : "Check the base URL, the headers, the proxy and the CA file.";
}

}  // namespace

/// One stream of a try. Where hedging may give it a rival, it holds its response back until that
/// shows content, so that the reader only ever sees the winner's.
class transfer::contender final : public http2::stream::listener {
 public:
  explicit contender(transfer& owner)
      : stream(*owner.pool_, owner.request_, *this), owner_(&owner), racing_(owner.hedge_at_) {}

  /// Passes on what it held back.
  void win() {
    if (!std::exchange(racing_, false)) return;
    if (head_.status != 0) owner_->forward_head(head_, head_at_);
    if (!held_.empty()) owner_->forward_data(std::exchange(held_, {}));
    probe_.reset();
  }

  http2::stream stream;

 private:
  void on_head(const http2::response_head& head) override {
    owner_->call_->note_connected(*stream.placed_at());
    if (!racing_) return owner_->forward_head(head, stream.heard_at());
    head_ = head;
    head_at_ = stream.heard_at();
    if (head.status != 200 && !owner_->withdraw(*this)) owner_->crown(*this);
  }

  void on_data(std::string_view bytes) override {
    owner_->note_data(stream.heard_at());
    if (!racing_) return owner_->forward_data(bytes);

    held_ += bytes;
    if (!probe_) probe_.emplace(decoder_options{.format = formats::text});
    const bool goes_on = probe_->feed(bytes, ignore_events);
    // Held bytes earn no credit, so a first event that fills the window must count as content.
    const bool has_content = probe_->has_content() || held_.size() >= owner_->call_->credit_step();
    if (has_content || (!goes_on && !owner_->withdraw(*this))) owner_->crown(*this);
  }

  void on_end() override {
    if (owner_->withdraw(*this)) return;
    owner_->crown(*this);
    owner_->forward_end();
  }

  void on_mishap(const http2::mishap& why) override {
    if (owner_->withdraw(*this)) return;
    owner_->crown(*this);
    owner_->fail_try(breakage_of(why));
  }

  void on_moved() override { owner_->call_->report(notice::kind::moved); }

  transfer* owner_;
  bool racing_;
  http2::response_head head_;
  clock::time_point head_at_;
  std::string held_;
  std::optional<decoder> probe_;
};

transfer::transfer(const surroundings& here, std::shared_ptr<call> owner)
    : touched_(&here.touched),
      outlet_(&here.outlet),
      call_(std::move(owner)),
      context_(&here.shared),
      pool_(here.pool),
      timer_(here.executor) {}

transfer::~transfer() = default;

void transfer::begin() {
  if (call_->is_stopped()) return interrupt();
  send(1, call_->take_first_request(), 0ms);
}

void transfer::send(int attempt, const wire_request& outgoing, std::chrono::milliseconds wait) {
  hang_up();
  if (call_->is_stopped()) return;
  attempt_ = attempt;
  request_.path = context_->destination->plan->route.origin.path + outgoing.path;
  request_.body = outgoing.body;
  repeatable_ = outgoing.repeatable;
  phase_ = phase::backing_off;
  since_ = after(clock::now(), wait);
  on_timer();
}

void transfer::authorise() {
  phase_ = phase::authorising;
  since_ = clock::now();
  if (auto current = context_->keyring.current()) return on_grant(attempt_, std::move(current));
  awaited_token_ =
      context_->keyring.fetch([to = call_->address(), attempt = attempt_](const auto& granted) {
        to.send([attempt, granted](transfer& self) { self.on_grant(attempt, granted); });
      });
}

void transfer::on_grant(int attempt, const keyring::grant& granted) {
  if (attempt != attempt_ || phase_ != phase::authorising) return;
  if (!granted) {
    return fail_try(never_sent(cause::connection_failed,
                               "the token provider failed: " + granted.error().message));
  }
  credentials_ = *granted;
  request_.headers = {credentials_, &credentials_->headers};
  phase_ = phase::asking;
  since_ = clock::now();
  if (const auto& delay = context_->settings.hedge_after; delay && repeatable_) {
    hedge_at_ = after(since_, *delay);
  }
  leader_ = enter();
  if (!leader_) {
    return fail_try(never_sent(cause::overloaded,
                               "too many requests are waiting for a connection (pool.max_waiting)",
                               false));
  }
  set_timer();
}

std::unique_ptr<transfer::contender> transfer::enter() {
  auto entered = std::make_unique<contender>(*this);
  return entered->stream.start() ? std::move(entered) : nullptr;
}

void transfer::hedge() {
  // The delay is the server's to use. A second request would only wait behind the first.
  const auto due =
      after(leader_->stream.placed_at().value_or(clock::now()), *context_->settings.hedge_after);
  if (due > clock::now()) {
    hedge_at_ = due;
    return;
  }
  if (context_->budget.try_spend()) rival_ = enter();
  hedge_at_.reset();
  if (rival_) call_->note_hedge();
}

bool transfer::withdraw(const contender& loser) {
  if (!rival_) return false;
  if (&loser == leader_.get()) std::swap(leader_, rival_);
  rival_.reset();
  return true;
}

void transfer::crown(contender& winner) {
  if (&winner == rival_.get()) std::swap(leader_, rival_);
  rival_.reset();
  hedge_at_.reset();
  winner.win();
}

void transfer::forward_head(const http2::response_head& head, clock::time_point at) {
  if (head.status == 401) context_->keyring.discard(*credentials_);
  outlet().put([reader = call_.get(), attempt = attempt_,
                began = call::response{head.status, wait_of(head.retry_after), at, credentials_}] {
    reader->on_response(attempt, began);
  });
}

void transfer::note_data(clock::time_point at) {
  since_ = at;
  if (std::exchange(phase_, phase::receiving) != phase::receiving) set_timer();
}

void transfer::forward_data(std::string_view bytes) {
  uncredited_ += bytes.size();
  outlet().put(*call_, bytes);
}

void transfer::forward_end() {
  hang_up();
  outlet().put([reader = call_.get(), attempt = attempt_] { reader->on_end(attempt); });
}

void transfer::fail_try(breakage why) {
  hang_up();
  why.message = fmt::format("The request failed: {}. {}", why.message, advice_for(why));
  outlet().put([reader = call_.get(), attempt = attempt_, why = std::move(why)] {
    reader->on_break(attempt, why);
  });
}

void transfer::hang_up() {
  if (leader_ && leader_->stream.placed_at()) {
    call_->note_connected(*leader_->stream.placed_at());
    // Whatever made us give up, later requests should avoid a connection that died without a word.
    leader_->stream.doubt_connection(suspicious_silence(call_->deadlines()));
  }
  phase_ = phase::resting;
  awaited_token_.reset();
  leader_.reset();
  rival_.reset();
  hedge_at_.reset();
  uncredited_ = 0;
}

void transfer::credit(std::size_t bytes) {
  if (!leader_) return;
  if (reader_is_behind()) since_ = clock::now();
  uncredited_ -= bytes;
  leader_->stream.credit(bytes);
}

void transfer::interrupt() {
  hang_up();
  outlet().put([reader = call_.get()] { reader->heed_stop(); });
}

void transfer::shut_down() {
  call_->mark_stopped(cause::shutdown);
  interrupt();
  let_go();
}

void transfer::let_go() {
  hang_up();
  outlet().keep(call_);
}

// With less than this unread the server has room to send, so silence is its own doing.
bool transfer::reader_is_behind() const { return uncredited_ >= call_->credit_step(); }

transfer::clock::time_point transfer::phase_deadline() const {
  const auto& limits = call_->deadlines();
  switch (phase_) {
    case phase::backing_off: return since_;
    case phase::authorising: return after(since_, limits.connect);
    case phase::asking: return after(since_, limits.first_event);
    case phase::receiving: return after(reader_is_behind() ? clock::now() : since_, limits.idle);
    case phase::resting: break;
  }
  return clock::time_point::max();
}

void transfer::set_timer() {
  if (phase_ == phase::resting) return;
  const auto due = std::min(
      {call_->reply_deadline(), phase_deadline(), hedge_at_.value_or(clock::time_point::max())});
  if (due >= rings_at_) return;
  rings_at_ = due;
  timer_.expires_at(due);
  timer_.async_wait([to = call_->address()](boost::system::error_code cancelled) {
    if (cancelled) return;
    to.send([](transfer& self) {
      self.rings_at_ = clock::time_point::max();
      self.on_timer();
    });
  });
}

void transfer::on_timer() {
  if (phase_ == phase::resting) return;
  const auto now = clock::now();
  if (now >= call_->reply_deadline()) {
    const bool reached = call_->has_connected() || (leader_ && leader_->stream.placed_at());
    return fail_try(
        {.outcome = reached ? outcome::interrupted : outcome::error,
         .cause = cause::reply_deadline,
         .message = overdue(reached ? "the reply did not end" : "there was no connection", "reply",
                            call_->deadlines().reply),
         .transient = false});
  }
  if (now >= phase_deadline()) {
    on_phase_deadline();
  } else if (hedge_at_ && now >= *hedge_at_) {
    hedge();
  }
  set_timer();
}

void transfer::on_phase_deadline() {
  const auto& limits = call_->deadlines();
  if (phase_ == phase::backing_off) return authorise();
  if (phase_ == phase::authorising) {
    return fail_try(never_sent(cause::connect_deadline, overdue("the token provider did not answer",
                                                                "connect", limits.connect)));
  }
  if (phase_ == phase::asking && !leader_->stream.placed_at() && !rival_) {
    return fail_try(
        never_sent(cause::first_event_deadline,
                   overdue("no connection had room", "first-event", limits.first_event)));
  }

  const bool began = phase_ == phase::receiving;
  fail_try(
      {.cause = began ? cause::idle_deadline : cause::first_event_deadline,
       .message = began ? overdue("the server sent nothing more", "idle", limits.idle)
                        : overdue("the server sent nothing", "first-event", limits.first_event)});
}

}  // namespace runnel::detail
