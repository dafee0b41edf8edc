// Interactions envelopes: the template against simdjson.

#include "support/replies.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  fuzz::input input{data, size};
  const std::size_t chunk = 1 + 16 * input.choose(256);
  fuzz::require_template_agrees(input.rest(), runnel::api::interactions, chunk);
  return 0;
}
