#include <fmt/format.h>
#include <fmt/ranges.h>
#include <algorithm>
#include <cctype>

#include <runnel/json/text.hpp>
#include <runnel/json/tree.hpp>
#include <runnel/reply/parser.hpp>
#include <runnel/sim/detail/outline.hpp>
#include <runnel/sim/detail/tokens.hpp>

namespace runnel::sim::detail {
namespace {

/// Marks the places in an envelope that each text event fills in. No JSON holds it.
constexpr std::string_view hole = "\x01";

/// An object with a repeated key passes, so that a test can send one.
bool fits_in_an_envelope(const call& made) {
  parser reader;
  reader.feed(made.arguments, ignore_events);
  const result& read = reader.finish(ignore_events);
  return read.fault ? read.fault->what == fault::kind::repeated_key
                    : read.value()->starts_with('{');
}

std::string json_path_step(std::string_view key) {
  const auto is_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  const bool shorthand = !key.empty() && std::ranges::all_of(key, is_word) && key.front() > '9';
  return shorthand ? fmt::format(".{}", key) : fmt::format("[{}]", json::quote(key));
}

class generate_outliner {
 public:
  generate_outliner(const answer& said, const envelope_options& options)
      : said_(said), options_(options) {
    trailer_ =
        fmt::format(R"("modelVersion": {},{}"responseId": {}}})", quote(options.model),
                    options.vertex ? fmt::format(R"("createTime": "{}",)", creation_time) : "",
                    quote(options.response_id.value_or(make_id(options.seed, 0, 23))));
  }

  outline build() && {
    if (!said_.block_reason.empty()) {
      add_event(fmt::format(R"({{"promptFeedback": {{"blockReason": {}}},{},{})",
                            quote(said_.block_reason), usage(0), trailer_));
      return std::move(built_);
    }
    for (const auto& thought : said_.thoughts) {
      add_part(fmt::format(R"({{"text": {},"thought": true}})", quote(thought)));
    }
    for (const auto& part : said_.parts) add_part(one_line(part));
    add_text();

    const bool malformed = !std::ranges::all_of(said_.calls, fits_in_an_envelope);
    if (!malformed) {
      for (std::size_t index = 0; index < said_.calls.size(); ++index) add_call(index);
    }
    add_finish(malformed && said_.finish_reason == "STOP" ? "MALFORMED_FUNCTION_CALL"
                                                          : said_.finish_reason);
    return std::move(built_);
  }

 private:
  [[nodiscard]] bool is_whole() const { return options_.framing == framing::whole; }
  [[nodiscard]] std::string quote(std::string_view text) const { return in_quotes(text, options_); }

  static std::string one_line(std::string_view document) {
    std::string line;
    json::append_minified(line, document);
    return line;
  }

  [[nodiscard]] std::string signature(std::string_view subject) const {
    if (!options_.sign) return {};
    return fmt::format(R"(,"thoughtSignature": "{}")", make_signature(options_.seed, subject));
  }

  [[nodiscard]] std::string usage(std::string_view output, std::string_view total) const {
    return fmt::format(
        R"("usageMetadata": {{"promptTokenCount": {0},"candidatesTokenCount": {1},)"
        R"("totalTokenCount": {2},"promptTokensDetails": [{{"modality": "TEXT","tokenCount": {0}}}],)"
        R"({3}{4}}})",
        options_.prompt_tokens, output, total,
        said_.thought_tokens > 0 ? fmt::format(R"("thoughtsTokenCount": {},)", said_.thought_tokens)
                                 : "",
        options_.vertex ? R"("trafficType": "ON_DEMAND")" : R"("serviceTier": "standard")");
  }

  [[nodiscard]] std::string usage(std::int64_t output) const {
    return usage(std::to_string(output),
                 std::to_string(options_.prompt_tokens + said_.thought_tokens + output));
  }

  /// Vertex counts tokens only in the last chunk.
  [[nodiscard]] std::string early(std::string counted) const {
    if (options_.vertex) return R"("usageMetadata": {"trafficType": "ON_DEMAND"})";
    return counted;
  }

  [[nodiscard]] std::string chunk(std::string_view parts, std::string_view beside_content,
                                  std::string_view usage_member) const {
    if (options_.vertex) {
      return fmt::format(
          R"({{"candidates": [{{"content": {{"role": "model","parts": [{}]}}{}}}],{},{})", parts,
          beside_content, usage_member, trailer_);
    }
    return fmt::format(
        R"({{"candidates": [{{"content": {{"parts": [{}],"role": "model"}}{},"index": 0}}],{},{})",
        parts, beside_content, usage_member, trailer_);
  }

  [[nodiscard]] std::string framed(const std::string& object) const {
    return options_.framing == framing::sse ? "data: " + object + "\r\n\r\n" : object;
  }

