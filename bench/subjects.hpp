#pragma once

#include <memory>
#include <vector>

#include <runnel/reply/decoder.hpp>

#include "peers.hpp"
#include "table.hpp"
#include "workload.hpp"

namespace bench {

/// Response bodies, and the tally that each must come to.
struct replies {
  void add(const std::string& document, const std::vector<std::string>& its_events) {
    const std::string_view whole = document;
    tallies.push_back(peer_stack{}.assemble({&whole, 1}));
    events += bodies.emplace_back(its_events).events();
  }

  std::vector<body> bodies;
  std::vector<tally> tallies;
  std::size_t events = 0;
};

inline replies one_reply(shape of, std::size_t bytes = megabyte, std::size_t piece = 96,
                         const runnel::sim::envelope_options& envelope = {}) {
  const std::string document = make_document(of, bytes);
  replies made;
  made.add(document, make_events(document, piece, envelope));
  return made;
}

/// Feeds one body to a decoder that may have been used. Returns whether the reply is complete.
inline bool decode(runnel::decoder& decoder, const body& response, runnel::event_handler to) {
  decoder.reset();
  for (const std::string_view read : response.reads()) decoder.feed(read, to);
  return decoder.finish(to).outcome == runnel::outcome::complete;
}

/// Times `decode_one(body) -> tally` over all the replies, for each SSE event.
template <class Decode>
subject over(replies made, const Decode& decode_one) {
  auto input = std::make_shared<replies>(std::move(made));
  return {input->events, [input, decode_one] {
            bool is_right = true;
            for (std::size_t i = 0; i < input->bodies.size(); ++i) {
              is_right &= decode_one(input->bodies[i]).agrees_with(input->tallies[i]);
            }
            return is_right;
          }};
}

inline subject through_decoder(replies made, runnel::decoder_options options) {
  return over(std::move(made), [decoder = std::make_shared<runnel::decoder>(std::move(options))](
                                   const body& response) {
    tallying_handler handler;
    return decode(*decoder, response, handler) ? handler.seen : tally{};
  });
}

}  // namespace bench
