#include <runnel/reply/result_writer.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include <runnel/gemini/error_reader.hpp>
#include <runnel/json/characters.hpp>
#include <runnel/json/text.hpp>
#include <runnel/reply/repetition.hpp>

namespace runnel {
namespace {

struct meaning {
  std::string_view reason;
  runnel::outcome outcome;
  std::string_view advice;
};

constexpr std::string_view filtered = "A filter stopped the reply. Change the prompt.";
constexpr std::string_view ask_again = "The model wrote something unusable. Asking again may help.";
constexpr std::string_view unfinished = "The reply has not finished. Ask again.";

/// Finish reasons and statuses. Interactions' error codes are the same words in lower case.
constexpr auto meanings = std::to_array<meaning>({
    {"SAFETY", outcome::blocked, filtered},
    {"PROHIBITED_CONTENT", outcome::blocked, filtered},
    {"BLOCKLIST", outcome::blocked, filtered},
    {"SPII", outcome::blocked, filtered},
    {"ESCALATION", outcome::blocked, filtered},
    {"MODEL_ARMOR", outcome::blocked, filtered},
    {"CONTENT_BLOCKED", outcome::blocked, filtered},
    {"IMAGE_SAFETY", outcome::blocked, filtered},
    {"IMAGE_PROHIBITED_CONTENT", outcome::blocked, filtered},
    {"IMAGE_RECITATION", outcome::blocked, filtered},
    {"RECITATION", outcome::blocked,
     "The reply was too close to an existing source. Change the prompt."},
    {"LANGUAGE", outcome::blocked, "The model does not support the language. Ask in another."},
    {"MALFORMED_FUNCTION_CALL", outcome::invalid, ask_again},
    {"MALFORMED_TOOL_CALL", outcome::invalid, ask_again},
    {"MALFORMED_RESPONSE", outcome::invalid, ask_again},
    {"UNEXPECTED_TOOL_CALL", outcome::invalid,
     "The model called a tool that was not offered. Offer it, or change the prompt."},
    {"CONTINUATION", outcome::interrupted,
     "The reply goes on in a further response, which is missing."},
    {"REQUIRES_CONTINUATION", outcome::interrupted,
     "The reply goes on in a further response, which is missing."},
    {"QUEUED", outcome::interrupted, unfinished},
    {"IN_PROGRESS", outcome::interrupted, unfinished},
    {"MISSING_THOUGHT_SIGNATURE", outcome::error, "Send the model's earlier turns back unchanged."},
    {"PUP_LIMITED_DISABLED", outcome::error, "The account is restricted. Do not retry."},
});

const meaning* meaning_of(std::string_view reason) {
  const auto upper = [](char c) { return c >= 'a' && c <= 'z' ? c - 'a' + 'A' : c; };
  const auto* const found = std::ranges::find_if(meanings, [&](const meaning& known) {
    return std::ranges::equal(reason, known.reason, {}, upper);
  });
  return found != meanings.end() ? found : nullptr;
}

std::string_view advice_for(const service_error& error) {
  const auto says = [&](std::string_view words) {
    return error.message.find(words) != std::string::npos;
  };
  if (const meaning* known = meaning_of(error.code_name)) return known->advice;
  if (error.daily_quota) return "The daily quota is spent. Wait for tomorrow, or raise it.";
  if (gemini::is_transient(error)) return "This may pass. Try again later.";
  if (says("too many states") || says("too complex") || says("maximum allowed nesting")) {
    return "The schema is too complex for the service: shorten names, reduce nesting or drop "
           "bounds.";
  }
  if (says("API key") || error.code == 401 || error.code == 403) {
    return "Check the credentials, and what they may access.";
  }
  if (error.code == 404) return "Check the model's name, the API version and the base URL.";
  if (error.code >= 300 && error.code < 400)
    return "Redirects are not followed. Check the base URL.";
  if (error.code == 429) return "Check the plan's quota for this model.";
  return error.code == 400 ? "Correct the request." : "Check the request before asking again.";
}

std::string_view advice_for(fault::kind what) {
  switch (what) {
    case fault::kind::limit: return "Raise the limit, or ask for less.";
    case fault::kind::runaway: return "Ask again, or raise the guard if the data is real.";
    case fault::kind::schema:
    case fault::kind::check: return "Ask again with the rule stated in the prompt, or relax it.";
    default: return "Ask again; a schema makes a well-formed reply more likely.";
  }
}

}  // namespace

std::string explain(const service_error& error) {
  std::string label = error.code != 0 ? std::to_string(error.code) : "";
  for (const std::string& word : {error.status, error.code_name}) {
    if (!word.empty()) label += (label.empty() ? "" : " ") + word;
  }
  return fmt::format("The service answered {}: {} {}", label.empty() ? "with an error" : label,
                     error.message.empty() ? "it gave no reason." : json::trimmed(error.message),
                     advice_for(error));
}

std::string explain(const fault& found) {
  const std::string place = found.path.empty() ? "" : " at " + json::quote(found.path);
  const std::string rule = found.what == fault::kind::schema ? found.keyword + ": " : "";
  return fmt::format("Invalid{} (byte {}): {}{}.", place, found.offset, rule, found.message);
}

void result_writer::clear() {
  result_.calls.clear();
  result_.fault.reset();
  result_.error.reset();
  result_.document_.clear();
}

void result_writer::decide(outcome as, cause why, std::string message) {
  result_.outcome = as;
  result_.cause = why;
  result_.message = std::move(message);
}

void result_writer::decide_by(const delivery& halted) {
  if (halted.status() == delivery::state::fields_received) {
    decide(outcome::cancelled, cause::fields_received, "Stopped, since the named fields are in.");
  } else if (const auto& found = halted.fault()) {
    decide(outcome::invalid, cause::none,
           fmt::format("{} {}", explain(*found), advice_for(found->what)));
    result_.fault = found;
  } else {
    decide(outcome::cancelled, cause::none, "Stopped by the caller.");
  }
}

void result_writer::decide_by(const service_error& error) {
  const meaning* const known = meaning_of(error.code_name);
  outcome as = known != nullptr ? known->outcome : outcome::error;
  if (error.code_name == "image_other") as = outcome::blocked;  // Unlike the finish reason.
  decide(as, cause::none, explain(error));
  result_.error = error;
}

void result_writer::decide_by(const gemini::transcript& heard) {
  const std::string& reason = heard.finish_reason;
  const std::string detail = heard.finish_message.empty() ? "" : ": " + heard.finish_message;
  if (!heard.block_reason.empty()) {
    return decide(
        outcome::blocked, cause::none,
        fmt::format("The prompt was blocked ({}{}). Change it.", heard.block_reason, detail));
  }
  if (reason == "MAX_TOKENS" || reason == "incomplete") return decide_truncated(heard);
  const meaning* const known = meaning_of(reason);
  decide(known != nullptr ? known->outcome : outcome::error, cause::none,
         fmt::format("The reply ended with {}{}. {}", reason, detail,
                     known != nullptr ? known->advice : "That is no normal finish. Ask again."));
}

void result_writer::decide_truncated(const gemini::transcript& heard) {
  constexpr std::size_t inspected = 4096;
  constexpr std::size_t shortest_loop = 256;
  const std::string_view text = heard.text.view();
  const usage& spent = result_.usage;
  if (repeating_tail(text.substr(text.size() - std::min(text.size(), inspected))) >=
      shortest_loop) {
    decide(outcome::truncated, cause::model_looped,
           "The model repeated itself until the token budget ran out. A larger budget will not "
           "help: change the prompt, or bound the schema.");
  } else if (spent.thought_tokens > spent.output_tokens || (text.empty() && heard.calls.empty())) {
    decide(outcome::truncated, cause::thinking_used_budget,
           "Thinking used most of the token budget. Lower the thinking level, or raise "
           "max_output_tokens.");
  } else {
    decide(outcome::truncated, cause::answer_too_long,
           "The answer is longer than the token budget. Raise max_output_tokens, or ask for less.");
  }
}

void result_writer::write_document(const formats::reader& reader, const json::text_buffer& text) {
  result_.text = text.view();
  if (result_.outcome != outcome::complete) {
    result_.document_ = reader.partial(text);
    return;
  }
  const std::string_view value = reader.value(text);
  result_.value_begin_ = reinterpret_cast<std::uintptr_t>(value.data()) -
                         reinterpret_cast<std::uintptr_t>(text.data());
  result_.value_size_ = value.size();
  result_.value_is_rewritten_ = result_.value_begin_ > text.size();
  if (result_.value_is_rewritten_) result_.document_ = value;
}

}  // namespace runnel
