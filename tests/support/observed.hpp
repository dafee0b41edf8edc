#pragma once

// What a caller sees of a reply, in a form that can be compared. Shared by tests and fuzzers.

#include <string>
#include <string_view>
#include <vector>

#include <runnel/json/text.hpp>
#include <runnel/reply/decoder.hpp>
#include <runnel/reply/parser.hpp>

namespace support {

using lines = std::vector<std::string>;

/// Writes each event as a line such as `value /qty 2`. A string's pieces make one line.
struct event_log {
  void operator()(const runnel::event& next) {
    using runnel::event_kind;
    using runnel::json::type;
    const bool is_piece = next.kind() == event_kind::text;
    std::string line = next.call() != nullptr ? next.call()->name + ": " : "";
    line += to_string(next.kind());
    if (next.kind() < event_kind::thought) line += ' ' + next.path().to_string();
    if (is_piece && line == open_string) {
      events.back() += next.string();
      return;
    }
    open_string = is_piece ? line : "";
    if (next.type() == type::string) {
      (line += ' ') += next.string();
    } else if (next.kind() == event_kind::value) {
      (line += ' ') += next.type() == type::number ? next.number().digits() : next.json();
    }
    events.push_back(line);
  }

  lines events;
  std::string open_string;
};

struct observed {
  lines events;
  runnel::result result;

  /// Everything that must not depend on cuts.
  [[nodiscard]] std::string summary() const {
    std::string all;
    const auto add = [&](std::string_view part) { (all += part) += '\n'; };
    for (const auto& line : events) add(line);
    for (const auto& signature : result.signatures) add(signature);
    for (const auto& call : result.calls) add(call.id + call.name + call.arguments);
    for (const auto& part :
         {result.message, result.finish_reason, result.text, result.turn(), result.response_id})
      add(part);
    const runnel::usage& spent = result.usage;
    for (const auto count : {spent.prompt_tokens, spent.cached_tokens, spent.output_tokens,
                             spent.thought_tokens, spent.tool_use_tokens, spent.total_tokens}) {
      add(std::to_string(count));
    }
    add(to_string(result.outcome));
    add(result.value().value_or("no value"));
    add(result.partial().value_or("no partial"));
    return all;
  }
};

/// Feeds a decoder or a parser `chunk` bytes at a time. Each chunk is a copy of its exact size,
/// so that ASan sees any read beyond it.
template <class Reader>
observed observe(Reader&& reader, std::string_view input, std::size_t chunk = SIZE_MAX) {
  event_log log;
  for (; !input.empty(); input.remove_prefix(std::min(chunk, input.size()))) {
    const std::string_view next = input.substr(0, chunk);
    const std::vector<char> exact(next.begin(), next.end());
    reader.feed({exact.data(), exact.size()}, log);
  }
  runnel::result result = reader.finish(log);
  return {std::move(log.events), std::move(result)};
}

inline observed decode(std::string_view body, runnel::decoder_options options = {},
                       std::size_t chunk = SIZE_MAX) {
  return observe(runnel::decoder{std::move(options)}, body, chunk);
}

inline observed parse(std::string_view text, std::size_t chunk = SIZE_MAX) {
  return observe(runnel::parser{}, text, chunk);
}

}  // namespace support
