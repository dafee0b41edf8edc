#include <fmt/core.h>
#include <algorithm>
#include <array>

#include <runnel/sim/detail/fields.hpp>
#include <runnel/sim/detail/intake.hpp>
#include <runnel/sim/detail/tokens.hpp>

namespace runnel::sim::detail {
namespace {

using json::tree;

void check_openapi(const tree& schema, const std::string& place, verdict& found) {
  found.allow_only(schema, place,
                   {"anyOf",
                    "default",
                    "description",
                    "enum",
                    "example",
                    "format",
                    "items",
                    "maxItems",
                    "maxLength",
                    "maxProperties",
                    "maximum",
                    "minItems",
                    "minLength",
                    "minProperties",
                    "minimum",
                    "nullable",
                    "pattern",
                    "properties",
                    "propertyOrdering",
                    "required",
                    "title",
                    "type"});
  const auto is_string = [](const tree& value) { return value.is(json::type::string); };
  if (schema["type"].is(json::type::array) ||
      !std::ranges::all_of(schema["enum"].items(), is_string)) {
    found.object(fmt::format("Invalid value at '{}': type and enum take strings.", place));
  }
  if (is_set(schema["items"])) check_openapi(schema["items"], place + ".items", found);
  for (const auto& [key, property] : schema["properties"].members()) {
    check_openapi(property, fmt::format("{}.properties[{}]", place, key), found);
  }
  for (const tree& branch : field(schema, "anyOf").items()) {
    check_openapi(branch, place + ".any_of", found);
  }
}

void read_response_format(const tree& format, request& asked, verdict& found) {
  const auto mime_type = field(format["text"], "mimeType").as_string();
  if (mime_type == "APPLICATION_JSON") {
    asked.mime_type = "application/json";
    if (const tree* schema = format["text"].find("schema")) asked.schema = *schema;
  } else if (!mime_type.empty() && mime_type != "TEXT_PLAIN") {
    found.object(fmt::format(
        "Invalid value at 'generation_config.response_format.text.mime_type', \"{}\"", mime_type));
  }
}

void read_older_forms(const tree& config, request& asked, verdict& found) {
  constexpr std::array accepted{"text/plain", "application/json", "application/xml",
                                "application/yaml", "text/x.enum"};
  const auto mime_type = field(config, "responseMimeType").as_string();
  const tree& openapi = field(config, "responseSchema");
  const tree& json_schema = field(config, "responseJsonSchema");
  if (!mime_type.empty() && std::ranges::count(accepted, mime_type) == 0) {
    found.object(
        "GenerateContentRequest.generation_config.response_mime_type: allowed mimetypes are "
        "`text/plain`, `application/json`, `application/xml`, `application/yaml` and "
        "`text/x.enum`.");
  }
  check_openapi(openapi, "generation_config.response_schema", found);

  if (is_set(openapi) && is_set(json_schema)) return;  // The service answers in prose.
  if (!mime_type.empty()) asked.mime_type = mime_type;
  if (mime_type.empty() && is_set(json_schema)) asked.mime_type = "application/json";
  if (asked.mime_type == "text/plain" || asked.mime_type == "application/xml") return;
  if (is_set(json_schema) || is_set(openapi))
    asked.schema = is_set(openapi) ? openapi : json_schema;
}

void read_config(const tree& config, request& asked, verdict& found) {
  found.allow_only(config, "generation_config",
                   {"candidateCount",
                    "enableEnhancedCivicAnswers",
                    "frequencyPenalty",
                    "imageConfig",
                    "logprobs",
                    "maxOutputTokens",
                    "mediaResolution",
                    "presencePenalty",
                    "responseFormat",
                    "responseJsonSchema",
                    "responseLogprobs",
                    "responseMimeType",
                    "responseModalities",
                    "responseSchema",
                    "seed",
                    "speechConfig",
                    "stopSequences",
                    "temperature",
                    "thinkingConfig",
                    "topK",
                    "topP"});
  asked.max_output_tokens = integer(field(config, "maxOutputTokens"));
  const tree& thinking = field(config, "thinkingConfig");
  asked.wants_thoughts = field(thinking, "includeThoughts").as_boolean();
  if (is_set(field(thinking, "thinkingLevel")) && is_set(field(thinking, "thinkingBudget"))) {
    found.object("You can only set only one of thinking budget and thinking level.");
  }
  if (const tree& format = field(config, "responseFormat"); is_set(format)) {
    read_response_format(format, asked, found);
  } else {
    read_older_forms(config, asked, found);
  }
}

void read_tools(request& asked, verdict& found) {
  for (const tree& tool : asked.json["tools"].items()) {
    for (const tree& function : field(tool, "functionDeclarations").items()) {
      check_openapi(function["parameters"], "tools.function_declarations.parameters", found);
    }
  }
  const tree& calling = field(field(asked.json, "toolConfig"), "functionCallingConfig");
  asked.streams_arguments = field(calling, "streamFunctionCallArguments").as_boolean();
  if (!asked.vertex) {
    found.allow_only(calling, "tool_config.function_calling_config",
                     {"mode", "allowedFunctionNames"});
  }
}

/// Walks through the contents, checking signatures and the pairing of calls with results.
class conversation_reader {
 public:
  conversation_reader(request& asked, verdict& found) : asked_(asked), found_(found) {}

