#include <runnel/pipeline/batch.hpp>

#include <algorithm>
#include <utility>

namespace runnel::pipeline {

void batch::add(receiver& to, std::string_view bytes) {
  if (entries_.empty() || entries_.back().to != &to) entries_.push_back({&to, bytes_.size(), 0});
  entries_.back().size += bytes.size();
  bytes_ += bytes;
}

void batch::add(task job) {
  entries_.push_back({nullptr, tasks_.size(), 0});
  tasks_.push_back(std::move(job));
}

bool batch::deliver_next(std::size_t most) {
  if (next_ == entries_.size()) {
    entries_.clear();
    bytes_.clear();
    tasks_.clear();
    next_ = 0;
    return false;
  }
  auto& [to, from, size] = entries_[next_];
  const std::string_view bytes{to != nullptr ? bytes_.data() + from : nullptr,
                               std::min(size, most)};
  size -= bytes.size();
  if (size == 0) ++next_;
  if (to == nullptr) {
    tasks_[from]();
  } else {
    from += bytes.size();
    to->on_bytes(bytes);
  }
  return true;
}

}  // namespace runnel::pipeline
