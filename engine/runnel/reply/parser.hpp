#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include <runnel/formats/event.hpp>
#include <runnel/reply/result.hpp>
#include <runnel/reply/rules.hpp>
#include <runnel/schema/schema.hpp>

namespace runnel {

/// Reads bare JSON text, with no envelope, fence or prose, into the same events and result as a
/// `decoder` gives. The bytes may be cut anywhere. A leading UTF-8 byte order mark is skipped.
class parser {
 public:
  explicit parser(std::optional<runnel::schema> schema = {}, const runnel::rules& rules = {});
  parser(parser&&) noexcept;
  parser& operator=(parser&&) noexcept;
  ~parser();

  /// Returns false once the outcome is decided. Further bytes are ignored.
  bool feed(std::string_view bytes, event_handler on_event);

  /// The result is the parser's own until `reset`; move from it to keep it.
  result& finish(event_handler on_event);

  /// In place of `finish`: the text will not end. The outcome is `cancelled`, unless it was
  /// decided already.
  result& abandon();

  /// Readies it for another document, keeping its memory.
  void reset();

 private:
  class state;
  std::unique_ptr<state> state_;
};

}  // namespace runnel
