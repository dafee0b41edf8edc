#pragma once

#include <memory>
#include <optional>
#include <string>

#include <runnel/formats/event.hpp>
#include <runnel/formats/fault.hpp>
#include <runnel/json/limits.hpp>
#include <runnel/json/text_buffer.hpp>
#include <runnel/schema/schema.hpp>

namespace runnel::formats {

struct reader_options {
  std::optional<runnel::schema> schema{};
  runnel::limits limits{};
  runnel::guards guards{};
  bool tools_offered = false;
  const call_label* call = nullptr;  ///< Marks every event, if these are a call's arguments.
};

/// Where a reader sends its events.
struct event_sink {
  event_handler handler;
  /// Set by a handler that stops because it rejects the event, which then counts as undelivered.
  const bool* refused = nullptr;
};

/// Turns a reply's growing text into the events of one document.
///
/// - Every call gets the same buffer, grown by whole, valid UTF-8 characters.
/// - Events nest: each step of a path was opened by a `begin`, and `end` closes it.
/// - Apart from where `text` events divide, nothing depends on how the text was cut.
/// - `read` and `finish` return false after a fault or when the sink stops. Neither is then
///   called again before `reset`.
class reader {
 public:
  virtual ~reader() = default;

  /// Reads what was added to `text`.
  [[nodiscard]] virtual bool read(const json::text_buffer& text, const event_sink& sink) = 0;

  /// The model finished normally, so the end of the text ends its last scalar. Fails unless the
  /// document is whole. Never called for a reply that was cut short.
  [[nodiscard]] virtual bool finish(const json::text_buffer& text, const event_sink& sink) = 0;

  /// A tool's part came after `text`. What was held as prose is no part of the document.
  virtual void skip_prose(const json::text_buffer& /*text*/) {}

  /// The document, after `finish` succeeded. Valid until `reset`, or until `text` changes.
  [[nodiscard]] virtual std::string_view value(const json::text_buffer& text) const = 0;

  /// The delivered values as JSON, with open containers closed. Empty if there are none.
  [[nodiscard]] virtual std::string partial(const json::text_buffer& /*text*/) const { return {}; }

  /// Why `read` or `finish` failed; nothing if the sink stopped it.
  [[nodiscard]] virtual std::optional<runnel::fault> fault() const = 0;

  /// Readies it for another document, keeping its memory.
  virtual void reset() = 0;
};

/// What a `format` needs to make its reader.
template <class Reader>
std::unique_ptr<reader> open(const reader_options& options) {
  return std::make_unique<Reader>(options);
}

}  // namespace runnel::formats
