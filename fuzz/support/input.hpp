#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string_view>

/// Ends the run as a finding unless `condition` holds.
#define FUZZ_REQUIRE(condition) \
  fuzz::require(static_cast<bool>(condition), #condition, __FILE__, __LINE__)

namespace fuzz {

inline void require(bool holds, const char* condition, const char* file, int line) {
  if (holds) return;
  std::fprintf(stderr, "%s:%d: %s does not hold\n", file, line, condition);
  std::abort();
}

/// A fuzzer's bytes. Choices come off the front, so that a seed is a short header and then text.
/// A header of zeros, or of `0` digits, makes the first choice of each range up to 4.
class input {
 public:
  input(const std::uint8_t* data, std::size_t size)
      : rest_(reinterpret_cast<const char*>(data), size) {}

  /// From 0 to `count - 1`; at most 256 values.
  std::size_t choose(std::size_t count) {
    if (rest_.empty()) return 0;
    const auto byte = static_cast<unsigned char>(rest_.front());
    rest_.remove_prefix(1);
    return byte % count;
  }

  bool flip() { return choose(2) == 1; }

  /// The bytes up to the next form feed, or to the end.
  std::string_view section() {
    const std::string_view taken = rest_.substr(0, rest_.find('\f'));
    rest_.remove_prefix(std::min(taken.size() + 1, rest_.size()));
    return taken;
  }

  [[nodiscard]] std::string_view rest() const { return rest_; }

 private:
  std::string_view rest_;
};

}  // namespace fuzz
