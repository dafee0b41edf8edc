#pragma once

// Response bodies written out by hand, so that they owe nothing to the simulator.

#include <initializer_list>
#include <string>
#include <string_view>

#include <runnel/json/text.hpp>
#include <runnel/schema/schema.hpp>

namespace support {

/// One generateContent event. `rest` holds further members of the candidate, each with its comma.
inline std::string chunk(std::string_view parts, std::string_view rest = "", int tokens = 5) {
  return R"(data: {"candidates": [{"content": {"parts": [)" + std::string{parts} +
         R"(],"role": "model"},)" + std::string{rest} +
         R"("index": 0}],"usageMetadata": {"promptTokenCount": 10,"candidatesTokenCount": )" +
         std::to_string(tokens) + R"(,"totalTokenCount": )" + std::to_string(10 + tokens) +
         "}}\r\n\r\n";
}

inline std::string text_part(std::string_view text) {
  return R"({"text": )" + runnel::json::quote(text) + '}';
}
inline std::string piece(std::string_view text) { return chunk(text_part(text)); }

inline std::string ending(std::string_view reason = "STOP", std::string_view rest = "") {
  return chunk(R"({"text": ""})",
               R"("finishReason": ")" + std::string{reason} + "\"," + std::string{rest});
}

inline std::string reply_of(std::initializer_list<std::string_view> pieces,
                            std::string_view reason = "STOP") {
  std::string body;
  for (const std::string_view text : pieces) body += piece(text);
  return body + ending(reason);
}

/// One Interactions event. `members` come before `event_type`, as on the wire.
inline std::string step_event(std::string_view type, std::string_view members) {
  return "event: " + std::string{type} + "\ndata: {" + std::string{members} + R"(,"event_type":")" +
         std::string{type} + "\"}\n\n";
}

inline std::string step_start(int index, std::string_view step) {
  return step_event("step.start",
                    R"("index":)" + std::to_string(index) + R"(,"step":)" + std::string{step});
}

inline std::string step_delta(int index, std::string_view delta) {
  return step_event("step.delta",
                    R"("index":)" + std::to_string(index) + R"(,"delta":)" + std::string{delta});
}

inline std::string text_delta(int index, std::string_view text) {
  return step_delta(index, R"({"text":)" + runnel::json::quote(text) + R"(,"type":"text"})");
}

inline std::string arguments_delta(int index, std::string_view text) {
  return step_delta(
      index, R"({"arguments":)" + runnel::json::quote(text) + R"(,"type":"arguments_delta"})");
}

inline std::string completed(std::string_view status = "completed", std::string_view rest = "") {
  return step_event("interaction.completed", R"("interaction":{"id":"v1_a",)" + std::string{rest} +
                                                 R"("usage":{"total_tokens":9},"status":")" +
                                                 std::string{status} + "\"}") +
         "event: done\ndata: [DONE]\n\n";
}

inline runnel::schema compiled(std::string_view text) {
  return runnel::schema::compile(text).value();
}

}  // namespace support