  void read(const tree& contents) && {
    if (contents.items().empty())
      found_.object("GenerateContentRequest.contents: contents is not specified");
    for (const tree& content : contents.items()) {
      const bool from_model = content["role"].as_string() == "model";
      // Google's SDKs store each chunk as a content of its own, so neighbours make one turn.
      if (from_model && !model_spoke_last_) ++asked_.model_turns;
      model_spoke_last_ = from_model;
      if (content["parts"].items().empty()) found_.object("contents.parts must not be empty.");
      if (from_model) {
        for (const tree& part : content["parts"].items()) read_model_part(part);
      } else {
        read_user(content["parts"].items());
      }
    }
    if (lacks_signature_) {
      found_.object("Function call is missing a thought_signature in functionCall parts.");
    }
  }

 private:
  void read_model_part(const tree& part) {
    const tree& called = field(part, "functionCall");
    const auto signature = field(part, "thoughtSignature").as_string();
    if (!signature.empty()) {
      ++asked_.signatures;
      if (!is_signed(signature, called["name"].as_string()) &&
          signature != "skip_thought_signature_validator" &&
          signature != "context_engineering_is_the_way_to_go") {
        found_.object("Corrupted thought signature.");
      }
    }
    if (!is_set(called)) return;
    if (!asked_.vertex)
      found_.allow_only(called, "contents.parts.function_call", {"id", "name", "args"});
    if (open_calls_.empty() && signature.empty()) lacks_signature_ = true;
    open_calls_.push_back(&called);
  }

  void read_user(const std::vector<tree>& parts) {
    asked_.results.clear();
    std::string text;
    for (const tree& part : parts) {
      text += part["text"].as_string();
      const tree& result = field(part, "functionResponse");
      if (!is_set(result)) continue;
      const tree& response = result["response"];
      if (!response.is(json::type::object)) {
        found_.object(
            "Invalid value at 'contents.parts.function_response.response': not an object.");
      }
      asked_.results.push_back({.call_id = std::string{result["id"].as_string()},
                                .name = std::string{result["name"].as_string()},
                                .json = response.dump(),
                                .is_error = is_set(response["error"])});
    }
    if (asked_.results.empty()) {
      asked_.prompt = std::move(text);
      lacks_signature_ = false;  // Only the current turn is checked.
    }
    match_results(open_calls_, asked_.results, found_);
    open_calls_.clear();
  }

  request& asked_;
  verdict& found_;
  std::vector<const tree*> open_calls_;
  bool model_spoke_last_ = false;
  bool lacks_signature_ = false;
};

}  // namespace

void read_generate(request& asked, verdict& found) {
  const tree& body = asked.json;
  found.allow_only(body, "",
                   {"cacheControl", "cachedContent", "contents", "continuationToken",
                    "generationConfig", "labels", "model", "safetySettings", "serviceTier", "store",
                    "systemInstruction", "toolConfig", "tools"});
  asked.continuation_token = field(body, "continuationToken").as_string();
  read_config(field(body, "generationConfig"), asked, found);
  read_tools(asked, found);
  conversation_reader{asked, found}.read(body["contents"]);
}

}  // namespace runnel::sim::detail
