#include <fmt/core.h>

#include <runnel/sim/detail/fields.hpp>
#include <runnel/sim/detail/intake.hpp>
#include <runnel/sim/detail/tokens.hpp>

namespace runnel::sim::detail {
namespace {

using json::tree;

void read_format(const tree& format, request& asked, verdict& found) {
  for (const tree& one : format.items()) read_format(one, asked, found);
  const auto mime_type = format["mime_type"].as_string();
  if (format["type"].as_string() != "text" || mime_type.empty() || mime_type == "text/plain")
    return;
  if (mime_type != "application/json") {
    found.object(fmt::format("The value '{}' is not supported for 'mime_type'.", mime_type));
  }
  asked.mime_type = mime_type;
  if (const tree* schema = format.find("schema")) asked.schema = *schema;
}

/// Walks through the steps, checking signatures and the pairing of calls with results.
class input_reader {
 public:
  input_reader(request& asked, verdict& found, bool is_chained)
      : asked_(asked), found_(found), calls_are_stored_(is_chained) {}

  void read(const tree& input) && {
    read_any(input);
    if (!asked_.results.empty()) close_calls();
    if (lacks_signature_) found_.object("A function call is missing its thought signature.");
  }

 private:
  void read_any(const tree& input) {
    for (const tree& item : input.items()) read_any(item);
    if (input.is(json::type::string)) asked_.prompt = input.as_string();
    if (!input.is(json::type::object)) return;

    const auto type = input["type"].as_string();
    if (type == "user_input") {
      model_spoke_last_ = false;
      starts_prompt_ = true;
      read_any(input["content"]);
    } else if (type == "text") {
      read_text(input["text"].as_string());
    } else if (type == "function_result") {
      model_spoke_last_ = false;
      asked_.results.push_back({.call_id = std::string{input["call_id"].as_string()},
                                .name = std::string{input["name"].as_string()},
                                .json = input["result"].dump(),
                                .is_error = input["is_error"].as_boolean()});
    } else if (type == "thought" || type == "model_output" || type.ends_with("_call") ||
               type.ends_with("_result")) {
      read_model_step(type, input);
    }
  }

  void read_text(std::string_view text) {
    if (std::exchange(starts_prompt_, false)) asked_.prompt.clear();
    asked_.prompt += text;
    if (asked_.results.empty()) {
      close_calls();
      lacks_signature_ = false;  // Only the current turn is checked.
    }
  }

  void read_model_step(std::string_view type, const tree& step) {
    if (!std::exchange(model_spoke_last_, true)) {
      close_calls();
      asked_.results.clear();
      ++asked_.model_turns;
      turn_is_signed_ = false;
    }
    const auto signature = step["signature"].as_string();
    if (!signature.empty()) ++asked_.signatures;
    if (type == "thought") {
      turn_is_signed_ = true;
      if (!is_signed(signature, "")) found_.object("Corrupted thought signature.");
    } else if (type == "function_call") {
      if (!turn_is_signed_) lacks_signature_ = true;
      open_calls_.push_back(&step);
    }
  }

  void close_calls() {
    if (!std::exchange(calls_are_stored_, false))
      match_results(open_calls_, asked_.results, found_);
    open_calls_.clear();
  }

  request& asked_;
  verdict& found_;
  std::vector<const tree*> open_calls_;
  bool calls_are_stored_;  ///< The first results answer calls that the request does not show.
  bool model_spoke_last_ = false;
  bool starts_prompt_ = true;
  bool turn_is_signed_ = false;
  bool lacks_signature_ = false;
};

}  // namespace

void read_interaction(request& asked, verdict& found) {
  const tree& body = asked.json;
  found.allow_only(
      body, "",
      {"background", "cache_control", "continuation_token", "generation_config", "input", "labels",
       "model", "previous_interaction_id", "response_format", "response_mime_type",
       "safety_settings", "service_tier", "store", "stream", "system_instruction", "tools"});
  asked.model = body["model"].as_string();
  asked.framing = body["stream"].as_boolean() ? framing::sse : framing::whole;
  asked.stored = !is_set(body["store"]) || body["store"].as_boolean();
  asked.continuation_token = body["continuation_token"].as_string();

  const tree& config = body["generation_config"];
  asked.max_output_tokens = integer(config["max_output_tokens"]);
  asked.wants_thoughts = config["thinking_summaries"].as_string() == "auto";
  asked.streams_arguments = config["stream_function_call_arguments"].as_boolean();
  read_format(body["response_format"], asked, found);

  const auto previous = body["previous_interaction_id"].as_string();
  if (const auto earlier_turns = read_interaction_id(previous)) {
    asked.model_turns = *earlier_turns + (asked.continuation_token.empty() ? 1 : 0);
  } else if (!previous.empty()) {
    found.object("The previous interaction was not found.", 404);
  } else if (!is_set(body["input"])) {
    found.object("Missing input.");
  }
  if (asked.model.empty()) found.object("Missing model.");
  input_reader{asked, found, !previous.empty()}.read(body["input"]);
}

}  // namespace runnel::sim::detail