  [[nodiscard]] std::string token_member(std::string_view token) const {
    return token.empty() ? "" : R"(,"continuationToken": )" + quote(token);
  }

  void add_event(const std::string& object, bool is_content = false) {
    built_.events.push_back({framed(object), is_content});
  }

  void add_part(std::string part) {
    if (is_whole()) {
      last_parts_.push_back(std::move(part));
    } else {
      add_event(chunk(part, "", early(usage(tokens_so_far_))), true);
    }
  }

  void add_text() {
    if (is_whole()) {
      if (said_.text.empty()) return;
      add_part(fmt::format(R"({{"text": {}{}}})", quote(said_.text),
                           said_.calls.empty() ? signature("") : ""));
      return;
    }
    built_.streams_text = true;
    built_.text_at = built_.events.size();
    tokens_so_far_ = tokens_in(said_.text.size());

    const std::string pattern =
        framed(chunk(fmt::format(R"({{"text": "{}"}})", hole), "", early(usage(hole, hole))));
    auto& frame = built_.frame;
    std::size_t from = 0;
    for (std::string* part : {&frame.open, &frame.close, &frame.before_total, &frame.after_total}) {
      if (from > pattern.size()) break;
      const auto to = std::min(pattern.find(hole, from), pattern.size());
      *part = pattern.substr(from, to - from);
      from = to + hole.size();
    }
    for (const auto& [offset, token] : options_.checkpoints) {
      built_.checkpoints.push_back(
          framed(chunk(R"({"text": ""})", token_member(token), early(usage(tokens_in(offset))))));
    }
  }

  void add_call(std::size_t index) {
    const call& made = said_.calls[index];
    const std::string id = call_id(said_, index, options_);
    const std::string label = fmt::format(R"("name": {}{})", quote(made.name),
                                          id.empty() ? "" : R"(,"id": )" + quote(id));
    const std::string signed_first = index == 0 ? signature(made.name) : "";
    const auto arguments = json::tree::parse(made.arguments);
    if (!options_.vertex || !options_.stream_arguments || is_whole() || !arguments) {
      add_part(fmt::format(R"({{"functionCall": {{{},"args": {}}}{}}})", label,
                           one_line(made.arguments), signed_first));
      return;
    }
    add_part(
        fmt::format(R"({{"functionCall": {{{},"willContinue": true}}{}}})", label, signed_first));
    for (const auto& [key, value] : arguments->members()) {
      add_partial_arguments("$" + json_path_step(key), value);
    }
    add_part(R"({"functionCall": {}})");
  }

  void add_partial_arguments(const std::string& path, const json::tree& value) {
    const auto add = [&](std::string_view suffix, std::string_view members) {
      add_part(fmt::format(
          R"({{"functionCall": {{"partialArgs": [{{"jsonPath": {}{}}}],"willContinue": true}}}})",
          quote(path + std::string{suffix}), members));
    };
    switch (value.type()) {
      case json::type::null: return add("", R"(,"nullValue": "NULL_VALUE")");
      case json::type::boolean: return add("", R"(,"boolValue": )" + value.dump());
      case json::type::number: return add("", R"(,"numberValue": )" + value.dump());
      case json::type::string:
        for (const auto piece : split(value.as_string(), options_.piece_bytes)) {
          add("", fmt::format(R"(,"stringValue": {},"willContinue": true)", quote(piece)));
        }
        return add("", R"(,"stringValue": "")");
      case json::type::array:
        if (value.items().empty()) add("[]", "");
        for (std::size_t index = 0; const auto& item : value.items()) {
          add_partial_arguments(fmt::format("{}[{}]", path, index++), item);
        }
        return;
      case json::type::object:
        if (value.members().empty()) add("{}", "");
        for (const auto& [key, member] : value.members()) {
          add_partial_arguments(path + json_path_step(key), member);
        }
        return;
    }
  }

  void add_finish(std::string_view reason) {
    built_.finish_at = built_.events.size();
    if (reason.empty() && !is_whole()) return;
    if (last_parts_.empty()) {
      last_parts_.push_back(
          fmt::format(R"({{"text": ""{}}})", said_.calls.empty() ? signature("") : ""));
    }
    const std::string beside_content =
        (reason.empty() ? "" : R"(,"finishReason": )" + quote(reason)) +
        token_member(options_.continuation_token);
    add_event(chunk(fmt::format("{}", fmt::join(last_parts_, ",")), beside_content,
                    usage(output_tokens(said_))));
  }

  const answer& said_;
  const envelope_options& options_;
  std::string trailer_;
  std::vector<std::string> last_parts_;  ///< Those of the chunk with the finish reason.
  std::int64_t tokens_so_far_ = 0;
  outline built_;
};

}  // namespace

outline outline_generate(const answer& said, const envelope_options& options) {
  return generate_outliner{said, options}.build();
}

}  // namespace runnel::sim::detail
