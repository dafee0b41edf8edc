#include <runnel/sse/framer.hpp>

#include <algorithm>
#include <utility>

#include <runnel/json/simd.hpp>

namespace runnel::sse {
namespace {

constexpr std::size_t readable_after_data = 64;

}  // namespace

[[gnu::flatten]] framer::status framer::next(std::string_view& input, event& out) {
  const char* start = input.data();  // Of the current event, if it began in this input.
  bool is_carried = size_ != 0;

  const auto consume = [&](std::size_t count) {
    if (is_carried) carried_.append(input.substr(0, count));
    size_ += count;
    input.remove_prefix(count);
  };
  const auto wire = [&] { return is_carried ? carried_.view() : std::string_view{start, size_}; };
  const auto carry = [&] {
    if (std::exchange(is_carried, true)) return;
    carried_.clear();
    carried_.append({start, size_});
  };

  while (!input.empty()) {
    if (size_ == 0) {
      is_carried = after_cr_ = false;
      if (input.front() == '\r' || input.front() == '\n') {
        input.remove_prefix(1);
        continue;
      }
      start = input.data();
    }
    if (std::exchange(after_cr_, false) && input.front() == '\n') {
      consume(1);
      line_begin_ = size_;
      continue;
    }

    const char first = input.front();
    if (line_begin_ == size_ && (first == '\r' || first == '\n' || first == '{')) {
      if (first != '{') consume(input.starts_with("\r\n") ? 2 : 1);
      if (data_lines_ == 0) {
        size_ = line_begin_ = 0;
        if (first == '{') return status::bare_json;
        continue;
      }
      const bool was_carried = is_carried;
      if (input.size() < readable_after_data) carry();
      take_event(wire(), out);
      out.was_carried = was_carried;
      if (first == '{') out.wire = {};
      return status::event;
    }

    const std::size_t length =
        json::simd::find_line_end(input.data(), input.data() + input.size()) - input.data();
    if (size_ + length > max_event_bytes_) return status::too_large;
    if (length == input.size()) {
      consume(length);
      break;
    }
    after_cr_ = input[length] == '\r';
    consume(length + 1);
    read_line(wire(), size_ - 1);
    line_begin_ = size_;
  }
  if (size_ != 0) carry();
  return status::more;
}

void framer::read_line(std::string_view wire, std::size_t end) {
  std::string_view value = wire.substr(line_begin_, end - line_begin_);
  if (!value.starts_with("data:") && value != "data") return;
  value.remove_prefix(std::min<std::size_t>(value.starts_with("data: ") ? 6 : 5, value.size()));

  if (++data_lines_ == 1) {
    data_begin_ = end - value.size();
    data_size_ = value.size();
    return;
  }
  if (data_lines_ == 2) {
    joined_.clear();
    joined_.append(wire.substr(data_begin_, data_size_));
  }
  joined_.append("\n");
  joined_.append(value);
}

void framer::take_event(std::string_view wire, event& out) {
  size_ = line_begin_ = 0;
  const bool is_joined = std::exchange(data_lines_, 0) > 1;
  out.data = is_joined ? joined_.view() : wire.substr(data_begin_, data_size_);
  out.wire = is_joined ? std::string_view{} : wire;
}

bool framer::finish(event& last) {
  last = {};
  if (size_ == 0) return true;
  const std::string_view open_line = carried_.view().substr(line_begin_);
  const bool lacks_its_data =
      !open_line.empty() && std::string_view{"data: "}.starts_with(open_line);
  read_line(carried_.view(), size_);
  if (data_lines_ != 0) take_event(carried_.view(), last);
  last.wire = {};
  return !lacks_its_data;
}

void framer::reset() {
  size_ = line_begin_ = data_lines_ = 0;
  after_cr_ = false;
}

}  // namespace runnel::sse
