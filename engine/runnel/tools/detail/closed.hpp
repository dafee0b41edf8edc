#pragma once

#include <runnel/base/expected.hpp>
#include <runnel/schema/schema.hpp>

namespace runnel::tools::detail {

/// Fails, naming the place, unless only objects pass `parameters`, it names all their keys, and
/// no value inside them can be an object with keys that nothing describes.
[[nodiscard]] expected<void> require_closed(const schema& parameters);

}  // namespace runnel::tools::detail
