#pragma once

#include <string>
#include <string_view>

#include <runnel/gemini/transcript.hpp>
#include <runnel/reply/delivery.hpp>
#include <runnel/reply/result.hpp>

namespace runnel {

/// Gives a result its outcome, with the message that goes with it, and its document.
class result_writer {
 public:
  explicit result_writer(result& target) : result_(target) {}

  /// Forgets an earlier outcome, keeping the result's memory.
  void clear();

  void decide(outcome as, cause why, std::string message);

  /// For a delivery that is no longer open.
  void decide_by(const delivery& halted);

  void decide_by(const service_error& error);

  /// For any ending that is not a normal finish: a block, another finish reason, or none.
  void decide_by(const gemini::transcript& heard);

  /// Copies the text, and sets the value or the partial. The outcome must be decided.
  void write_document(const formats::reader& reader, const json::text_buffer& text);

  [[nodiscard]] gemini::turn& turn() { return result_.turn_; }

 private:
  void decide_truncated(const gemini::transcript& heard);

  result& result_;
};

/// What an error means for the caller, and what to do next.
[[nodiscard]] std::string explain(const service_error& error);

/// The same for a fault.
[[nodiscard]] std::string explain(const fault& found);

}  // namespace runnel
