#include <runnel/exchange/conversation_input.hpp>

#include <fmt/core.h>

#include <runnel/json/characters.hpp>
#include <runnel/json/text.hpp>

namespace runnel {
namespace {

using detail::separate;

void append_base64(std::string& out, std::string_view bytes) {
  constexpr std::string_view alphabet =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::size_t to = out.size();
  out.resize(to + (bytes.size() + 2) / 3 * 4, '=');
  for (std::size_t at = 0; at < bytes.size(); at += 3, to += 4) {
    const std::size_t count = std::min<std::size_t>(3, bytes.size() - at);
    std::uint32_t group = 0;
    for (std::size_t i = 0; i < count; ++i)
      group |= static_cast<unsigned char>(bytes[at + i]) << (16 - 8 * i);
    for (std::size_t i = 0; i <= count; ++i) out[to + i] = alphabet[group >> (18 - 6 * i) & 63];
  }
}

void append_member(std::string& out, std::string_view key, std::string_view text) {
  separate(out);
  out.append("\"").append(key).append("\":");
  json::append_quoted(out, text);
}

std::string_view block_type(std::string_view mime_type) {
  const std::string_view family = mime_type.substr(0, mime_type.find('/'));
  return family == "image" || family == "audio" || family == "video" ? family : "document";
}

void append_file(std::string& out, const attachment& file, api protocol) {
  const auto* const held = std::get_if<inline_file>(&file);
  const std::string& mime_type =
      held != nullptr ? held->mime_type : std::get<file_uri>(file).mime_type;
  const bool is_generate = protocol == api::generate;

  separate(out);
  out += '{';
  if (is_generate) {
    out += held != nullptr ? R"("inlineData":{)" : R"("fileData":{)";
  } else {
    append_member(out, "type", block_type(mime_type));
  }
  if (!mime_type.empty()) append_member(out, is_generate ? "mimeType" : "mime_type", mime_type);
  if (held != nullptr) {
    separate(out);
    append_base64(out += R"("data":")", held->bytes);
    out += '"';
  } else {
    append_member(out, is_generate ? "fileUri" : "uri", std::get<file_uri>(file).uri);
  }
  out += is_generate ? "}}" : "}";
}

void append_function_response(std::string& out, const function_result& answer) {
  separate(out);
  out += R"({"functionResponse":{)";
  if (!answer.call_id.empty()) append_member(out, "id", answer.call_id);
  append_member(out, "name", answer.name);
  out += R"(,"response":)";
  // The response must be an object.
  const bool is_wrapped = answer.is_error || !json::trimmed(answer.json).starts_with('{');
  if (is_wrapped) out += answer.is_error ? R"({"error":)" : R"({"output":)";
  json::append_minified(out, answer.json);
  out += is_wrapped ? "}}}" : "}}";
}

void append_function_result(std::string& out, const function_result& answer) {
  separate(out);
  out += R"({"type":"function_result")";
  append_member(out, "call_id", answer.call_id);
  append_member(out, "name", answer.name);
  if (answer.is_error) out += R"(,"is_error":true)";
  // A result is a string or an object; an array would be read as content blocks.
  const std::string_view value = json::trimmed(answer.json);
  const bool is_wrapped = !value.starts_with('{') && !value.starts_with('"');
  out += is_wrapped ? R"(,"result":{"output":)" : R"(,"result":)";
  json::append_minified(out, value);
  out += is_wrapped ? "}}" : "}";
}

}  // namespace

void detail::separate(std::string& out) {
  if (!out.ends_with('[') && !out.ends_with('{')) out += ',';
}

void detail::append_input(std::string& out, const request& asked) {
  const bool is_generate = asked.api == api::generate;
  const auto open_user_turn = [&] {
    separate(out);
    out += is_generate ? R"({"role":"user","parts":[)" : R"({"type":"user_input","content":[)";
  };

  if (is_generate && !asked.results.empty()) {
    open_user_turn();
    for (const function_result& answer : asked.results) append_function_response(out, answer);
    out += "]}";
  } else {
    for (const function_result& answer : asked.results) append_function_result(out, answer);
  }

  if (asked.prompt.empty() && asked.files.empty()) return;
  open_user_turn();
  for (const attachment& file : asked.files) append_file(out, file, asked.api);
  if (!asked.prompt.empty()) {
    separate(out);
    out += is_generate ? "{" : R"({"type":"text")";
    append_member(out, "text", asked.prompt);
    out += '}';
  }
  out += "]}";
}

expected<history> remember(const request& asked, const result& reply) {
  if (reply.outcome != outcome::complete && reply.outcome != outcome::requires_action) {
    return fail(
        fmt::format("a reply that is {} does not enter a history", to_string(reply.outcome)));
  }
  std::string entries = "[";
  detail::append_input(entries, asked);
  separate(entries);
  if (reply.api == api::generate) {
    entries += R"({"role":"model","parts":)" + reply.turn() + "}]";
  } else {
    entries += reply.turn().substr(1);
  }
  history longer = asked.history;
  return longer.append(entries).map([&] { return std::move(longer); });
}

}  // namespace runnel
