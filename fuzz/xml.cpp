// The XML format: any cuts against whole.

#include <runnel/markup/formats.hpp>

#include "support/cuts.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  fuzz::input input{data, size};
  const std::size_t piece_bytes = 1 + input.choose(16);
  const auto reader = runnel::formats::xml.open(fuzz::markup_options(input));
  const reading got = fuzz::require_blind_to_cuts(*reader, input.rest(), piece_bytes);
  if (got.fault) return 0;

  // The value, on its own, is the same document.
  const auto again = runnel::formats::xml.open({});
  FUZZ_REQUIRE(read_in_pieces(*again, got.value, got.value.size(), ending::normal).values ==
               got.values);
  return 0;
}
