#pragma once

#include <string>
#include <string_view>
#include <support/catch.hpp>
#include <support/validation.hpp>

#include <runnel/schema/schema.hpp>

inline runnel::schema compiled(std::string_view text) {
  auto result = runnel::schema::compile(text);
  if (!result) FAIL(result.error().message);
  return *result;
}

inline runnel::json::tree parsed(std::string_view text) {
  auto result = runnel::json::tree::parse(text);
  if (!result) FAIL(result.error().message);
  return *result;
}

/// Checks on the way that cutting the strings changes nothing.
inline std::optional<rejection> judge(std::string_view schema, std::string_view document) {
  runnel::validation::validator validator{compiled(schema)};
  const runnel::json::tree value = parsed(document);
  auto whole = validation_walk{validator}(value);
  CHECK((validation_walk{validator, 1}(value) == whole));
  return whole;
}

inline bool accepts(std::string_view schema, std::string_view document) {
  return !judge(schema, document);
}

/// `count` pieces with commas between them. Each `@` in `piece` becomes its number, and each `^`
/// the next one.
inline std::string numbered(std::string_view piece, std::size_t count) {
  std::string out;
  for (std::size_t i = 0; i < count; ++i) {
    if (i > 0) out += ',';
    for (const char c : piece) {
      out += c == '@' || c == '^' ? std::to_string(i + (c == '^' ? 1 : 0)) : std::string{c};
    }
  }
  return out;
}
