#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string_view>
#include <utility>

#include <runnel/base/function_ref.hpp>
#include <runnel/gemini/body_splitter.hpp>

namespace runnel::detail {

/// Feeds `call_options::record`, and takes back what is no part of the reply: the responses that
/// were given up, and the error or half event with which a resumed one ended.
class recorder {
 public:
  using sink = std::function<void(std::size_t, std::string_view)>;

  explicit recorder(sink to);

  void add(std::string_view bytes) {
    if (sink_) sink_(std::exchange(size_, size_ + bytes.size()), bytes);
  }

  /// Gives the bytes just added to `decode`, which returns false once the response is of no more
  /// use. While recording it gets one message at a time, to tell which that was.
  bool pass_on(std::string_view bytes, function_ref<bool(std::string_view)> decode) {
    return messages_ ? pass_on_messages(bytes, decode) : decode(bytes);
  }

  /// The body has ended cleanly, so a last event counts even without its blank line.
  void end_body();

  /// The next response continues what is recorded.
  void keep_response();
  void drop_response();
  void drop_all();

 private:
  bool pass_on_messages(std::string_view bytes, function_ref<bool(std::string_view)> decode);
  void begin_response();

  sink sink_;
  std::unique_ptr<gemini::body_splitter> messages_;  ///< Null unless recording.
  std::size_t size_ = 0;
  std::size_t kept_ = 0;   ///< Where this response starts.
  std::size_t sound_ = 0;  ///< Where its last good message ends.
};

}  // namespace runnel::detail
