#pragma once

#include <runnel/json/characters.hpp>
#include <runnel/json/text.hpp>
#include <support/reading.hpp>

#include "input.hpp"

namespace fuzz {

/// Reads `text` whole and in pieces, cut short and to its end, and returns the last whole reading.
inline reading require_blind_to_cuts(runnel::formats::reader& reader, std::string_view text,
                                     std::size_t piece_bytes) {
  text = text.substr(0, runnel::json::utf8_prefix(text));
  reading whole;
  for (const ending end : {ending::cut_short, ending::normal}) {
    whole = read_in_pieces(reader, text, text.size(), end);
    FUZZ_REQUIRE(read_in_pieces(reader, text, piece_bytes, end) == whole);
    FUZZ_REQUIRE(whole.pieces_match);
    FUZZ_REQUIRE(whole.partial.empty() || runnel::json::is_valid(whole.partial));
    FUZZ_REQUIRE(!whole.fault || runnel::json::is_utf8(whole.fault->message));
    FUZZ_REQUIRE(!whole.fault || whole.fault->offset <= text.size());
  }
  FUZZ_REQUIRE(whole.value.empty() == whole.fault.has_value());
  return whole;
}

/// Guards that a short input can reach.
inline runnel::formats::reader_options markup_options(input& choices) {
  if (!choices.flip()) return {};
  return {.limits = {.depth = 4}, .guards = {.whitespace_bytes = 5, .prose_bytes = 20}};
}

}  // namespace fuzz
