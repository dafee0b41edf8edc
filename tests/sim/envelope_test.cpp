#include <runnel/sim/envelope.hpp>

#include <runnel/reply/decoder.hpp>
#include <sim/http.hpp>
#include <support/catch.hpp>

using namespace runnel;

namespace {

const std::string document = "{\"city\": \"Zürich 🚋\",\n \"note\": \"<b>\\\"two\\\"</b>\"}";

result decode(const sim::answer& said, const sim::envelope_options& options) {
  decoder reader;
  reader.feed(sim::write_body(said, options), ignore_events);
  return std::move(reader.finish(ignore_events));
}

auto every_style() {
  using sim::framing;
  return Catch::Generators::values<sim::envelope_options>({
      {},
      {.piece_bytes = 1, .escape_unicode = true},
      {.framing = framing::array},
      {.framing = framing::whole},
      {.vertex = true},
      {.vertex = true, .piece_bytes = 3, .stream_arguments = true},
      {.api = api::interactions},
      {.api = api::interactions, .piece_bytes = 3, .stream_arguments = true},
      {.api = api::interactions, .framing = framing::whole},
  });
}

}  // namespace

TEST_CASE("every style carries the text with its usage and one signature") {
  const auto options = GENERATE(every_style());
  const sim::answer said{.thoughts = {"Hm."}, .text = document, .thought_tokens = 5};
  CAPTURE(sim::write_body(said, options));
  const result reply = decode(said, options);
  CHECK(reply.value() == document);
  CHECK(reply.signatures.size() == 1);
  CHECK(reply.usage ==
        usage{.prompt_tokens = 11, .output_tokens = 13, .thought_tokens = 5, .total_tokens = 29});
}

TEST_CASE("every style carries calls with and without ids") {
  const auto options = GENERATE(every_style());
  const std::string arguments =
      R"({"a b":["x",{"n":1.50},[],{}],"ok":true,"no":null,"s":"Zürich"})";
  const sim::answer said{.calls = {{"f", arguments, "c1"}, {"g", "{}", ""}}};
  CAPTURE(sim::write_body(said, options));
  const result reply = decode(said, options);
  REQUIRE(reply.calls.size() == 2);
  CHECK(reply.calls[0].id == "c1");
  CHECK(reply.calls[0].arguments == arguments);
  CHECK(reply.calls[1].id.empty());
  CHECK(reply.calls[1].name == "g");
}

TEST_CASE("a finish reason means the same in every style") {
  const auto options = GENERATE(every_style());
  const auto ends = [&](const char* reason) {
    return decode({.text = document, .finish_reason = reason}, options).outcome;
  };
  CHECK(ends("MAX_TOKENS") == outcome::truncated);
  CHECK(ends("SAFETY") == outcome::blocked);
  CHECK(ends("MALFORMED_FUNCTION_CALL") == outcome::invalid);
  CHECK(ends("CONTINUATION") == outcome::interrupted);
  CHECK(ends("") == outcome::interrupted);
  CHECK(ends("OTHER") == outcome::error);
  CHECK(decode({.block_reason = "OTHER"}, options).outcome == outcome::blocked);
}

TEST_CASE("malformed arguments reach the client only on Interactions") {
  const sim::answer said{.calls = {{"f", R"({"a":)"}}};
  CHECK(decode(said, {}).finish_reason == "MALFORMED_FUNCTION_CALL");
  CHECK(decode(said, {.api = api::interactions}).calls.at(0).arguments == R"({"a":)");
  CHECK_CONTAINS(sim::write_body({.calls = {{"f", R"({"a":1,"a":2})"}}}), R"({"a":1,"a":2})");
}

TEST_CASE("pieces end at breaks and never inside a character or a phrase to keep whole") {
  std::vector<std::string> pieces;
  for (const auto& event : sim::write_events(
           {.text = "abcdeé[keep]fg"}, {.piece_bytes = 5, .breaks = {1}, .keep_whole = "[keep]"})) {
    pieces.push_back(http::text_of(event));
  }
  CHECK(pieces == std::vector<std::string>{"a", "bcdeé", "[keep]", "fg", ""});
}

TEST_CASE("text is escaped as Gemini escapes it") {
  CHECK_CONTAINS(sim::write_body({.text = "<é🚋\x1b"}), "\\u003cé🚋\\u001b");
  CHECK_CONTAINS(sim::write_body({.text = "é🚋"}, {.escape_unicode = true}),
                 "\\u00e9\\ud83d\\ude8b");
}
