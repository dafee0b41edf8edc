// SSE bytes to validated events through the public decoder, beside the off-the-shelf stack.

#include <fmt/core.h>

#include "subjects.hpp"

namespace bench {
namespace {

void against_peers(const std::string& name, shape of, const std::function<replies()>& make) {
  compare(
      "decoder: " + name, "event",
      [=] { return through_decoder(make(), {.schema = make_schema(of)}); }, "peer stack",
      [=] {
        return over(make(), [peers = std::make_shared<peer_stack>()](const body& response) {
          return peers->decode(response.reads());
        });
      });
}

replies changing_envelopes() {
  const std::string document = make_document(shape::records, megabyte);
  std::vector<std::string> events =
      make_events(document, 96, {.response_id = "ID--------------------"});
  for (std::size_t i = 0; i < events.size(); ++i) {
    events[i].replace(events[i].rfind("ID--------"), 10,
                      fmt::format("{:010x}", i * 2'654'435'761 % 0xFF'FFFF'FFFF));
  }
  replies made;
  made.add(document, events);
  return made;
}

/// The commonest shape in recorded traffic: two pieces of text, and a last event with a signature.
replies three_event_replies() {
  replies made;
  for (std::uint64_t i = 0; i < 2000; ++i) {
    const std::string document = make_document(shape::records, 1, i);
    made.add(document,
             runnel::sim::write_events({.text = document},
                                       {.piece_bytes = document.size() / 2 + 1, .seed = i}));
  }
  return made;
}

/// As a client works: it makes a decoder for each reply, so no buffer is warm.
void compare_new_decoders(const std::string& name, const std::function<replies()>& make) {
  compare(
      "decoder: " + name + ", a new decoder each", "event",
      [=] {
        return over(make(), [records = make_schema(shape::records)](const body& response) {
          runnel::decoder decoder{{.schema = records}};
          tallying_handler handler;
          return decode(decoder, response, handler) ? handler.seen : tally{};
        });
      },
      "peer stack",
      [=] {
        return over(make(),
                    [](const body& response) { return peer_stack{}.decode(response.reads()); });
      });
}

/// As a model's pace delivers them.
replies one_event_a_read() {
  replies made = one_reply(shape::records);
  made.bodies.front().read_event_by_event();
  return made;
}

const bool registered = [] {
  const auto shapes = {shape::records, shape::pretty_records, shape::prose, shape::numbers};
  for (const std::size_t piece : {96, 16, 1024}) {
    for (const shape of : shapes) {
      against_peers(fmt::format("{}, {} B pieces", to_string(of), piece), of,
                    [=] { return one_reply(of, megabyte, piece); });
    }
  }
  const auto in = [](const char* name, shape of, const runnel::sim::envelope_options& envelope) {
    against_peers(fmt::format("{}, {}", to_string(of), name), of,
                  [=] { return one_reply(of, megabyte, 96, envelope); });
  };
  in("Vertex envelopes", shape::records, {.vertex = true});
  in("\\u escapes", shape::prose, {.escape_unicode = true});
  in("Interactions", shape::records, {.api = runnel::api::interactions});
  in("Interactions", shape::prose, {.api = runnel::api::interactions});
  against_peers("records, changing envelopes", shape::records, changing_envelopes);
  against_peers("three-event replies", shape::records, three_event_replies);
  against_peers("records, one event a read", shape::records, one_event_a_read);
  compare_new_decoders("records", [] { return one_reply(shape::records); });
  compare_new_decoders("three-event replies", three_event_replies);
  return true;
}();

}  // namespace
}  // namespace bench
