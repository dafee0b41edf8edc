// Any request, and any run of responses to it: each body sent is JSON, and the reply ends.

#include <runnel/exchange/exchange.hpp>

#include "support/replies.hpp"

namespace {

using namespace std::chrono_literals;

void choose_settings(fuzz::input& input, runnel::request& asked) {
  const std::size_t bits = input.choose(256);
  const auto has = [&](int bit) { return (bits >> bit & 1) != 0; };
  if (has(0))
    asked.generation = {.max_output_tokens = 100, .temperature = 0.5, .stop_sequences = {"END"}};
  if (has(1)) asked.thinking = {.level = runnel::thinking_level::low, .summaries = true};
  if (has(2))
    asked.files = {runnel::inline_file{"image/png", asked.prompt},
                   runnel::file_uri{"", "gs://b/o"}};
  if (has(3)) asked.results = {{"c1", "order", "[1]"}, {"", "order", "{}", true}};
  if (has(4)) asked.recovery = {2, true, true, true};
  if (has(6))
    asked.tools = {.functions = {{"order", "Orders.", asked.schema}},
                   .builtin = {"google_search"},
                   .mode = runnel::tool_mode::any,
                   .allowed = {"order"},
                   .stream_arguments = has(7)};
  asked.store = has(7) && asked.api == runnel::api::interactions;
}

runnel::request choose_request(fuzz::input& input) {
  runnel::request asked;
  asked.api = static_cast<runnel::api>(input.choose(2));
  asked.format = std::array{runnel::formats::json, runnel::formats::text,
                            runnel::formats::enumeration}[input.choose(3)];
  if (const std::size_t form = input.choose(4); form != 0)
    asked.schema_form = static_cast<runnel::schema_form>(form - 1);
  asked.model = input.section();
  asked.system = asked.prompt = input.section();
  asked.extra = input.section();
  if (auto shape = runnel::schema::compile(input.section())) asked.schema = *shape;
  if (auto earlier = runnel::history::parse(input.section())) asked.history = *earlier;
  choose_settings(input, asked);
  return asked;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  fuzz::input input{data, size};
  const auto backend = static_cast<runnel::backend>(input.choose(2));
  const runnel::request asked = choose_request(input);
  runnel::retry_budget budget{3};
  auto turn = runnel::exchange::start(
      asked, {.endpoint = {.backend = backend, .project = "p"}, .budget = &budget});
  FUZZ_REQUIRE(turn.has_value() == runnel::to_wire(asked, {.backend = backend}).has_value());
  if (!turn) return 0;

  bool has_events = false;
  const auto on_event = [&](const runnel::event& next) {
    has_events = next.kind() != runnel::event_kind::restart;
  };
  int requests = 0;
  for (std::optional wait{0ms}; wait; ++requests) {
    FUZZ_REQUIRE(*wait < 60s);
    FUZZ_REQUIRE(runnel::json::is_utf8(*turn->outgoing().body));
    FUZZ_REQUIRE(turn->outgoing().path.find_first_of(" #%\r\n") == std::string::npos);
    FUZZ_REQUIRE(runnel::json::is_valid(*turn->outgoing().body));
    // A request that starts the reply anew never follows events in silence.
    FUZZ_REQUIRE(!has_events || turn->outgoing().body->find("ontinuation") != std::string::npos);

    turn->begin_response(std::array{200, 400, 429, 503}[input.choose(4)]);
    const bool breaks = input.flip();
    turn->feed(input.section(), on_event);
    wait = breaks ? turn->break_response({.message = "Reset."}, on_event, 60s)
                  : turn->end_response(on_event, 60s);
  }
  const runnel::result result = turn->take_result();
  FUZZ_REQUIRE(result.attempts == requests);
  fuzz::require_sound(result, asked.format);
  return 0;
}
