#pragma once

#include <string>
#include <string_view>

#include <runnel/json/text.hpp>
#include <runnel/json/tree.hpp>

namespace runnel::tools::detail {

/// `text` as JSON can hold it: each byte that is not UTF-8 becomes U+FFFD.
[[nodiscard]] inline std::string readable(std::string_view text) {
  std::string out;
  for (std::size_t valid = json::utf8_prefix(text); valid < text.size();
       valid = json::utf8_prefix(text)) {
    out.append(text.substr(0, valid)).append("\uFFFD");
    text.remove_prefix(valid + 1);
  }
  return out.append(text);
}

[[nodiscard]] inline json::tree string_of(std::string_view text) {
  return json::tree::string(readable(text));
}

}  // namespace runnel::tools::detail
