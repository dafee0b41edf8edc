#include <runnel/pipeline/batch.hpp>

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

bool batch::deliver_next() {
  if (next_ == entries_.size()) {
    entries_.clear();
    bytes_.clear();
    tasks_.clear();
    next_ = 0;
    return false;
  }
  const auto [to, from, size] = entries_[next_++];
  if (to == nullptr) {
    tasks_[from]();
  } else {
    to->on_bytes({bytes_.data() + from, size});
  }
  return true;
}

}  // namespace runnel::pipeline
