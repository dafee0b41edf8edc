#pragma once

#include <string>
#include <string_view>

namespace runnel::json {

/// Appends `text`, which must be UTF-8, as a JSON string with its quotes. DEL and the C1 controls
/// are escaped too, so the result cannot steer a terminal.
void append_quoted(std::string& out, std::string_view text);
[[nodiscard]] std::string quote(std::string_view text);

/// The same without the quotes.
void append_escaped(std::string& out, std::string_view text);

/// Appends valid JSON without the whitespace between its tokens.
void append_minified(std::string& out, std::string_view document);

[[nodiscard]] bool is_utf8(std::string_view text);

/// Whether `text` is one strict JSON document, with no repeated key.
[[nodiscard]] bool is_valid(std::string_view text);

}  // namespace runnel::json
