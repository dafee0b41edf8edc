#pragma once

#include <boost/asio/any_io_executor.hpp>
#include <boost/asio/steady_timer.hpp>
#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include <runnel/client/context.hpp>
#include <runnel/exchange/exchange.hpp>
#include <runnel/http2/pool.hpp>
#include <runnel/pipeline/outlet.hpp>

namespace runnel::detail {

class call;

/// A call's half on its lane. It sends each try, watches the deadlines, hedges, and passes one
/// response for each try down the pipeline.
///
/// Its one timer is not moved as bytes come. It rings at the earliest time at which anything
/// could be due, and is set again from the facts.
class transfer {
 public:
  struct surroundings {
    context& shared;
    boost::asio::any_io_executor executor;
    http2::pool* pool;
    pipeline::flush_list& touched;
    pipeline::outlet& outlet;
  };

  transfer(const surroundings& here, std::shared_ptr<call> owner);
  transfer(const transfer&) = delete;
  transfer& operator=(const transfer&) = delete;
  ~transfer();

  void begin();
  /// Hangs up on the try before, if that is still open.
  void send(int attempt, const wire_request& outgoing, std::chrono::milliseconds wait);
  /// The reader has decoded this much more.
  void credit(std::size_t bytes);
  /// Hangs up, and wakes the reader to find that its call was stopped.
  void interrupt();
  void shut_down();
  /// Last of all.
  void let_go();

 private:
  using clock = http2::clock;
  enum class phase : std::uint8_t { resting, backing_off, authorising, asking, receiving };
  class contender;

  void authorise();
  void on_grant(int attempt, const keyring::grant& granted);
  void hedge();
  [[nodiscard]] std::unique_ptr<contender> enter();
  /// Takes it out of the race, unless it has no rival.
  [[nodiscard]] bool withdraw(const contender& loser);
  void crown(contender& winner);

  void forward_head(const http2::response_head& head, clock::time_point at);
  void note_data(clock::time_point at);
  void forward_data(std::string_view bytes);
  void forward_end();
  void fail_try(breakage why);
  void hang_up();
  pipeline::outlet& outlet() { return touched_->touch(*outlet_); }

  [[nodiscard]] clock::time_point phase_deadline() const;
  [[nodiscard]] bool reader_is_behind() const;
  void set_timer();
  void on_timer();
  void on_phase_deadline();

  pipeline::flush_list* touched_;
  pipeline::outlet* outlet_;
  std::shared_ptr<call> call_;
  phase phase_ = phase::resting;
  /// When the phase began or, while receiving, when the silence did. For a backoff, its end.
  clock::time_point since_;
  std::size_t uncredited_ = 0;

  context* context_;
  http2::pool* pool_;
  boost::asio::steady_timer timer_;
  clock::time_point rings_at_ = clock::time_point::max();
  std::optional<clock::time_point> hedge_at_;
  int attempt_ = 0;
  bool repeatable_ = true;

  http2::request request_;
  std::shared_ptr<const credentials> credentials_;
  std::shared_ptr<void> awaited_token_;
  std::unique_ptr<contender> leader_;
  std::unique_ptr<contender> rival_;
};

}  // namespace runnel::detail
