#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include <runnel/client/context.hpp>
#include <runnel/pipeline/outlet.hpp>

namespace runnel::detail {

class call;
class transfer;

/// An I/O thread, or a strand of the application's executor, with its pool of connections and the
/// transfers of its calls. Any thread may call it; the work is done later, in order, on the lane.
class lane {
 public:
  /// `outlets` lead to the workers. With no `executor` the lane starts a thread.
  [[nodiscard]] static std::shared_ptr<lane> open(
      std::shared_ptr<context> shared, const io_executor* executor,
      std::vector<std::unique_ptr<pipeline::outlet>> outlets);
  virtual ~lane() = default;

  /// Gives the call a transfer, and holds both until `release`. False once `close` was called.
  [[nodiscard]] virtual bool admit(std::shared_ptr<call> started) = 0;
  /// Does nothing if the transfer is gone by then.
  virtual void with_transfer(std::uint64_t call_id, std::function<void(transfer&)> action) = 0;
  virtual void release(std::uint64_t call_id) = 0;

  virtual void warm_up(std::function<void(expected<void>)> on_done) = 0;

  /// Stops the calls that are left after `grace`, and closes the connections.
  virtual void close(std::chrono::milliseconds grace) = 0;
  /// After `close`, waits for the lane's thread, if it has one.
  virtual void join() = 0;
  [[nodiscard]] virtual bool is_this_thread() const = 0;
};

}  // namespace runnel::detail
