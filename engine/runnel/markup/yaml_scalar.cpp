#include <runnel/markup/yaml_scalar.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <initializer_list>
#include <optional>

#include <runnel/json/characters.hpp>
#include <runnel/json/number.hpp>
#include <runnel/json/text.hpp>

namespace runnel::markup {
namespace {

bool is_among(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, text) != words.end();
}

std::string_view unsigned_part(std::string_view text) {
  return text.substr(text.starts_with('-') || text.starts_with('+') ? 1 : 0);
}

std::string shown(std::string_view text) { return json::quote(json::first_bytes(text, 60)); }

/// Respells `+1`, `.5` and `1.`, and keeps every digit.
std::optional<std::string> decimal_number(std::string_view text) {
  const std::string_view magnitude = unsigned_part(text);
  const std::string_view mantissa = magnitude.substr(0, magnitude.find_first_not_of("0123456789."));
  if (mantissa.empty() || mantissa == ".") return std::nullopt;
  std::string digits = text.starts_with('-') ? "-" : "";
  if (mantissa.starts_with('.')) digits += '0';
  digits += mantissa;
  if (mantissa.ends_with('.')) digits += '0';
  digits += magnitude.substr(mantissa.size());
  return json::number::parse(digits) ? std::optional{digits} : std::nullopt;
}

/// The JSON of a plain scalar that is no string; empty for one that is.
expected<std::string> resolve(std::string_view text) {
  if (is_among(text, {"", "~", "null", "Null", "NULL"})) return "null";
  if (is_among(text, {"true", "True", "TRUE"})) return "true";
  if (is_among(text, {"false", "False", "FALSE"})) return "false";
  if (is_among(unsigned_part(text), {".inf", ".Inf", ".INF"}) ||
      is_among(text, {".nan", ".NaN", ".NAN"})) {
    return fail(fmt::format("JSON has no number {}", text));
  }
  if (text.size() > 2 && (text.starts_with("0x") || text.starts_with("0o"))) {
    std::uint64_t value = 0;
    const char* const end = text.data() + text.size();
    const auto parsed = std::from_chars(text.data() + 2, end, value, text[1] == 'x' ? 16 : 8);
    if (parsed.ptr != end) return "";
    if (parsed.ec == std::errc{}) return std::to_string(value);
    return fail(fmt::format("the number {} needs more than 64 bits", shown(text)));
  }
  return decimal_number(text).value_or("");
}

bool fits(std::string_view tag_name, std::string_view json) {
  if (json.empty()) return false;
  if (json == "null") return tag_name == "null";
  if (json == "true" || json == "false") return tag_name == "bool";
  return tag_name == "float" ||
         (tag_name == "int" && json.find_first_of(".eE") == std::string_view::npos);
}

}  // namespace

expected<void> append_scalar(std::string& out, std::string_view text, std::string_view tag,
                             bool is_plain) {
  const std::string_view tag_name = tag.starts_with(core_tags) ? tag.substr(core_tags.size()) : "";
  const bool is_string = tag.empty() ? !is_plain : tag == "!" || tag_name == "str";
  const expected<std::string> resolved = is_string ? "" : resolve(text);
  if (!resolved) return tl::unexpected{resolved.error()};
  if (!is_string && !tag.empty() && !fits(tag_name, *resolved)) {
    return fail(fmt::format("the tag on {} names no JSON type that fits it", shown(text)));
  }
  if (resolved->empty()) {
    json::append_quoted(out, text);
  } else {
    out += *resolved;
  }
  return {};
}

}  // namespace runnel::markup
