#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <runnel/formats/event.hpp>
#include <runnel/formats/format.hpp>
#include <runnel/reply/result.hpp>

// The command's JSON: always one line, valid UTF-8, and free of raw control characters.
namespace runnel::cli {

/// Any bytes as a JSON string. Those that are not UTF-8 become U+FFFD.
[[nodiscard]] std::string quote_bytes(std::string_view bytes);

/// Valid JSON, on one line.
[[nodiscard]] std::string one_line(std::string_view document);

/// A `value` event's scalar.
void append_scalar(std::string& out, const event& next);

/// The JSON Pointer of one document's events. A path differs from the one before it in its last
/// step at most, so only that is spelled.
class pointer_trail {
 public:
  /// Escaped for a JSON string, and valid until the next call.
  [[nodiscard]] std::string_view follow(const event& next);

 private:
  std::string escaped_;
  std::vector<std::size_t> ends_{0};  ///< Of the pointer after each number of steps.
  std::string step_;
  bool in_string_ = false;
};

/// Writes the events of one reply. It must be given all of a document's, or none.
class event_lines {
 public:
  void append(std::string& out, const event& next);

 private:
  std::vector<pointer_trail> trails_;  ///< The document's, then one for each call.
};

[[nodiscard]] std::string result_line(const result& reply, const format& kind);

}  // namespace runnel::cli
