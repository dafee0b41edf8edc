#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <runnel/formats/event.hpp>
#include <runnel/gemini/service_error.hpp>
#include <runnel/gemini/usage.hpp>
#include <runnel/json/escape.hpp>
#include <runnel/json/text_buffer.hpp>

namespace runnel::gemini {

/// What the messages of one reply have said so far, in terms that both APIs share.
struct transcript {
  struct call {
    call_label label;
    json::text_buffer arguments;
    json::unescaper unescaper;
  };

  /// A point in the model's output, to tell whether anything came after it.
  struct mark {
    std::size_t text_bytes = 0;
    std::size_t other_content = 0;

    bool operator==(const mark&) const = default;
  };

  json::text_buffer text;  ///< The answer, without thoughts.
  json::unescaper unescaper;
  std::size_t other_content = 0;  ///< Grows with every thought, call and tool's part.
  std::vector<std::unique_ptr<call>> calls;
  std::vector<std::string> signatures;

  // These describe the current leg.
  runnel::usage usage;
  std::string finish_reason;
  std::string finish_message;
  mark finished_at;
  std::string block_reason;
  std::optional<service_error> error;
  std::string model_version;
  std::string response_id;

  std::string continuation_token;
  mark token_at;

  [[nodiscard]] mark now() const { return {text.size(), other_content}; }

  call& add_call(std::string id, std::string name);
  void finish_with(std::string_view reason);
  void offer_continuation(std::string_view token);

  void begin_leg();
  void clear();
};

/// Hears of a transcript's growth while a message is applied, in the order of the message's parts.
class listener {
 public:
  virtual ~listener() = default;

  virtual void on_answer() = 0;
  virtual void on_thought(std::string_view text) = 0;
  /// A call, or a built-in tool's part. Text before it was no part of the document.
  virtual void on_tool_part() = 0;
  virtual void on_arguments(const transcript::call& grown) = 0;
};

}  // namespace runnel::gemini
