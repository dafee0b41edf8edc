#pragma once

#include <chrono>
#include <memory>
#include <mutex>
#include <vector>

#include <runnel/client/call.hpp>
#include <runnel/client/context.hpp>
#include <runnel/client/lane.hpp>
#include <runnel/pipeline/worker.hpp>

namespace runnel::detail {

/// A client's threads.
class engine {
 public:
  explicit engine(settings chosen);

  /// The call is not yet started.
  [[nodiscard]] std::shared_ptr<call> make_call(request asked, call_options options,
                                                call::reader reading);
  void warm_up(std::function<void(expected<void>)> on_done);
  void shutdown(std::chrono::milliseconds grace);

  [[nodiscard]] bool on_io_thread() const;
  [[nodiscard]] bool on_own_thread() const;
  [[nodiscard]] context& shared() const { return *context_; }

 private:
  std::shared_ptr<context> context_;
  std::vector<std::unique_ptr<pipeline::worker>> workers_;
  std::vector<std::shared_ptr<lane>> lanes_;
  bool borrows_executor_;
  std::mutex joining_;
};

}  // namespace runnel::detail
