// Replies over real sockets when nothing goes wrong with the network.

#include <atomic>
#include <stdexcept>

#include <runnel/client/conversation.hpp>
#include <runnel/client/history_file.hpp>
#include <runnel/client/typed.hpp>

#include "fixture.hpp"

using namespace runnel;
using namespace support;
namespace fs = std::filesystem;

namespace {

BOOST_DEFINE_ENUM_CLASS(verdict, approve, reject)

struct review {
  verdict decision{};
  std::string reason;
};
BOOST_DESCRIBE_STRUCT(review, (), (decision, reason))

}  // namespace

TEST_CASE("blocking and callback calls give the events of the body on any threads") {
  sim::server server{sim::always(review_reply), {.tls = GENERATE(false, true)}};
  auto chosen = settings_for(server);
  chosen.workers = GENERATE(0U, 1U, 3U);
  chosen.io_threads = GENERATE(1U, 2U);
  client gemini{chosen};

  event_log blocking;
  const auto first = gemini.generate(question, blocking);
  event_log called;
  const auto second = launch(gemini, question, std::ref(called)).result.get();

  CHECK(first.value() == review_text);
  CHECK(second.value() == review_text);
  CHECK(blocking.events == parse(review_text).events);
  CHECK(called.events == blocking.events);
  CHECK(server.requests().at(0).header("x-goog-api-key") == dummy_key);

  const auto& [connected, first_byte, first_field, end] = first.timings;
  CHECK(0ns < connected.value());
  CHECK(connected.value() <= first_byte.value());
  CHECK(first_byte.value() <= first_field.value());
  CHECK(first_field.value() <= end.value());
}

TEST_CASE("the first field is delivered while the end of the reply is held back") {
  sim::server server{sim::always(held_at(sim::after_text(22))), {.tls = true}};
  client gemini{settings_for(server)};
  std::promise<std::string> decision;

  auto reply = launch(gemini, question, [&](const event& next) {
    if (next.is_value_at("/decision")) decision.set_value(std::string{next.string()});
  });

  CHECK(decision.get_future().get() == "approve");
  CHECK(server.seen().finished == 0);
  server.release();
  CHECK(reply.result.get().value() == review_text);
}

TEST_CASE("an event ten times the window gets through") {
  const auto text = '"' + std::string(10 * pool_limits{}.stream_window, 'x') + '"';
  sim::server server{sim::always({.answer = {.text = text}, .piece_bytes = text.size()})};
  auto chosen = settings_for(server);
  if (GENERATE(false, true)) chosen.hedge_after = 1h;
  client gemini{chosen};

  CHECK(gemini.generate(question).text.size() == text.size());
  CHECK_ENDED(launch(gemini).result.get(), complete, none);
}

TEST_CASE("a body far larger than the server's window is sent whole") {
  sim::server server{sim::always(review_reply), {.tls = true}};
  client gemini{settings_for(server)};
  const std::string prompt(std::size_t{3} << 20, 'p');

  CHECK_ENDED(gemini.generate({.prompt = prompt}), complete, none);
  CHECK(server.requests().at(0).prompt.size() == prompt.size());
}

TEST_CASE("the first bad field resets its stream and the connection serves the next request") {
  const auto bad = R"({"decision":"maybe","reason":")" + std::string(100'000, 'x') + "\"}";
  const std::size_t after_field = 20;
  sim::server server{sim::in_order(
      {held_at(sim::after_text(after_field), {.answer = {.text = bad}}), review_reply})};
  client gemini{settings_for(server)};

  const auto refused = gemini.generate<review>("Review this.");
  REQUIRE(!refused);
  CHECK(refused.error().result().outcome == outcome::invalid);
  CHECK(refused.error().result().fault.value().path == "/decision");
  CHECK_CONTAINS(refused.error().message(), "/decision");
  REQUIRE(server.wait_until([](const auto& seen) { return seen.resets == 1; }));
  CHECK(server.resets().at(0).text_written == after_field);

  const auto typed = gemini.generate<review>("Review this.");
  REQUIRE(typed);
  CHECK(typed->decision == verdict::approve);
  CHECK(typed->reason == "Within policy.");
  CHECK(server.seen().connections == 1);
}

TEST_CASE("a document cut into legs anywhere reaches the caller as one reply") {
  auto asked = question;
  asked.api = GENERATE(api::generate, api::interactions);
  auto in_legs = review_reply;
  const auto cut = GENERATE(1U, 5U, 16U, 22U, 40U);
  in_legs.legs = {cut, cut + 3};
  sim::server server{sim::always(in_legs)};
  client gemini{settings_for(server)};

  event_log log;
  const auto reply = gemini.generate(asked, log);

  CHECK(reply.value() == review_text);
  CHECK(log.events == parse(review_text).events);
  CHECK(reply.attempts == 3);
}

