#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include <runnel/formats/event.hpp>
#include <runnel/formats/format.hpp>
#include <runnel/gemini/function.hpp>
#include <runnel/reply/result.hpp>
#include <runnel/reply/rules.hpp>
#include <runnel/schema/schema.hpp>

namespace runnel {

struct decoder_options {
  runnel::format format = formats::json;
  std::optional<runnel::schema> schema{};
  runnel::rules rules{};
  /// The functions that the request offered. A call's arguments are checked against its schema.
  std::vector<function_declaration> functions{};
  bool builtin_tools_offered = false;
  /// Recognised from the body if unset.
  std::optional<runnel::api> api{};

  /// Fails on options that contradict each other, such as a schema for a text reply. A decoder
  /// that is given such options reads nothing, and ends as `error` with the same message.
  [[nodiscard]] expected<void> validate() const;
};

/// Turns the body of a Gemini response into events and one result. Owns no socket, clock or
/// thread. The body may be SSE, a JSON array or one object, of either API.
///
/// - An event is delivered by the call that supplies the last byte of the SSE event deciding it.
/// - Apart from where `text` events divide, nothing depends on how the body was cut.
/// - Work is linear in the input, and a warm decoder allocates nothing for an event.
/// - A handler must not call the decoder. If it throws, the reply is over, as `cancelled`, and
///   the exception passes to the caller.
class decoder {
 public:
  explicit decoder(decoder_options options = {});
  decoder(decoder&&) noexcept;
  decoder& operator=(decoder&&) noexcept;
  ~decoder();

  /// Reads the next bytes of the body. Returns false once the reply is decided, by a fault or by
  /// the handler: hang up, and call `finish`. Further bytes are ignored.
  bool feed(std::string_view bytes, event_handler on_event);

  /// The body has ended cleanly, or `feed` returned false.
  /// The result is the decoder's own until `reset`; move from it to keep it.
  result& finish(event_handler on_event);

  /// In place of `finish`: the body will not end. `as` is `interrupted`, `error` or `cancelled`.
  /// A reply that was decided already keeps its outcome.
  result& abandon(outcome as, cause why, std::string_view message);

  /// After `finish` or `abandon`: the token with which the service can go on from exactly the
  /// point reached. Empty if there is none.
  [[nodiscard]] std::string_view continuation_token() const;

  /// Readies it for the response to that token, which continues the same document.
  void next_leg();

  /// Whether the model has begun to answer: text, a thought, a call or a finish reason.
  [[nodiscard]] bool has_content() const;

  /// Readies it for another reply, keeping its memory.
  void reset();

 private:
  class state;
  std::unique_ptr<state> state_;
};

}  // namespace runnel
