#include <runnel/http2/pool.hpp>

#include <algorithm>
#include <utility>

namespace runnel::http2 {
namespace {

// Beyond this, a server that refuses everything is left to the caller's retries and their backoff.
constexpr int most_moves = 16;

constexpr std::chrono::seconds pause_after_failed_dial{1};

bool remove(std::vector<std::shared_ptr<connection>>& from, const connection& which) {
  return std::erase_if(from, [&](const auto& each) { return each.get() == &which; }) != 0;
}

}  // namespace

pool::pool(const boost::asio::any_io_executor& executor, std::shared_ptr<const dial_plan> plan,
           const limits& bounds, watcher& told)
    : plan_(std::move(plan)),
      limits_(bounds),
      watcher_(&told),
      check_timer_(executor),
      pause_timer_(executor) {}

void pool::warm_up(std::function<void(expected<void>)> on_done) {
  keep_warm_ = true;
  if (has_usable_connection()) return on_done({});
  warming_.push_back(std::move(on_done));
  dial_as_needed();
}

void pool::close() {
  closed_ = true;
  check_timer_.cancel();
  pause_timer_.cancel();
  const mishap why{mishap::kind::broken, "the client has shut down"};
  while (!dialling_.empty()) dialling_.back()->close(why);
  while (!open_.empty()) open_.back()->close(why);
  finish_warm_up(fail(why.message));
}

void pool::on_established(connection& which) {
  open_.push_back(which.shared_from_this());
  remove(dialling_, which);
  stream_limit_ = which.stream_limit();
  watcher_->on_connected(which.peer(), which.was_resumed());
  finish_warm_up({});
}

void pool::on_closed(connection& which, const mishap& why) {
  const bool was_open = remove(open_, which);
  remove(dialling_, which);
  if (was_open) watcher_->on_disconnected(why.message);
  if (closed_) return;

  if (!was_open) {
    watcher_->on_connect_failed(why.message);
    on_dial_failed(why);
  } else if (!which.was_used() && !waiting_.empty()) {
    on_dial_failed({mishap::kind::unreachable, why.message});
  }
}

void pool::on_dial_failed(const mishap& why) {
  // Back to one dial at a time. If they kept overlapping, none would be the last to fail.
  if (!has_usable_connection()) stream_limit_.reset();

  // Streams can wait for the connections that there are, and more are tried again in a while.
  if (has_usable_connection() || !dialling_.empty()) {
    if (std::exchange(paused_, true)) return;
    pause_timer_.expires_after(pause_after_failed_dial);
    pause_timer_.async_wait([self = shared_from_this()](boost::system::error_code) {
      self->paused_ = false;
      self->dial_as_needed();
    });
    return;
  }
  finish_warm_up(fail(why.message));
  // Streams that these listeners start wait behind them, for the next dial.
  for (auto left = waiting_.size(); left > 0 && !waiting_.empty(); --left) {
    auto* failed = waiting_.front();
    waiting_.pop_front();
    failed->place_in_line_.reset();
    failed->listener_->on_mishap(why);
  }
}

void pool::on_settled() {
  while (!waiting_.empty() && place(*waiting_.front())) {
    waiting_.front()->place_in_line_.reset();
    waiting_.pop_front();
  }
  dial_as_needed();
  watcher_->on_settled();
}

// The first with room, so that reads stay large and spare connections fall idle.
bool pool::place(stream& waiting) {
  const auto found = std::ranges::find_if(open_, [](const auto& each) { return each->room() > 0; });
  if (found == open_.end()) return false;
  waiting.connection_ = found->get();
  waiting.id_ = (*found)->submit(waiting.request_, waiting);
  waiting.placed_at_ = clock::now();
  return true;
}

bool pool::has_usable_connection() const {
  return std::ranges::any_of(open_, &connection::is_usable);
}

void pool::dial_as_needed() {
  if (closed_) return;
  std::size_t wanted = 0;
  if (!waiting_.empty() || !warming_.empty()) {
    // Only one until the server has said how many streams each will take.
    const auto each = std::max<std::size_t>(stream_limit_.value_or(waiting_.size()), 1);
    wanted = std::max<std::size_t>((waiting_.size() + each - 1) / each, 1);
  } else if (keep_warm_ && open_.empty() && dialling_.empty()) {
    wanted = std::exchange(may_replace_, false) ? 1 : 0;
  }
  if (wanted <= dialling_.size()) return;

  // Those that only finish their streams do not count, or a GOAWAY could hold up new requests.
  const auto usable =
      static_cast<std::size_t>(std::ranges::count_if(open_, &connection::is_usable));
  if (paused_ && usable + dialling_.size() > 0) return;
  while (dialling_.size() < wanted && usable + dialling_.size() < limits_.max_connections) {
    owner& self = *this;
    dialling_.push_back(std::make_shared<connection>(check_timer_.get_executor(), plan_, self));
    dialling_.back()->open();
  }
  if (!std::exchange(checking_, true)) check_later();
}

void pool::finish_warm_up(const expected<void>& how) {
  for (const auto& on_done : std::exchange(warming_, {})) on_done(how);
}

void pool::check_later() {
  check_timer_.expires_at(after(clock::now(), limits_.idle_check));
  check_timer_.async_wait([self = shared_from_this()](boost::system::error_code) {
    if (self->closed_) return;
    self->check_idle();
    self->check_later();
  });
}

void pool::check_idle() {
  const auto now = clock::now();
  for (const auto& each : open_) {
    // A ping's answer counts as hearing, so a whole interval would skip every other check.
    if (!each->is_idle() || after(each->last_heard(), limits_.idle_check / 2) > now) continue;
    if (each == open_.front()) {
      each->probe();
    } else {
      each->retire();
    }
  }
  may_replace_ = true;
  dial_as_needed();
}

stream::stream(pool& through, request outgoing, listener& told)
    : listener_(&told), pool_(&through), request_(std::move(outgoing)) {}

stream::~stream() {
  if (connection_ != nullptr) connection_->cancel(id_);
  if (place_in_line_) pool_->waiting_.erase(*place_in_line_);
}

bool stream::start() {
  auto& line = pool_->waiting_;
  if (line.empty() && pool_->place(*this)) return true;
  if (line.size() >= pool_->limits_.max_waiting) return false;
  place_in_line_ = line.insert(line.end(), this);
  pool_->dial_as_needed();
  return true;
}

void stream::credit(std::size_t bytes) {
  if (connection_ != nullptr) connection_->credit(id_, bytes);
}

void stream::doubt_connection(clock::duration silence) {
  if (connection_ != nullptr && clock::now() - connection_->last_heard() >= silence) {
    connection_->probe();
  }
}

void stream::on_head(const response_head& head) {
  heard_at_ = connection_->last_heard();
  listener_->on_head(head);
}

void stream::on_data(std::string_view bytes) {
  heard_at_ = connection_->last_heard();
  listener_->on_data(bytes);
}

void stream::on_end() {
  connection_ = nullptr;
  listener_->on_end();
}

void stream::on_mishap(const mishap& why) {
  auto* lost = std::exchange(connection_, nullptr);
  if (why.what != mishap::kind::unprocessed) return listener_->on_mishap(why);
  lost->retire();
  if (++moves_ > most_moves) return listener_->on_mishap(why);
  placed_at_.reset();
  place_in_line_ = pool_->waiting_.insert(pool_->waiting_.begin(), this);
  listener_->on_moved();
}

}  // namespace runnel::http2