TEST_CASE("a handler that stops or throws ends its own reply only") {
  sim::server server{sim::always(review_reply)};
  auto chosen = settings_for(server);
  chosen.workers = GENERATE(0U, 1U);
  client gemini{chosen};
  const auto throws = [](const event&) { throw std::runtime_error{"out of ink"}; };

  const auto thrown = launch(gemini, question, throws).result.get();
  CHECK_ENDED(thrown, cancelled, handler_threw);
  CHECK_CONTAINS(thrown.message, "out of ink");
  CHECK_ENDED(gemini.generate(question, throws), cancelled, handler_threw);
  CHECK_ENDED(gemini.generate(question, [](const event&) { return flow::stop; }), cancelled, none);

  auto checked = question;
  checked.rules.checks = {{"", [](const event&) -> std::optional<std::string> { throw 7; }}};
  CHECK_ENDED(launch(gemini, checked).result.get(), cancelled, handler_threw);

  gemini.start(question, ignore_events, [](const result&) { throw std::runtime_error{"late"}; });
  CHECK_ENDED(launch(gemini).result.get(), complete, none);
}

TEST_CASE("a request that cannot be sent ends at once and off the caller's stack") {
  sim::server server;
  client gemini{settings_for(server)};
  auto asked = question;
  asked.model = "../../other?x=";
  std::promise<std::thread::id> ended_on;

  CHECK_ENDED(gemini.generate(asked), error, request_refused);
  gemini.start(asked, ignore_events,
               [&](const result&) { ended_on.set_value(std::this_thread::get_id()); });
  CHECK(ended_on.get_future().get() != std::this_thread::get_id());
  CHECK(server.seen().connections == 0);
}

TEST_CASE("a blocking call on the I/O thread is refused in place of a deadlock") {
  sim::server server{sim::always(review_reply)};
  auto chosen = settings_for(server);
  chosen.workers = 0;
  client gemini{chosen};
  std::promise<result> inner;

  gemini.start(question, ignore_events,
               [&](const result&) { inner.set_value(gemini.generate(question)); });

  CHECK_ENDED(inner.get_future().get(), error, request_refused);
}

TEST_CASE("a conversation echoes its signatures also after save and load") {
  auto cut_short = review_reply;
  cut_short.answer.finish_reason = "MAX_TOKENS";
  sim::server server{sim::in_order({review_reply, cut_short, review_reply})};
  client gemini{settings_for(server)};
  const auto protocol = GENERATE(api::generate, api::interactions);
  const scratch_directory folder;

  conversation before{gemini, {.api = protocol}};
  const auto signature = before.say("One.").signatures.at(0);
  const auto kept = before.history().to_json();
  CHECK(before.say("Two.").outcome == outcome::truncated);
  CHECK(before.history().to_json() == kept);
  REQUIRE(save_history(folder / "chat.json", before.history()));

  conversation after{gemini,
                     {.history = load_history(folder / "chat.json").value(), .api = protocol}};
  CHECK_ENDED(after.say("Three."), complete, none);
  CHECK_CONTAINS(server.requests().back().body, signature);
  CHECK(server.requests().back().model_turns == 1);
}

TEST_CASE("a conversation answers the model's calls") {
  sim::server server{sim::in_order({{.answer = {.calls = {{.name = "stock"}}}}, review_reply})};
  client gemini{settings_for(server)};
  conversation chat{gemini, {.tools = {.functions = {{.name = "stock"}}}}};

  const auto call = chat.say("How many?").calls.at(0);
  CHECK_ENDED(chat.answer({{.call_id = call.id, .name = call.name, .json = "4"}}), complete, none);
  CHECK(server.requests().back().results.size() == 1);
  CHECK(chat.history().size() == 4);
}

TEST_CASE("a history file is replaced whole and keeps its permissions and links") {
  const scratch_directory folder;
  const auto turns = history::parse(R"([{"role":"user","parts":[{"text":"Héllo"}]}])").value();
  const auto mode = [&] { return fs::status(folder / "real.json").permissions(); };
  fs::create_symlink("real.json", folder / "link.json");
  CHECK(load_history(folder / "link.json").value().empty());

  REQUIRE(save_history(folder / "link.json", {}));
  CHECK(mode() == fs::perms{0600});
  fs::permissions(folder / "real.json", fs::perms{0640});
  fs::create_hard_link(folder / "real.json", folder / "old.json");
  REQUIRE(save_history(folder / "link.json", turns));

  CHECK(mode() == fs::perms{0640});
  CHECK(fs::is_symlink(folder / "link.json"));
  CHECK(load_history(folder / "real.json").value().to_json() == turns.to_json());
  CHECK(load_history(folder / "old.json").value().empty());  // It was never written in place.
  CHECK(std::distance(fs::directory_iterator{folder / "."}, {}) == 3);
}

TEST_CASE("a history file that cannot be used is named with the cause") {
  const scratch_directory folder;
  std::ofstream{folder / "broken.json"} << "[{";
  fs::create_symlink("loop", folder / "loop");

  CHECK_CONTAINS(load_history(folder / "broken.json").error().message, "broken.json");
  CHECK_CONTAINS(load_history(folder / ".").error().message, "Is a directory");
  CHECK_CONTAINS(save_history(folder / "no/such.json", {}).error().message, "No such file");
  CHECK_CONTAINS(save_history(folder / ".", {}).error().message, "not a regular file");
  CHECK_CONTAINS(save_history(folder / "loop", {}).error().message, "symbolic links");
}
