// Fields that runnel does not model, and the combinations that Gemini mishandles.

#include <fmt/core.h>

#include <algorithm>

#include <runnel/exchange/request_settings.hpp>
#include <runnel/json/text.hpp>

namespace runnel::detail {
namespace {

using json::tree;

bool is_any_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

/// Merges as RFC 7386 does. Protobuf takes a field in either spelling, so within the messages
/// that runnel writes, names become camelCase; below them, keys may be the caller's own data.
void merge(tree& target, tree patch, bool is_protobuf) {
  for (auto& [written, value] : patch.members()) {
    const std::string key = is_protobuf ? camel_case(written) : written;
    const bool is_message =
        is_protobuf && is_any_of(key, {"generationConfig", "thinkingConfig", "responseFormat",
                                       "text", "toolConfig", "functionCallingConfig"});
    tree* const present = target.find(key);
    const bool has_object = present != nullptr && present->is(json::type::object);
    if (value.is(json::type::null)) {
      target.erase(key);
    } else if (value.is(json::type::object) && (has_object || is_message)) {
      merge(has_object ? *present : target.set(key, tree::object()), std::move(value), is_message);
    } else {
      target.set(key, std::move(value));
    }
  }
}

expected<void> check_candidates(const tree& count) {
  if (is_any_of(count.dump(), {"null", "1", "\"1\""})) return {};
  return fail(
      "runnel reads one candidate: leave the candidate count out, and send several requests");
}

expected<void> check_generate(const tree& config) {
  const auto has = [&](std::string_view key) { return config.find(key) != nullptr; };
  const std::string_view mime_type = config["responseMimeType"].as_string();
  const bool has_json_schema = has("responseJsonSchema") || has("_responseJsonSchema");
  if (has("responseSchema") && has_json_schema) {
    return fail("responseSchema with responseJsonSchema makes Gemini answer in prose: send one");
  }
  if (has("responseFormat") && (has("responseSchema") || has_json_schema)) {
    return fail(
        "responseFormat stands in place of responseSchema and responseJsonSchema: send one");
  }
  if (has("responseSchema") && !is_any_of(mime_type, {"application/json", "text/x.enum"})) {
    return fail(
        "Gemini ignores responseSchema unless responseMimeType is application/json or text/x.enum");
  }
  if (has("responseMimeType") &&
      !is_any_of(mime_type, {"text/plain", "application/json", "text/x.enum", "application/xml",
                             "application/yaml"})) {
    return fail(
        fmt::format("Gemini rejects the responseMimeType {}", config["responseMimeType"].dump()));
  }
  if (has("responseFormat") && !config["responseFormat"].is(json::type::object)) {
    return fail(R"(responseFormat is an object, such as {"text":{"mimeType":"APPLICATION_JSON"}})");
  }
  if (const tree* written = config["responseFormat"]["text"].find("mimeType");
      written != nullptr && !is_any_of(written->as_string(), {"APPLICATION_JSON", "TEXT_PLAIN"})) {
    return fail(
        fmt::format("responseFormat takes the mimeType APPLICATION_JSON or TEXT_PLAIN, not {}",
                    written->dump()));
  }
  const tree& thinking = config["thinkingConfig"];
  if (thinking.find("thinkingLevel") != nullptr && thinking.find("thinkingBudget") != nullptr) {
    return fail("Gemini takes a thinking level or a thinking budget, not both");
  }
  return check_candidates(config["candidateCount"]);
}

expected<void> check_interactions(const tree& settings) {
  if (const tree* written = settings["response_format"].find("mime_type");
      written != nullptr && settings["response_format"]["type"].as_string() == "text" &&
      !is_any_of(written->as_string(), {"application/json", "text/plain"})) {
    return fail(
        fmt::format("response_format takes the mime_type application/json or text/plain, not {}",
                    written->dump()));
  }
  return check_candidates(settings["generation_config"]["candidate_count"]);
}

}  // namespace

std::string camel_case(std::string_view name) {
  std::string joined;
  for (const char c : name) {
    const bool starts_word = joined.size() > 1 && joined.back() == '_' && c >= 'a' && c <= 'z';
    if (starts_word) joined.pop_back();
    joined += starts_word ? static_cast<char>(c - 'a' + 'A') : c;
  }
  return joined;
}

expected<void> apply_extra_fields(tree& settings, std::string_view extra, api protocol) {
  if (!extra.empty()) {
    auto patch = tree::parse(extra);
    if (!patch) return fail("the extra fields: " + patch.error().message);
    if (!patch->is(json::type::object)) return fail("the extra fields must be a JSON object");
    merge(settings, std::move(*patch), protocol == api::generate);
  }
  if (settings.find("contents") != nullptr || settings.find("input") != nullptr) {
    return fail("the extra fields cannot hold the conversation: put earlier turns in the history");
  }
  return protocol == api::generate ? check_generate(settings["generationConfig"])
                                   : check_interactions(settings);
}

}  // namespace runnel::detail
