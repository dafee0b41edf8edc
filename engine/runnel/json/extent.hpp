#pragma once

#include <cstddef>
#include <string_view>

namespace runnel::json {

/// Finds the end of an object or array by its brackets alone, in bytes that may come in pieces.
class extent_scanner {
 public:
  /// The first call starts at the opening bracket. Returns how many bytes belong to the value.
  std::size_t scan(std::string_view bytes) {
    for (std::size_t at = 0; at < bytes.size(); ++at) {
      const char c = bytes[at];
      if (in_string_) {
        in_string_ = escaped_ || c != '"';
        escaped_ = !escaped_ && c == '\\';
      } else if (c == '"') {
        in_string_ = true;
      } else if (c == '{' || c == '[') {
        ++depth_;
      } else if ((c == '}' || c == ']') && --depth_ == 0) {
        return at + 1;
      }
    }
    return bytes.size();
  }

  [[nodiscard]] bool is_open() const { return depth_ != 0; }

 private:
  std::size_t depth_ = 0;
  bool in_string_ = false;
  bool escaped_ = false;
};

}  // namespace runnel::json
