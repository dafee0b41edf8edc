#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <runnel/formats/fault.hpp>
#include <runnel/gemini/api.hpp>
#include <runnel/gemini/function.hpp>
#include <runnel/gemini/service_error.hpp>
#include <runnel/gemini/turn.hpp>
#include <runnel/gemini/usage.hpp>

namespace runnel {

namespace detail {
class secrets;
}

enum class outcome : std::uint8_t {
  complete,         ///< A normal finish with a whole, valid document. Only this has a value.
  truncated,        ///< The token budget ran out, even if the document is whole.
  invalid,          ///< The document or a call is unusable, or a limit was passed.
  blocked,          ///< The prompt or the reply was filtered.
  interrupted,      ///< The reply broke off, or a deadline passed.
  error,            ///< The request could not be made, or the service refused or failed it.
  requires_action,  ///< A normal finish with function calls. Only this offers calls.
  cancelled,        ///< The caller stopped it.
};

[[nodiscard]] constexpr std::string_view to_string(outcome of) {
  constexpr std::array names{"complete",    "truncated", "invalid",         "blocked",
                             "interrupted", "error",     "requires_action", "cancelled"};
  return names[static_cast<std::size_t>(of)];
}

/// What led to an outcome, where the outcome alone does not say.
enum class cause : std::uint8_t {
  none,
  // truncated
  thinking_used_budget,
  model_looped,
  answer_too_long,
  // interrupted, or error if there never was a connection
  connection_failed,
  connect_deadline,
  first_event_deadline,
  idle_deadline,
  reply_deadline,
  // error, with nothing sent
  request_refused,
  overloaded,
  // cancelled
  fields_received,  ///< All that `until` named is in.
  handler_threw,
  shutdown,
};

[[nodiscard]] constexpr std::string_view to_string(cause of) {
  constexpr std::array names{"none",
                             "thinking_used_budget",
                             "model_looped",
                             "answer_too_long",
                             "connection_failed",
                             "connect_deadline",
                             "first_event_deadline",
                             "idle_deadline",
                             "reply_deadline",
                             "request_refused",
                             "overloaded",
                             "fields_received",
                             "handler_threw",
                             "shutdown"};
  return names[static_cast<std::size_t>(of)];
}

/// Times from the start of the request. Only a client sets them, and only those that were reached.
struct timings {
  std::optional<std::chrono::nanoseconds> connected{};
  std::optional<std::chrono::nanoseconds> first_byte{};
  std::optional<std::chrono::nanoseconds> first_field{};  ///< The first `text` or `value` event.
  std::optional<std::chrono::nanoseconds> end{};
};

/// How one reply ended. It owns all that it holds.
class result {
 public:
  runnel::outcome outcome = outcome::interrupted;
  runnel::cause cause = cause::none;
  std::string message{};        ///< What happened and what to do next. Empty when complete.
  std::string finish_reason{};  ///< As the service wrote it; the status, for Interactions.
  std::string text{};           ///< All of the answer, without thoughts.
  std::vector<std::string> signatures{};
  std::vector<function_call> calls{};  ///< Empty unless the outcome is `requires_action`.
  std::optional<runnel::fault> fault{};
  std::optional<service_error> error{};
  std::vector<std::string> warnings{};  ///< About the request.
  runnel::usage usage{};                ///< Over all legs and attempts.
  runnel::timings timings{};
  int attempts = 0;  ///< Requests sent: first try, retries, hedges, legs and recoveries.
  runnel::api api = api::generate;
  std::string model_version{};
  std::string response_id{};  ///< For Interactions, the interaction's id.

  /// The document, only if the outcome is `complete`: JSON text, or for text, enum and XML
  /// replies the text itself. Valid while this result is unchanged.
  [[nodiscard]] std::optional<std::string_view> value() const& {
    if (outcome != outcome::complete) return std::nullopt;
    if (value_is_rewritten_) return document_;
    return std::string_view{text}.substr(value_begin_, value_size_);
  }

  /// For any other outcome, the finished values as JSON text, with open containers closed.
  /// Nothing if no document began, and for text, enum and XML replies.
  [[nodiscard]] std::optional<std::string_view> partial() const& {
    if (outcome == outcome::complete || document_.empty()) return std::nullopt;
    return document_;
  }

  /// A result that is about to die gives copies.
  [[nodiscard]] std::optional<std::string> value() const&& {
    return std::optional<std::string>{value()};
  }
  [[nodiscard]] std::optional<std::string> partial() const&& {
    return std::optional<std::string>{partial()};
  }

  /// The model's turn with every signature in place: a JSON array of parts, or of steps.
  [[nodiscard]] std::string turn() const { return turn_.render(text); }

 private:
  friend class result_writer;
  friend class detail::secrets;

  /// Calls `change` with each string that was put together from the response, to mask a secret.
  /// It must keep their lengths.
  template <class Change>
  void overwrite(Change change) {
    for (std::string* each : {&message, &text, &document_}) change(*each);
    for (function_call& each : calls) change(each.arguments);
    if (fault) {
      change(fault->path);
      change(fault->message);
    }
    if (error) change(error->message);
  }

  gemini::turn turn_;
  std::string document_;  ///< The partial, or a value that is no span of `text`.
  std::size_t value_begin_ = 0;
  std::size_t value_size_ = 0;
  bool value_is_rewritten_ = false;
};

}  // namespace runnel
