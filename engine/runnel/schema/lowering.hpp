#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <runnel/base/expected.hpp>
#include <runnel/schema/schema.hpp>

namespace runnel {

/// The request field that carries a schema.
enum class schema_form : std::uint8_t {
  format,       ///< `responseFormat`
  json_schema,  ///< `responseJsonSchema`
  openapi,      ///< `responseSchema`
};

/// A schema as Gemini will get it. It accepts at least all that the original accepts.
struct lowered_schema {
  std::string json{};
  std::vector<std::string> enforced_locally{};  ///< Pointers to keywords that only runnel enforces.
  std::vector<std::string> unenforced{};        ///< Pointers to formats that nobody enforces.
};

/// `property_ordering` adds `propertyOrdering`, which models before Gemini 2.5 need.
/// Fails on what the form cannot say, such as a cycle through required properties.
[[nodiscard]] expected<lowered_schema> lower(const schema& original, schema_form form,
                                             bool property_ordering = false);

}  // namespace runnel
