#pragma once

#include <string_view>

#include <runnel/json/assembler_pass.hpp>

namespace runnel::json {

/// For text that people or programs wrote, where no model can run away.
inline constexpr guards no_guards{.whitespace_bytes = SIZE_MAX, .number_bytes = SIZE_MAX};

/// Runs a text that is already whole, and valid UTF-8, through a fresh or reset assembler.
template <handler Handler>
[[nodiscard]] bool assemble(assembler& with, std::string_view document, Handler& to) {
  text_buffer text;
  text.append(document);
  return with.feed(text, to) && with.finish(text, to);
}

}  // namespace runnel::json
