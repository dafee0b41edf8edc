#include <runnel/client/engine.hpp>

#include <algorithm>
#include <utility>

namespace runnel::detail {

engine::engine(settings chosen) : borrows_executor_(chosen.executor != nullptr) {
  const auto executor = std::move(chosen.executor);
  context_ = std::make_shared<context>(std::move(chosen));

  // With unusable settings one lane is left, to deliver the refusals.
  const bool usable = context_->destination.has_value();
  workers_.resize(usable && !executor ? context_->settings.workers : 0);
  for (auto& each : workers_) each = std::make_unique<pipeline::worker>();

  lanes_.resize(usable ? context_->settings.io_threads : 1);
  for (auto& each : lanes_) {
    std::vector<std::unique_ptr<pipeline::outlet>> outlets;
    outlets.reserve(workers_.size());
    for (const auto& worker : workers_) outlets.push_back(worker->open_outlet());
    each = lane::open(context_, executor.get(), std::move(outlets));
  }
}

std::shared_ptr<call> engine::make_call(request asked, call_options options, call::reader reading) {
  const auto id = context_->meter.adjust([](counters& totals) {
    ++totals.in_flight;
    return ++totals.started;
  });
  return std::make_shared<call>(context_, transfer_address{lanes_[id % lanes_.size()], id},
                                std::move(asked), std::move(options), std::move(reading));
}

void engine::warm_up(std::function<void(expected<void>)> on_done) {
  if (!context_->destination) return on_done(tl::unexpected{context_->destination.error()});

  struct tally {
    std::mutex mutex{};
    std::size_t left = 0;
    expected<void> how{};
    std::function<void(expected<void>)> on_done{};
  };
  const auto shared = std::make_shared<tally>();
  shared->left = lanes_.size();
  shared->on_done = std::move(on_done);
  for (const auto& each : lanes_) {
    each->warm_up([shared](expected<void> how) {
      std::unique_lock lock{shared->mutex};
      if (!how) shared->how = std::move(how);
      if (--shared->left > 0) return;
      lock.unlock();
      shared->on_done(shared->how);
    });
  }
}

void engine::shutdown(std::chrono::milliseconds grace) {
  for (const auto& each : lanes_) each->close(grace);
  if (on_own_thread()) return;

  const std::lock_guard lock{joining_};
  for (const auto& each : lanes_) each->join();
  for (const auto& each : workers_) each->stop();
  // On a borrowed executor the grace is still running, and a retry may need a token.
  if (!borrows_executor_ || grace <= std::chrono::milliseconds::zero()) context_->keyring.stop();
}

bool engine::on_io_thread() const { return std::ranges::any_of(lanes_, &lane::is_this_thread); }

bool engine::on_own_thread() const {
  return !borrows_executor_ &&
         (on_io_thread() || std::ranges::any_of(workers_, &pipeline::worker::is_this_thread));
}

}  // namespace runnel::detail
