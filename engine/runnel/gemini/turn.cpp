#include <runnel/gemini/turn.hpp>

#include <algorithm>

#include <runnel/json/text.hpp>

namespace runnel::gemini {

void turn::append_string(std::string_view text) { json::append_quoted(skeleton_, text); }

std::string turn::render(std::string_view text) const {
  std::string json = "[";
  std::size_t copied = 0;
  for (const splice& next : splices_) {
    json.append(skeleton_, copied, next.at - copied);
    json::append_quoted(json,
                        text.substr(std::min(next.begin, text.size()), next.end - next.begin));
    copied = next.at;
  }
  json.append(skeleton_, copied) += ']';
  return json;
}

}  // namespace runnel::gemini
