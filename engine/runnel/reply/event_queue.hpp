#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <runnel/formats/event.hpp>

namespace runnel {

/// Holds the events of one reply for a caller who pulls them. It must be given all of them, and
/// be emptied before their decoder is reset or destroyed. Each costs only its own bytes.
class event_queue {
 public:
  void push(const event& next);

  /// The oldest event, valid until the next `pop` or `push`.
  [[nodiscard]] std::optional<event> pop();

  [[nodiscard]] bool empty() const { return next_ == entries_.size(); }

 private:
  struct entry {
    detail::event_fields fields;  ///< Its views are restored from the members below.
    std::size_t depth;
    json::path_step last_step;
    bool repeats_path;
    std::size_t key_size;
    std::size_t text_size;
  };

  /// The path of the latest event of one document, rebuilt a step at a time.
  struct trail {
    std::vector<json::path_step> steps;
    std::vector<std::unique_ptr<std::string>> keys;
    bool in_string = false;  ///< As of the latest `push`.
  };

  trail& trail_of(const detail::event_fields& fields);

  std::vector<entry> entries_;
  std::string bytes_;
  std::size_t next_ = 0;
  std::size_t next_byte_ = 0;
  std::vector<trail> trails_;  ///< The document's, then one for each call.
};

}  // namespace runnel
