#include <runnel/sim/script.hpp>

#include <fmt/core.h>
#include <algorithm>
#include <array>
#include <stdexcept>
#include <utility>

#include <runnel/json/text.hpp>
#include <runnel/sim/detail/random.hpp>
#include <runnel/sim/instance.hpp>

namespace runnel::sim {
namespace {

using json::tree;

const tree& default_schema() {
  static const tree schema = *tree::parse(R"({
    "properties": {"title": {"type": "string"}, "score": {"type": "integer"},
                   "tags": {"items": {"type": "string"}}},
    "required": ["title", "score", "tags"]})");
  return schema;
}

/// Block style, with each scalar and empty container as in JSON.
void append_yaml(std::string& out, const tree& value, std::size_t indent) {
  if (value.members().empty() && value.items().empty()) {
    out += (out.empty() ? "" : " ") + value.dump();
  }
  const auto append_entry = [&](const std::string& lead, const tree& child) {
    out += fmt::format("{}{:{}}{}", out.empty() ? "" : "\n", "", indent, lead);
    append_yaml(out, child, indent + 2);
  };
  for (const auto& [key, member] : value.members()) append_entry(json::quote(key) + ':', member);
  for (const tree& item : value.items()) append_entry("-", item);
}

std::string compose(const request& asked, std::uint64_t seed) {
  std::string document = make_instance(asked.schema ? *asked.schema : default_schema(), seed);
  if (asked.mime_type == "application/json") return document;

  const tree value = tree::parse(document).value_or(tree{});
  if (asked.mime_type == "text/x.enum") return std::string{value.as_string()};
  if (asked.mime_type == "application/yaml") {
    std::string yaml;
    append_yaml(yaml, value, 0);
    return yaml + '\n';
  }
  if (asked.mime_type == "application/xml") {
    return fmt::format("<reply score=\"{}\">\n  <title>{}</title>\n</reply>\n",
                       value["score"].dump(), value["title"].as_string());
  }
  return fmt::format("This is the simulator speaking. Its words for you are: {}.",
                     value["title"].as_string());
}

}  // namespace

script always(reply same) {
  return [same = std::move(same)](const request&) { return same; };
}

script in_order(std::vector<reply> replies) {
  if (replies.empty()) throw std::invalid_argument{"in_order needs at least one reply"};
  return [replies = std::move(replies), next = std::size_t{0}](const request&) mutable {
    return replies[std::min(next++, replies.size() - 1)];
  };
}

answer improvise(const request& asked, std::uint64_t seed) {
  answer said{.text = compose(asked, seed + asked.model_turns)};
  if (asked.wants_thoughts) {
    said.thoughts = {"Working out what was asked, and which shape the answer must have."};
    said.thought_tokens = 16;
  }
  return said;
}

script with_chaos(script healthy, chaos mix) {
  return [healthy = std::move(healthy), mix = std::move(mix)](const request& asked) {
    reply planned = healthy(asked);
    detail::random random{mix.seed, asked.number};
    if (mix.kinds.empty() || random.fraction() >= mix.rate) return planned;

    const auto size = (planned.recording ? *planned.recording : planned.answer.text).size();
    planned.fault = {
        .kind = random.pick(mix.kinds),
        .at = random.below(8) == 0 ? before_headers() : after_text(random.below(size + 1)),
        .duration = mix.duration,
        .status = random.pick(std::array{429, 500, 503})};
    return planned;
  };
}

}  // namespace runnel::sim
