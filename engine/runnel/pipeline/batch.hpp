#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace runnel::pipeline {

/// Where one stream's bytes go.
class receiver {
 public:
  virtual ~receiver() = default;
  virtual void on_bytes(std::string_view bytes) = 0;
};

/// Anything else that must keep its place among the bytes, such as the end of a stream.
using task = std::function<void()>;

/// Bytes for any number of receivers, and tasks, in the order in which they were added. It keeps
/// its memory when it is cleared, so passing bytes through a warm batch allocates nothing.
class batch {
 public:
  /// Bytes that follow others for the same receiver join them.
  void add(receiver& to, std::string_view bytes);
  void add(task job);

  /// Delivers the oldest task, or up to `most` of the oldest bytes. Returns false, and clears the
  /// batch, if nothing was left.
  bool deliver_next(std::size_t most = SIZE_MAX);
  void deliver_all() {
    while (deliver_next()) {
    }
  }

  [[nodiscard]] bool empty() const { return entries_.empty(); }
  [[nodiscard]] std::size_t capacity() const {
    return bytes_.capacity() + entries_.capacity() * sizeof(entry);
  }

 private:
  struct entry {
    receiver* to;      ///< Null for a task.
    std::size_t from;  ///< An offset in `bytes_`, or an index in `tasks_`.
    std::size_t size;
  };

  std::vector<entry> entries_;
  std::string bytes_;
  std::vector<task> tasks_;
  std::size_t next_ = 0;
};

}  // namespace runnel::pipeline
