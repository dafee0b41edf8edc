#pragma once

#include <runnel/exchange/request.hpp>
#include <runnel/sse/framer.hpp>
#include <support/observed.hpp>

#include "input.hpp"

namespace fuzz {

/// What must hold of any result, whatever the body was.
inline void require_sound(const runnel::result& result,
                          const runnel::format& format = runnel::formats::json) {
  using runnel::outcome;
  FUZZ_REQUIRE(runnel::json::is_utf8(result.text));
  FUZZ_REQUIRE(runnel::json::is_utf8(result.message));
  FUZZ_REQUIRE(result.message.empty() == (result.outcome == outcome::complete));
  FUZZ_REQUIRE(result.calls.empty() != (result.outcome == outcome::requires_action));
  if (result.partial()) FUZZ_REQUIRE(runnel::json::is_valid(*result.partial()));
  if (result.value() && format.value_is_json) FUZZ_REQUIRE(runnel::json::is_valid(*result.value()));
  if (result.outcome != outcome::complete && result.outcome != outcome::requires_action) return;

  const auto history = runnel::remember({.prompt = "?", .api = result.api}, result);
  FUZZ_REQUIRE(history);
  FUZZ_REQUIRE(runnel::history::parse(history->to_json()).value().to_json() == history->to_json());
}

/// Decodes the events of `body` twice: as they are, and each behind a comment of its own, which
/// keeps the template from ever matching. So simdjson reads all of the second.
inline void require_template_agrees(std::string_view body, runnel::api api, std::size_t chunk) {
  std::string repeating;
  std::string changing;
  runnel::sse::framer framer{SIZE_MAX};
  runnel::sse::event event;
  for (int i = 0; framer.next(body, event) == runnel::sse::framer::status::event; ++i) {
    repeating.append(":\n") += event.wire;
    changing.append(':' + std::to_string(i) + '\n') += event.wire;
  }
  const runnel::decoder_options options{.format = runnel::formats::text, .api = api};
  const support::observed cached = support::decode(repeating, options, chunk);
  FUZZ_REQUIRE(cached.summary() == support::decode(changing, options).summary());
  require_sound(cached.result, options.format);
}

}  // namespace fuzz
