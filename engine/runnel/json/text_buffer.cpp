#include <runnel/json/text_buffer.hpp>

#include <algorithm>

namespace runnel::json {

void text_buffer::grow(std::size_t needed) {
  const std::size_t capacity = std::max({needed + 1, 2 * capacity_, padding});
  auto larger = std::make_unique_for_overwrite<char[]>(capacity + padding);
  std::memcpy(larger.get(), data(), size_ + 1);
  bytes_ = std::move(larger);
  capacity_ = capacity;
}

}  // namespace runnel::json
