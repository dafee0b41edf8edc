// Structure-aware: writes a valid reply, injects a fault, cuts it, and knows the right outcome.

#include <array>

#include <runnel/json/characters.hpp>
#include <runnel/json/tree.hpp>
#include <runnel/sim/envelope.hpp>

#include "support/replies.hpp"

namespace {

using runnel::outcome;
using runnel::json::tree;

std::string make_string(fuzz::input& input) {
  constexpr std::array characters{"a", " ", "\"", "\\", "\n",   "/", "~", "<",
                                  "`", "é", "漢", "😀", "\x01", "[", "'", "."};
  std::string text;
  for (std::size_t left = input.choose(12); left > 0; --left)
    text += characters[input.choose(characters.size())];
  return text;
}

tree make_value(fuzz::input& input, int depth) {
  constexpr std::array numbers{"0", "-12", "1250", "0.125", "1e3", "9007199254740993", "-2.5E-3"};
  const std::size_t kind = depth == 0 ? 5 : input.choose(depth < 5 ? 6 : 4);
  if (kind == 0) return {};
  if (kind == 1) return tree::boolean(input.flip());
  if (kind == 2) return tree::parse(numbers[input.choose(numbers.size())]).value();
  if (kind == 3) return tree::string(make_string(input));
  tree container = kind == 4 ? tree::array() : tree::object();
  for (std::size_t left = input.choose(5); left > 0; --left) {
    tree child = make_value(input, depth + 1);
    if (kind == 4) {
      container.items().push_back(std::move(child));
    } else {
      container.set(make_string(input), std::move(child));
    }
  }
  return container;
}

runnel::sim::envelope_options make_envelope(fuzz::input& input) {
  runnel::sim::envelope_options envelope;
  envelope.api = input.flip() ? runnel::api::interactions : runnel::api::generate;
  envelope.vertex = input.flip();
  envelope.escape_unicode = input.flip();
  envelope.stream_arguments = input.flip();
  envelope.piece_bytes = 1 + input.choose(40);
  if (envelope.api == runnel::api::generate)
    envelope.framing = static_cast<runnel::sim::framing>(input.choose(3));
  return envelope;
}

/// All that a reply which ended early delivered, the whole reply delivers too.
void require_prefix(support::lines early, const support::lines& whole) {
  FUZZ_REQUIRE(early.size() <= whole.size());
  if (!early.empty() && early.back().starts_with("text") &&
      whole[early.size() - 1].starts_with(early.back())) {
    early.pop_back();
  }
  FUZZ_REQUIRE(std::equal(early.begin(), early.end(), whole.begin()));
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  fuzz::input input{data, size};
  const std::size_t fault = input.choose(8);
  const std::size_t place = 256 * input.choose(256) + input.choose(256);
  const std::size_t chunk = 1 + 8 * input.choose(256);
  const bool is_fenced = input.flip();
  const auto indent = static_cast<int>(input.choose(3));
  const runnel::sim::envelope_options envelope = make_envelope(input);
  const tree document = make_value(input, 0);

  const std::string json = document.dump(indent);
  runnel::sim::answer said{.text = is_fenced ? "Here:\n```json\n" + json + "\n```\nDone." : json};
  const std::string body = runnel::sim::write_body(said, envelope);
  const support::observed whole = support::decode(body, {}, chunk);
  FUZZ_REQUIRE(whole.result.value() == json);

  const auto require_ending = [&](const std::string& faulty, outcome expected) {
    const support::observed seen = support::decode(faulty, {}, chunk);
    fuzz::require_sound(seen.result);
    FUZZ_REQUIRE(seen.result.outcome == expected);
    require_prefix(seen.events, whole.events);
  };
  const std::string cut_text{
      runnel::json::first_bytes(said.text, place % (said.text.rfind('}') + 1))};
  const auto ending_in = [&](const char* reason) {
    return runnel::sim::write_body({.text = cut_text, .finish_reason = reason}, envelope);
  };

  if (fault == 0) require_ending(ending_in("MAX_TOKENS"), outcome::truncated);
  if (fault == 1) require_ending(ending_in("SAFETY"), outcome::blocked);
  if (fault == 2) require_ending(ending_in("STOP"), outcome::invalid);
  if (fault == 3)
    require_ending(body.substr(0, place % (body.rfind('}') + 1)), outcome::interrupted);
  if (fault == 4 && envelope.framing == runnel::sim::framing::sse) {
    require_ending(body + "{\n  \"error\": {\"code\": 503}\n}", outcome::error);
  }
  if (fault == 5) {
    std::string damaged = body;
    char& victim = damaged[place % body.size()];
    victim = static_cast<char>(victim + 1 + input.choose(255));
    fuzz::require_sound(support::decode(damaged, {}, chunk).result);
  }
  if (fault >= 6) {
    said = {.thoughts = {"Hm."}, .calls = {{"f", document.dump()}, {"g"}}};
    const runnel::result called =
        support::decode(runnel::sim::write_body(said, envelope), {}, chunk).result;
    fuzz::require_sound(called);
    FUZZ_REQUIRE(called.calls.size() == 2 && !called.calls[0].fault);
    FUZZ_REQUIRE(tree::parse(called.calls[0].arguments).value().dump() == document.dump());
  }
  return 0;
}
