#include <cstdlib>
#include <new>

#include <support/bodies.hpp>
#include <support/catch.hpp>
#include <support/observed.hpp>

using namespace runnel;
using namespace support;

namespace {

std::size_t allocations = 0;

}  // namespace

void* operator new(std::size_t size, const std::nothrow_t&) noexcept {
  ++allocations;
  return std::malloc(size);
}
void* operator new(std::size_t size) { return operator new(size, std::nothrow); }
void* operator new[](std::size_t size) { return operator new(size); }
void* operator new[](std::size_t size, const std::nothrow_t&) noexcept {
  return operator new(size);
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete[](void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }
void operator delete[](void* memory, std::size_t) noexcept { std::free(memory); }

TEST_CASE("a warm decoder allocates nothing for an event") {
  const bool envelopes_change = GENERATE(false, true);
  std::string body = piece("[");
  for (int i = 0; i < 300; ++i) {
    if (envelopes_change) body += ": " + std::to_string(i) + '\n';
    body += chunk(text_part(R"({"k\u00e9y of some length":"line\nbre)"), "", i);
    body += chunk(text_part(R"(ak","n":[1.5,true,null]},)"), "", i);
  }
  decoder reader{
      {.schema = compiled(R"({"items":{"type":"object","properties":{"n":{"maxItems":3}}}})")}};
  std::size_t events = 0;
  const auto count_allocations = [&] {
    reader.reset();
    const std::size_t before = allocations;
    for (std::size_t at = 0; at < body.size(); at += 1000) {
      reader.feed(std::string_view{body}.substr(at, 1000), [&](const event&) { ++events; });
    }
    return allocations - before;
  };

  CHECK(count_allocations() > 0);
  CHECK(count_allocations() == 0);
  CHECK(events == 2 * (1 + 300 * 10));
}
