#pragma once

#include <memory>
#include <string_view>

namespace runnel {

namespace formats {
class reader;
struct reader_options;
}  // namespace formats

/// How a reply's text is asked for and read. `runnel::markup` adds XML and YAML.
struct format {
  std::string_view name;
  std::string_view mime_type;
  bool takes_schema;
  bool value_is_json;  ///< Otherwise the result's value is plain text, and it has no partial.
  std::unique_ptr<formats::reader> (*open)(const formats::reader_options&);

  bool operator==(const format& other) const { return name == other.name; }
};

namespace formats {

/// A JSON document, also inside a Markdown fence.
extern const format json;
/// Free text, which streams as one string at the root.
extern const format text;
/// One bare word from the schema's `enum`.
extern const format enumeration;

}  // namespace formats
}  // namespace runnel
