#pragma once

#include <string>
#include <utility>
#include <vector>

#include <runnel/client/client.hpp>

namespace runnel {

/// A series of turns, each sent with those before it and all their signatures. Only a reply that
/// is `complete` or `requires_action` changes the history. One thread at a time.
class conversation {
 public:
  /// `pattern` gives every turn its model, schema and settings, and the history to start from.
  /// Its files go with the first turn only.
  /// The client must outlive the conversation.
  explicit conversation(client& through, request pattern = {})
      : client_(&through), pattern_(std::move(pattern)) {}

  /// Each blocks, as `client::generate` does.
  [[nodiscard]] result say(std::string prompt, event_handler on_event = ignore_events,
                           call_options options = {});
  /// Answers the calls of the latest turn: one result for each, in order.
  [[nodiscard]] result answer(std::vector<function_result> results,
                              event_handler on_event = ignore_events, call_options options = {});

  /// For the other calling styles, or a turn with files: send `next(...)`, changed as you like,
  /// and then give it to `accept` with its result. That fails if the history stays as it was.
  [[nodiscard]] request next(std::string prompt) const;
  [[nodiscard]] expected<void> accept(const request& asked, const result& reply);

  [[nodiscard]] const runnel::history& history() const { return pattern_.history; }

 private:
  result take_turn(const request& asked, event_handler on_event, call_options options);

  client* client_;
  request pattern_;
};

}  // namespace runnel
