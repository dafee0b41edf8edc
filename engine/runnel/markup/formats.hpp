#pragma once

#include <runnel/formats/format.hpp>

namespace runnel::formats {

/// A well-formed XML document with no DTD, also inside a Markdown fence. The value is its text.
///
/// In events an element is an object. Its members are `@name` for an attribute, `#text` for text,
/// and a child's name. Later siblings of one name are numbered as in XPath: `item`, `item[2]`.
extern const format xml;

/// One YAML document, also inside a Markdown fence. Its events and value are those of the same
/// document in JSON, and a schema applies to it alike.
extern const format yaml;

}  // namespace runnel::formats
