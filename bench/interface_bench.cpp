// The core's other interfaces, each on a small and a large input.

#include <fmt/core.h>

#include <runnel/exchange/wire_request.hpp>
#include <runnel/reply/event_queue.hpp>
#include <runnel/reply/snapshot.hpp>
#include <runnel/reply/subscriptions.hpp>

#include "subjects.hpp"

namespace bench {
namespace {

/// Times `consume(decoder, body) -> bool` beside a plain handler.
template <class Consume>
void beside_a_handler(const std::string& name, Consume consume) {
  for (const auto& [label, size] : {std::pair{"2 KB", megabyte / 512}, {"1 MB", megabyte}}) {
    const std::size_t bytes = size;
    compare(
        fmt::format("interface: {}, {}", name, label), "event",
        [=] {
          const auto input = std::make_shared<replies>(one_reply(shape::records, bytes));
          const auto decoder = std::make_shared<runnel::decoder>();
          return subject{input->events, [=] { return consume(*decoder, input->bodies.front()); }};
        },
        "a plain handler", [=] { return through_decoder(one_reply(shape::records, bytes), {}); });
  }
}

bool subscribe(runnel::decoder& decoder, const body& response) {
  std::size_t ids = 0;
  std::size_t items = 0;
  runnel::subscriptions routes;
  routes.on_value("/items/*/id", [&](const runnel::event&) { ++ids; });
  routes.on_value("/items/*", [&](const runnel::event&) { ++items; });
  return decode(decoder, response, routes) && ids == items && ids != 0;
}

bool keep_snapshot(runnel::decoder& decoder, const body& response) {
  runnel::snapshot live;
  return decode(decoder, response, live) && !live.document()["items"].items().empty();
}

bool pull_from_queue(runnel::decoder& decoder, const body& response) {
  runnel::event_queue queue;
  tallying_handler handler;
  decoder.reset();
  for (const std::string_view read : response.reads()) {
    decoder.feed(read, [&](const runnel::event& next) { queue.push(next); });
    while (const auto next = queue.pop()) handler(*next);
  }
  return decoder.finish(handler).value() && handler.seen.values != 0;
}

subject build_request(std::size_t turns) {
  const auto asked = std::make_shared<runnel::request>(
      runnel::request{.prompt = "List the orders.", .schema = make_schema(shape::records)});
  runnel::decoder decoder;
  decode(decoder, one_reply(shape::records, 2048).bodies.front(), runnel::ignore_events);
  const runnel::result& reply = decoder.finish(runnel::ignore_events);
  for (std::size_t i = 0; i < turns; ++i) asked->history = runnel::remember(*asked, reply).value();
  return {1, [=] { return runnel::to_wire(*asked).value().body->size() > 2048 * turns; }};
}

subject write_envelopes(std::size_t bytes) {
  const std::string document = make_document(shape::records, bytes);
  const std::size_t events = runnel::sim::write_events({.text = document}).size();
  return {events,
          [=] { return runnel::sim::write_body({.text = document}).size() > document.size(); }};
}

const bool registered = [] {
  beside_a_handler("two subscriptions", subscribe);
  beside_a_handler("snapshot", keep_snapshot);
  beside_a_handler("queued for next()", pull_from_queue);
  for (const std::size_t turns : {0, 100, 1000}) {
    measure(fmt::format("interface: request with a schema and {} turns of 2 KB", turns), "request",
            [=] { return build_request(turns); });
  }
  measure("interface: the simulator's envelopes, 2 KB", "event",
          [] { return write_envelopes(megabyte / 512); });
  measure("interface: the simulator's envelopes, 1 MB", "event",
          [] { return write_envelopes(megabyte); });
  return true;
}();

}  // namespace
}  // namespace bench
