#include <fmt/format.h>
#include <fmt/ranges.h>

#include <runnel/json/text.hpp>
#include <runnel/sim/detail/fields.hpp>
#include <runnel/sim/detail/outline.hpp>
#include <runnel/sim/detail/tokens.hpp>

namespace runnel::sim::detail {
namespace {

/// How an interaction ends: with a status, or as failed with an error's code.
struct ending {
  std::string status{};
  std::string error_code{};
};

ending ending_of(const answer& said) {
  if (said.block_reason == "OTHER") return {"failed", "content_blocked"};
  if (!said.block_reason.empty()) return {"failed", lower_case(said.block_reason)};
  const std::string& reason = said.finish_reason;
  if (reason == "STOP") return {said.calls.empty() ? "completed" : "requires_action"};
  if (reason == "MAX_TOKENS") return {"incomplete"};
  if (reason == "CONTINUATION") return {"requires_continuation"};
  if (reason == lower_case(reason)) return {reason};
  return {"failed", lower_case(reason)};
}

std::string event(std::string_view name, std::string_view members) {
  return fmt::format("event: {0}\ndata: {{{1},\"event_type\":\"{0}\"}}\n\n", name, members);
}

class interaction_outliner {
 public:
  interaction_outliner(const answer& said, const envelope_options& options)
      : said_(said),
        options_(options),
        id_(quote(options.response_id.value_or("v1_" + make_id(options.seed, 0, 24)))) {}

  outline build() && {
    add(event("interaction.created",
              fmt::format(R"("interaction":{{"id":{},"status":"in_progress",{}}})", id_, kind())));
    add(status_update(""));
    if (said_.block_reason.empty()) {
      add_thought();
      for (const auto& part : said_.parts) {
        std::string step;
        json::append_minified(step, part);
        start_step(step);
        stop_step(std::move(step));
      }
      add_text();
      for (std::size_t index = 0; index < said_.calls.size(); ++index) add_call(index);
    }
    add_finish(ending_of(said_));
    return std::move(built_);
  }

 private:
  [[nodiscard]] bool is_whole() const { return options_.framing == framing::whole; }
  [[nodiscard]] std::string quote(std::string_view text) const { return in_quotes(text, options_); }

  [[nodiscard]] std::string kind() const {
    return R"("object":"interaction","model":)" + quote(options_.model);
  }

  [[nodiscard]] std::string token_member(std::string_view token) const {
    return token.empty() ? "" : R"(,"continuation_token":)" + quote(token);
  }

  [[nodiscard]] std::string status_update(std::string_view token) const {
    return event(
        "interaction.status_update",
        fmt::format(R"("interaction_id":{},"status":"in_progress"{})", id_, token_member(token)));
  }

  [[nodiscard]] std::string text_block(std::string_view text) const {
    return fmt::format(R"({{"text":{},"type":"text"}})", quote(text));
  }

  [[nodiscard]] std::string delta(std::string_view object) const {
    return event("step.delta", fmt::format(R"("index":{},"delta":{})", steps_.size(), object));
  }

  void add(std::string bytes, bool is_content = false) {
    if (!is_whole()) built_.events.push_back({std::move(bytes), is_content});
  }

  void start_step(std::string_view opening) {
    add(event("step.start", fmt::format(R"("index":{},"step":{})", steps_.size(), opening)));
  }

  void stop_step(std::string finished) {
    add(event("step.stop", fmt::format(R"("index":{})", steps_.size())));
    steps_.push_back(std::move(finished));
  }

  void add_thought() {
    if (said_.thoughts.empty() && !options_.sign) return;
    start_step(R"({"type":"thought"})");
    std::vector<std::string> blocks;
    for (const auto& thought : said_.thoughts) {
      blocks.push_back(text_block(thought));
      add(delta(fmt::format(R"({{"content":{},"type":"thought_summary"}})", blocks.back())), true);
    }
    std::string signature;
    if (options_.sign) {
      signature = fmt::format(R"("signature":"{}",)", make_signature(options_.seed, ""));
      add(delta(fmt::format(R"({{{}"type":"thought_signature"}})", signature)));
    }
    stop_step(
        fmt::format(R"({{{}"summary":[{}],"type":"thought"}})", signature, fmt::join(blocks, ",")));
  }

  void add_text() {
    if (said_.text.empty()) return;
    start_step(R"({"type":"model_output"})");
    if (is_whole()) {
      stop_step(fmt::format(R"({{"content":[{}],"type":"model_output"}})", text_block(said_.text)));
      return;
    }
    built_.streams_text = true;
    built_.text_at = built_.events.size();
    const std::string empty = delta(text_block(""));
    const auto inside = empty.find(R"("")") + 1;
    built_.frame = {.open = empty.substr(0, inside), .close = empty.substr(inside)};
    for (const auto& point : options_.checkpoints) {
      built_.checkpoints.push_back(status_update(point.token));
    }
    stop_step({});
  }

  void add_call(std::size_t index) {
    const call& made = said_.calls[index];
    const std::string id = call_id(said_, index, options_);
    const auto step = [&](std::string_view arguments) {
      return fmt::format(R"({{{}"type":"function_call","name":{},"arguments":{}}})",
                         id.empty() ? "" : fmt::format(R"("id":{},)", quote(id)), quote(made.name),
                         arguments);
    };
    start_step(step("{}"));
    const auto piece_bytes =
        options_.stream_arguments ? options_.piece_bytes : made.arguments.size();
    for (const auto piece : split(made.arguments, piece_bytes)) {
      add(delta(fmt::format(R"({{"arguments":{},"type":"arguments_delta"}})", quote(piece))), true);
    }
    stop_step(step(made.arguments));
  }

  [[nodiscard]] std::string summary(std::string_view status) const {
    const auto output = output_tokens(said_);
    return fmt::format(
        R"("id":{0},"status":{1},"usage":{{"total_tokens":{2},"total_input_tokens":{3},)"
        R"("input_tokens_by_modality":[{{"modality":"text","tokens":{3}}}],"total_cached_tokens":0,)"
        R"("total_output_tokens":{4},"total_tool_use_tokens":0,"total_thought_tokens":{5}}},)"
        R"("created":"{6}","updated":"{6}","service_tier":"standard",{7}{8})",
        id_, quote(status), options_.prompt_tokens + output + said_.thought_tokens,
        options_.prompt_tokens, output, said_.thought_tokens, creation_time, kind(),
        token_member(options_.continuation_token));
  }

  void add_finish(const ending& end) {
    built_.finish_at = built_.events.size();
    const bool failed = !end.error_code.empty();
    const std::string error =
        fmt::format(R"({{"code":{},"message":"The model stopped before it finished."}})",
                    quote(end.error_code));
    if (is_whole()) {
      built_.events.push_back({fmt::format(
          R"({{{},"steps":[{}]{}}})", summary(end.status.empty() ? "in_progress" : end.status),
          fmt::join(steps_, ","), failed ? fmt::format(R"(,"errors":[{}])", error) : "")});
    } else if (failed) {
      add(event("error", R"("error":)" + error));
    } else if (!end.status.empty()) {
      add(event("interaction.completed",
                fmt::format(R"("interaction":{{{}}})", summary(end.status))));
      add("event: done\ndata: [DONE]\n\n");
    }
  }

  const answer& said_;
  const envelope_options& options_;
  std::string id_;
  std::vector<std::string> steps_;  ///< The finished ones, as an unstreamed reply lists them.
  outline built_;
};

}  // namespace

outline outline_interaction(const answer& said, const envelope_options& options) {
  return interaction_outliner{said, options}.build();
}

}  // namespace runnel::sim::detail
