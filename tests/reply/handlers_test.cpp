#include <runnel/reply/event_queue.hpp>
#include <runnel/reply/snapshot.hpp>
#include <runnel/reply/subscriptions.hpp>
#include <support/bodies.hpp>
#include <support/catch.hpp>
#include <support/observed.hpp>

using namespace runnel;
using namespace support;

namespace {

const std::string order =
    reply_of({R"({"to":"Ly)", R"(on","items":[{"qty":2},{"q)", R"(ty":30}],)", R"("paid":true})"});

}  // namespace

TEST_CASE("subscriptions route by path with wildcards") {
  lines seen;
  subscriptions routes;
  routes
      .on_value("/items/*/qty",
                [&](const event& qty) { seen.push_back(std::to_string(*qty.number().to_int64())); })
      .on_value("/items/1", [&](const event& item) { seen.emplace_back(item.json()); })
      .on_text("/*", [&](const event& words) { seen.emplace_back(words.string()); });
  decoder{}.feed(order, routes);

  CHECK(seen == lines{"Ly", "on", "2", "30", R"({"qty":30})"});
  CHECK_THROWS_AS(routes.on_value("items", ignore_events), std::invalid_argument);
}

TEST_CASE("a snapshot shows the document as far as it has come") {
  decoder reader;
  snapshot live;
  reader.feed(piece(R"({"n":[1.50,null],"s":"a)"), live);
  CHECK(live.document().dump() == R"({"n":[1.50,null],"s":"a"})");

  reader.feed(piece(R"(b","t":"","m":1)"), live);
  CHECK(live.document().dump() == R"({"n":[1.50,null],"s":"ab","t":""})");
}

TEST_CASE("queued events equal direct ones") {
  const std::string body =
      GENERATE(std::string{order}, text_delta(0, R"({"doc":["a)") +
                                       step_start(1, R"({"type":"function_call","name":"f"})") +
                                       arguments_delta(1, R"({"arg":{"k":"x)") +
                                       text_delta(0, R"(b"]})") + arguments_delta(1, R"(y"}})"));
  decoder reader;
  event_queue queue;
  for (const char& c : body) reader.feed({&c, 1}, [&](const event& next) { queue.push(next); });
  event_log log;
  while (const auto next = queue.pop()) log(*next);

  CHECK(log.events == decode(body).events);
}

TEST_CASE("a handler can stop the reply") {
  decoder reader;
  CHECK_FALSE(reader.feed(order, [](const event& next) {
    return next.is_value_at("/items/0/qty") ? flow::stop : flow::proceed;
  }));
  const result& ended = reader.finish(ignore_events);

  CHECK(ended.outcome == outcome::cancelled);
  CHECK(ended.partial() == R"({"to":"Lyon","items":[{"qty":2}]})");
}

TEST_CASE("a handler that throws at any event leaves a cancelled reply with a sound partial") {
  int patience = GENERATE(range(0, 14));
  const auto impatient = [&](const event&) {
    if (patience-- == 0) throw std::runtime_error{"no"};
  };
  decoder reader;
  CHECK_THROWS_AS(reader.feed(order, impatient), std::runtime_error);
  CHECK_FALSE(reader.feed(order, impatient));
  const result& ended = reader.finish(impatient);

  CHECK(ended.cause == cause::handler_threw);
  CHECK(json::is_valid(ended.partial().value_or("null")));
}

TEST_CASE("until stops once all the named fields are in") {
  const result ended = decode(order, {.rules = {.until = {"/items", "/to"}}}).result;

  CHECK(ended.outcome == outcome::cancelled);
  CHECK(ended.cause == cause::fields_received);
  CHECK(ended.partial() == R"({"to":"Lyon","items":[{"qty":2},{"qty":30}]})");
  CHECK(decode(order, {.rules = {.until = {"/absent"}}}).result.outcome == outcome::complete);
}

TEST_CASE("a check of meaning ends the reply before the field is delivered") {
  const check in_stock{"/items/*/qty", [](const event& qty) {
                         return qty.number().to_double() > 10
                                    ? std::optional<std::string>{"only 10 in stock"}
                                    : std::nullopt;
                       }};
  const observed seen = decode(order, {.rules = {.checks = {in_stock}}});

  CHECK(seen.events.back() == "begin /items/1");
  CHECK(seen.result.outcome == outcome::invalid);
  CHECK(seen.result.partial() == R"({"to":"Lyon","items":[{"qty":2},{}]})");
  CHECK(seen.result.fault == fault{fault::kind::check, "/items/1/qty", 39, "", "only 10 in stock"});
}

TEST_CASE("a check at the root sees the whole document") {
  const check echo{"", [](const event& whole) { return std::string{whole.json()}; }};
  const result ended = decode(order, {.rules = {.checks = {echo}}}).result;
  CHECK(ended.fault.value().message == ended.text);
}

TEST_CASE("a plain function is a handler") {
  flow (&stop_at_once)(const event&) = *+[](const event&) { return flow::stop; };
  decoder reader;
  CHECK_FALSE(reader.feed(order, stop_at_once));
  CHECK(reader.finish(stop_at_once).outcome == outcome::cancelled);
}

TEST_CASE("the value and the partial of a temporary result outlive it") {
  const auto decoded = [](const std::string& body) {
    decoder reader;
    reader.feed(body, ignore_events);
    return result{reader.finish(ignore_events)};
  };
  const std::optional<std::string> value = decoded(reply_of({"[1,", "2]"})).value();
  const std::optional<std::string> partial = decoded(reply_of({"[1,"}, "MAX_TOKENS")).partial();
  CHECK(value == "[1,2]");
  CHECK(partial == "[1]");
}
