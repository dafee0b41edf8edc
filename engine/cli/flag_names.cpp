#include <cli/flag_names.hpp>

#include <fmt/core.h>
#include <algorithm>
#include <array>

#include <cli/console.hpp>

namespace runnel::cli {
namespace {

/// The last, since a message may quote the model before it gives advice.
void replace_last(std::string& message, std::string_view words, std::string_view with) {
  if (const auto at = message.rfind(words); at != std::string::npos) {
    message.replace(at, words.size(), with);
  }
}

failure with_flags(failure refusal) {
  constexpr auto rewordings = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"each deadline, and pool.idle_check,", "each timeout"},
      {"hedge_after must", "--hedge-after must"},
      {"io_threads must", "--io-threads must"},
      {"and workers from", "and --workers from"},
      {"or allow cleartext", "or --allow-cleartext"},
      {"set a token provider", "give it with --token-file"},
      {"a key goes in the settings", "a key goes in GEMINI_API_KEY"},
      {"max_output_tokens must", "--max-output-tokens must"},
      {"store and previous_interaction_id belong to the Interactions API",
       "--store and --previous-interaction need --api interactions"},
      {"leave the schema form unset", "leave --schema-form out"},
      {"use generateContent for", "use --api generate for"},
      {"the extra fields", "--extra"},
  });
  for (const auto& [words, with] : rewordings) replace_last(refusal.message, words, with);
  return refusal;
}

/// `(limits.event_bytes)` becomes `(--max-event-bytes)`, and likewise a guard.
void name_limit(std::string& message, const fault& found) {
  std::string flag = "(--max-" + found.keyword + ")";
  std::ranges::replace(flag, '_', '-');
  replace_last(message, "(limits." + found.keyword + ")", flag);
  replace_last(message, "(guards." + found.keyword + ")", flag);
}

std::string_view deadline_flag(cause passed) {
  switch (passed) {
    case cause::connect_deadline: return "--connect-timeout";
    case cause::first_event_deadline:
    case cause::idle_deadline: return "--idle-timeout";
    case cause::reply_deadline: return "--timeout";
    default: return {};
  }
}

}  // namespace

std::string message_with_flags(const result& reply) {
  std::string message = reply.message;
  if (reply.fault) name_limit(message, *reply.fault);
  if (reply.outcome == outcome::truncated) {
    replace_last(message, "max_output_tokens", "--max-output-tokens");
  }
  if (const auto flag = deadline_flag(reply.cause); !flag.empty()) {
    message += fmt::format(" {} sets that deadline.", flag);
  }
  return message;
}

wire_request checked_request(const request& asked, const endpoint& where) {
  return require(to_wire(asked, where).map_error(with_flags));
}

client checked_client(settings chosen) {
  client made{std::move(chosen)};
  require(made.validate().map_error(with_flags));
  return made;
}

}  // namespace runnel::cli
