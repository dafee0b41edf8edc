#include <runnel/client/conversation.hpp>

namespace runnel {

result conversation::say(std::string prompt, event_handler on_event, call_options options) {
  return take_turn(next(std::move(prompt)), on_event, std::move(options));
}

result conversation::answer(std::vector<function_result> results, event_handler on_event,
                            call_options options) {
  auto asked = next({});
  asked.results = std::move(results);
  return take_turn(asked, on_event, std::move(options));
}

request conversation::next(std::string prompt) const {
  auto asked = pattern_;
  asked.prompt = std::move(prompt);
  return asked;
}

expected<void> conversation::accept(const request& asked, const result& reply) {
  return remember(asked, reply).map([this](runnel::history longer) {
    pattern_.history = std::move(longer);
    pattern_.files.clear();
    pattern_.results.clear();
  });
}

result conversation::take_turn(const request& asked, event_handler on_event, call_options options) {
  auto reply = client_->generate(asked, on_event, std::move(options));
  if (reply.outcome == outcome::complete || reply.outcome == outcome::requires_action) {
    if (const auto kept = accept(asked, reply); !kept) {
      reply.warnings.push_back("this turn is not in the history: " + kept.error().message);
    }
  }
  return reply;
}

}  // namespace runnel
