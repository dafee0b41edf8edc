// The validator: any cuts against whole, the inline paths against the general machine, and the
// lowered schema against the original. The input is a schema, a form feed and a document.

#include <runnel/formats/json_document.hpp>
#include <runnel/schema/lowering.hpp>

#include "support/cuts.hpp"

namespace {

bool accepts(const runnel::schema& schema, std::string_view document) {
  runnel::formats::json_document reader{{.schema = schema}};
  return !read_in_pieces(reader, document, document.size(), ending::normal).fault;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  fuzz::input input{data, size};
  const std::size_t piece_bytes = 1 + input.choose(16);
  const auto schema = runnel::schema::compile(input.section());
  const std::string_view document = input.rest();
  if (!schema || !runnel::json::is_utf8(document)) return 0;

  runnel::formats::json_document reader{{.schema = *schema}};
  const reading got = fuzz::require_blind_to_cuts(reader, document, piece_bytes);

  // Two negations change no verdict, but keep every value off the inline paths. A pattern may
  // then run out of steps where it was never tried before.
  runnel::json::tree inner = schema->source();
  if (inner.is(runnel::json::type::object) && inner.dump().find("attern") == std::string::npos) {
    if (inner["$id"].as_string().empty()) inner.set("$id", runnel::json::tree::string("inner"));
    const auto negated = runnel::schema::compile(R"({"not":{"not":)" + inner.dump() + "}}");
    FUZZ_REQUIRE(!negated || accepts(*negated, document) == !got.fault);
  }

  const auto lowered = lower(*schema, runnel::schema_form::format);
  if (!got.fault && lowered) {
    FUZZ_REQUIRE(accepts(runnel::schema::compile(lowered->json, SIZE_MAX).value(), document));
  }
  return 0;
}
