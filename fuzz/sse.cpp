// SSE framing: any cuts against whole, and against the standard's algorithm done line by line.

#include <string>
#include <vector>

#include <runnel/sse/framer.hpp>

#include "support/input.hpp"

namespace {

using payloads = std::vector<std::string>;

payloads frame(std::string_view body, std::size_t chunk, std::size_t limit) {
  using status = runnel::sse::framer::status;
  runnel::sse::framer framer{limit};
  payloads found;
  for (std::size_t at = 0; at < body.size(); at += chunk) {
    const std::string_view next = body.substr(at, chunk);
    const std::vector<char> exact(next.begin(), next.end());
    for (std::string_view rest{exact.data(), exact.size()}; !rest.empty();) {
      runnel::sse::event event;
      const status step = framer.next(rest, event);
      if (step == status::event) found.emplace_back(event.data);
      if (step == status::too_large) found.emplace_back("too large");
      if (step == status::too_large || step == status::bare_json) return found;
    }
  }
  return found;
}

payloads frame_by_the_book(std::string_view body) {
  payloads found;
  std::string data;
  while (!body.empty()) {
    const std::size_t end = body.find_first_of("\r\n");
    const std::string_view line = body.substr(0, end);
    const bool is_bare_json = line.starts_with('{');
    if ((line.empty() || is_bare_json) && !data.empty()) {
      found.push_back(data.substr(0, data.size() - 1));
      data.clear();
    }
    if (is_bare_json || end == std::string_view::npos) break;
    body.remove_prefix(end + (body.substr(end).starts_with("\r\n") ? 2 : 1));

    const std::size_t colon = line.find(':');
    if (line.substr(0, colon) != "data") continue;
    const std::string_view value = colon == std::string_view::npos ? "" : line.substr(colon + 1);
    data.append(value.substr(value.starts_with(' ') ? 1 : 0)) += '\n';
  }
  return found;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  fuzz::input input{data, size};
  const std::size_t chunk = 1 + input.choose(256);
  const std::size_t limit = input.choose(256);
  const std::string_view body = input.rest();
  FUZZ_REQUIRE(frame(body, chunk, SIZE_MAX) == frame_by_the_book(body));
  FUZZ_REQUIRE(frame(body, chunk, limit) == frame(body, size + 1, limit));
  return 0;
}
