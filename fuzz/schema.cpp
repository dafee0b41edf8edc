// The schema compiler and lowering: whatever is sent is a schema again.

#include <runnel/json/text.hpp>
#include <runnel/schema/lowering.hpp>

#include "support/input.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const auto compiled = runnel::schema::compile(fuzz::input{data, size}.rest());
  if (!compiled) {
    FUZZ_REQUIRE(runnel::json::is_utf8(compiled.error().message));
    return 0;
  }
  for (const std::string& word : compiled->words()) FUZZ_REQUIRE(runnel::json::is_utf8(word));
  for (const auto form : {runnel::schema_form::format, runnel::schema_form::openapi}) {
    const auto lowered = lower(*compiled, form);
    FUZZ_REQUIRE(!lowered || runnel::schema::compile(lowered->json, SIZE_MAX));
  }
  return 0;
}
