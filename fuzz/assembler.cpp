// The assembler: any cuts against whole, and against nlohmann's parser.

#include <nlohmann/json.hpp>

#include <runnel/reply/event_queue.hpp>
#include <runnel/reply/snapshot.hpp>
#include <support/observed.hpp>

#include "support/input.hpp"

namespace {

using runnel::json::tree;
using runnel::json::type;

bool same_number(const runnel::json::number& ours, const nlohmann::json& theirs) {
  if (theirs.is_number_unsigned()) return ours.to_uint64() == theirs.get<std::uint64_t>();
  if (theirs.is_number_integer()) return ours.to_int64() == theirs.get<std::int64_t>();
  return theirs.is_number() && ours.to_double() == theirs.get<double>();
}

bool same(const tree& ours, const nlohmann::json& theirs) {
  switch (ours.type()) {
    case type::null: return theirs.is_null();
    case type::boolean: return theirs == ours.as_boolean();
    case type::number: return same_number(ours.as_number(), theirs);
    case type::string: return theirs == std::string{ours.as_string()};
    case type::array:
      return theirs.is_array() && std::equal(ours.items().begin(), ours.items().end(),
                                             theirs.begin(), theirs.end(), same);
    case type::object: break;
  }
  return theirs.is_object() && theirs.size() == ours.members().size() &&
         std::ranges::all_of(ours.members(), [&](const tree::member& member) {
           return theirs.contains(member.key) && same(member.value, theirs[member.key]);
         });
}

void require_oracle_agrees(std::string_view text, const runnel::result& result) {
  // nlohmann takes a NUL for the end of the text.
  if (text.find('\0') != std::string_view::npos) return FUZZ_REQUIRE(!result.value());
  try {
    const auto theirs = nlohmann::json::parse(text);
    if (result.value()) return FUZZ_REQUIRE(same(tree::parse(text).value(), theirs));
    // Only runnel has limits, and minds a repeated key.
    FUZZ_REQUIRE(result.fault->what != runnel::fault::kind::malformed);
    FUZZ_REQUIRE(result.fault->what != runnel::fault::kind::unfinished);
  } catch (const nlohmann::json::parse_error&) {
    FUZZ_REQUIRE(!result.value() && !tree::parse(text));
  } catch (const nlohmann::json::out_of_range&) {
    return;  // A number beyond a double, which runnel keeps as digits.
  }
}

/// Events that went through a queue are the same, and rebuild the document.
void require_events_rebuild(std::string_view text, std::size_t chunk,
                            const support::observed& whole) {
  runnel::parser parser;
  runnel::event_queue queue;
  runnel::snapshot live;
  support::event_log log;
  const auto push = [&](const runnel::event& next) { queue.push(next); };
  for (std::size_t at = 0; at < text.size(); at += chunk) parser.feed(text.substr(at, chunk), push);
  std::ignore = parser.finish(push);
  while (const auto next = queue.pop()) {
    log(*next);
    live(*next);
    FUZZ_REQUIRE(next->path() == next->path().to_string());
  }
  FUZZ_REQUIRE(log.events == whole.events);
  if (whole.result.value())
    FUZZ_REQUIRE(live.document().dump(1) == tree::parse(text).value().dump(1));
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  fuzz::input input{data, size};
  const std::size_t chunk = 1 + input.choose(48);
  const std::string_view text = input.rest();

  const support::observed whole = support::parse(text);
  FUZZ_REQUIRE(support::parse(text, chunk).summary() == whole.summary());
  if (const auto partial = whole.result.partial()) FUZZ_REQUIRE(runnel::json::is_valid(*partial));
  require_oracle_agrees(text, whole.result);
  require_events_rebuild(text, chunk, whole);

  const runnel::rules tight{.limits = {.depth = 3, .document_bytes = 120},
                            .guards = {.whitespace_bytes = 3, .number_bytes = 5}};
  runnel::parser reused{std::nullopt, tight};
  const std::string uncut = support::observe(reused, text).summary();
  reused.reset();
  FUZZ_REQUIRE(support::observe(reused, text, chunk).summary() == uncut);
  return 0;
}
