#pragma once

#include <optional>
#include <string>

#include <runnel/formats/fault.hpp>
#include <runnel/schema/schema.hpp>

namespace runnel {

/// A function that the model may ask for.
struct function_declaration {
  std::string name{};
  std::string description{};
  std::optional<runnel::schema> parameters{};  ///< Describes an object; none for no arguments.
};

/// The model's wish to have a function run. It is no permission: `runnel::tools` decides that.
struct function_call {
  std::string id{};  ///< Empty if the model gave none.
  std::string name{};
  std::string arguments{};  ///< JSON text as the model wrote it; see `fault`.
  /// Set if the arguments are malformed, or break the schema that was declared for them.
  std::optional<runnel::fault> fault{};
};

/// The answer to one call.
struct function_result {
  std::string call_id{};
  std::string name{};
  std::string json = "null";  ///< Any JSON value.
  bool is_error = false;
};

}  // namespace runnel
