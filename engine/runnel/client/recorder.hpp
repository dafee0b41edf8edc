#pragma once

#include <cstddef>
#include <functional>
#include <string_view>
#include <utility>

namespace runnel::detail {

/// Feeds `call_options::record`, and takes back the responses that are no part of the reply.
class recorder {
 public:
  using sink = std::function<void(std::size_t, std::string_view)>;

  explicit recorder(sink to) : sink_(std::move(to)) {}

  void add(std::string_view bytes) {
    if (sink_) sink_(std::exchange(size_, size_ + bytes.size()), bytes);
  }

  /// The next response continues what is recorded.
  void keep_response() { kept_ = size_; }

  void drop_response() {
    if (size_ == kept_) return;
    size_ = kept_;
    add({});
  }

  void drop_all() {
    kept_ = 0;
    drop_response();
  }

 private:
  sink sink_;
  std::size_t size_ = 0;
  std::size_t kept_ = 0;
};

}  // namespace runnel::detail
