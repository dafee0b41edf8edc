#include <runnel/pipeline/mailbox.hpp>

#include <tuple>
#include <utility>

namespace runnel::pipeline {
namespace {

// A burst fills a batch to the stream's window. Every stream would keep two of those for good.
constexpr std::size_t largest_kept = std::size_t{16} << 10;

}  // namespace

void mailbox::put(receiver& to, std::string_view bytes) {
  const std::lock_guard lock{mutex_};
  incoming_.add(to, bytes);
}

void mailbox::put(task job) {
  const std::lock_guard lock{mutex_};
  incoming_.add(std::move(job));
}

void mailbox::flush() {
  std::unique_lock lock{mutex_};
  if (incoming_.empty()) return;
  const auto wake = std::exchange(wake_, nullptr);
  lock.unlock();
  if (wake) {
    wake();
  } else {
    arrived_.notify_one();
  }
}

bool mailbox::deliver_next(std::size_t most) {
  if (reading_.deliver_next(most)) return true;
  // Assigning an empty batch would leave its string the old buffer.
  if (reading_.capacity() > largest_kept) std::ignore = std::exchange(reading_, {});
  {
    const std::lock_guard lock{mutex_};
    if (incoming_.empty()) return false;
    std::swap(incoming_, reading_);
  }
  return reading_.deliver_next(most);
}

void mailbox::wait() {
  std::unique_lock lock{mutex_};
  arrived_.wait(lock, [this] { return !incoming_.empty(); });
}

void mailbox::when_ready(task wake) {
  std::unique_lock lock{mutex_};
  if (incoming_.empty()) {
    wake_ = std::move(wake);
    return;
  }
  lock.unlock();
  wake();
}

}  // namespace runnel::pipeline
