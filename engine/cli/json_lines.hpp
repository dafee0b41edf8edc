#pragma once

#include <string>
#include <string_view>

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

/// `pointer` is scratch space.
void append_event_line(std::string& out, const event& next, std::string& pointer);

[[nodiscard]] std::string result_line(const result& reply, const format& kind);

}  // namespace runnel::cli
