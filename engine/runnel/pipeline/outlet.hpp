#pragma once

#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include <runnel/pipeline/batch.hpp>

namespace runnel::pipeline {

/// Carries bytes and tasks from one producer to the thread that reads them, in order. Nobody is
/// woken before `flush`.
class outlet {
 public:
  virtual ~outlet() = default;

  virtual void put(receiver& to, std::string_view bytes) = 0;
  virtual void put(task job) = 0;
  virtual void flush() = 0;

  /// Keeps a receiver alive until all that was put so far has been delivered.
  virtual void keep(std::shared_ptr<void> owner) {
    put([owner = std::move(owner)] {});
  }

 private:
  friend class flush_list;
  bool listed_ = false;
};

/// The outlets that one read has touched, so that each gets one wake-up.
class flush_list {
 public:
  outlet& touch(outlet& used) {
    if (!std::exchange(used.listed_, true)) outlets_.push_back(&used);
    return used;
  }

  void flush() {
    for (auto* each : outlets_) {
      each->listed_ = false;
      each->flush();
    }
    outlets_.clear();
  }

 private:
  std::vector<outlet*> outlets_;
};

/// Delivers on the producer's own thread, in `flush`.
class direct_outlet : public outlet {
 public:
  void put(receiver& to, std::string_view bytes) final { staged_.add(to, bytes); }
  void put(task job) final { staged_.add(std::move(job)); }
  void flush() override { staged_.deliver_all(); }

 protected:
  batch& staged() { return staged_; }

 private:
  batch staged_;
};

}  // namespace runnel::pipeline
