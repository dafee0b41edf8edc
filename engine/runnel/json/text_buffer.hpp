#pragma once

#include <cstddef>
#include <cstring>
#include <memory>
#include <string_view>

namespace runnel::json {

/// Growing text that SIMD code can read and write without minding its end: a NUL follows the
/// text, and `padding` bytes after it may be touched. Growth moves the text.
/// Not part of the API.
class text_buffer {
 public:
  static constexpr std::size_t padding = 128;

  [[nodiscard]] const char* data() const { return bytes_ ? bytes_.get() : nothing; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] std::string_view view() const { return {data(), size_}; }

  /// Makes room for `count` more bytes and returns where they go. `resize` then keeps them.
  [[nodiscard]] char* prepare(std::size_t count) {
    if (size_ + count >= capacity_) [[unlikely]]
      grow(size_ + count);
    return bytes_.get() + size_;
  }

  /// Ends the text at `size`, which must lie within what was written.
  void resize(std::size_t size) {
    size_ = size;
    if (bytes_) bytes_[size] = '\0';
  }

  void append(std::string_view text) {
    if (text.empty()) return;
    std::memcpy(prepare(text.size()), text.data(), text.size());
    resize(size_ + text.size());
  }

  void clear() { resize(0); }

 private:
  static constexpr char nothing[padding]{};

  void grow(std::size_t needed);

  std::unique_ptr<char[]> bytes_;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace runnel::json
