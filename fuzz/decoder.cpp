// The decoder, on any body and with any options: cuts change nothing, and the result is sound.

#include <runnel/reply/subscriptions.hpp>

#include "support/replies.hpp"

namespace {

runnel::decoder_options choose_options(fuzz::input& input) {
  static const runnel::schema order =
      runnel::schema::compile(R"({"type":"object","required":["qty"],
      "properties":{"qty":{"type":"integer","maximum":99},"note":{"maxLength":8},"size":{"enum":["s","xl"]}}})")
          .value();
  static const runnel::schema words =
      runnel::schema::compile(R"({"enum":["yes","yes_if","no"]})").value();

  runnel::decoder_options options;
  switch (input.choose(4)) {
    case 1: options = {.schema = order}; break;
    case 2: options = {.format = runnel::formats::text}; break;
    case 3: options = {.format = runnel::formats::enumeration, .schema = words}; break;
    default: break;
  }
  if (input.flip()) options.functions = {{.name = "order", .parameters = order}};
  switch (input.choose(4)) {
    case 1:
      options.rules.limits = {
          .depth = 3, .document_bytes = 60, .event_bytes = 200, .reply_bytes = 700};
      options.rules.guards = {
          .whitespace_bytes = 4, .number_bytes = 4, .prose_bytes = 12, .repeated_bytes = 16};
      break;
    case 2: options.rules.until = {"/qty", "/*"}; break;
    case 3:
      options.rules.checks = {{"/*", [](const runnel::event& field) {
                                 return field.json().size() > 3
                                            ? std::optional<std::string>{"too long"}
                                            : std::nullopt;
                               }}};
      break;
    default: break;
  }
  return options;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  fuzz::input input{data, size};
  const runnel::decoder_options options = choose_options(input);
  const std::size_t chunk = 1 + input.choose(256);

  runnel::decoder decoder{options};
  const support::observed whole = support::observe(decoder, input.rest());
  fuzz::require_sound(whole.result, options.format);
  decoder.reset();
  FUZZ_REQUIRE(support::observe(decoder, input.rest(), chunk).summary() == whole.summary());

  // Stopped at any event, a reply is cancelled and still sound.
  std::size_t patience = chunk % 8;
  runnel::subscriptions routes;
  const auto count_down = [&](const runnel::event&) {
    return patience-- == 0 ? runnel::flow::stop : runnel::flow::proceed;
  };
  routes.on_value("/*", count_down).on_value("/a~1b/0", count_down).on_text("/note", count_down);
  decoder.reset();
  decoder.feed(input.rest(), routes);
  const runnel::result& stopped = decoder.finish(routes);
  fuzz::require_sound(stopped, options.format);
  FUZZ_REQUIRE(stopped.outcome ==
               (patience == SIZE_MAX ? runnel::outcome::cancelled : whole.result.outcome));
  return 0;
}
