#pragma once

#include <memory>
#include <vector>

#include <runnel/json/path.hpp>
#include <runnel/json/tree.hpp>

namespace runnel::json {

/// Grows a tree in document order, at a constant cost for each value. Not part of the API.
class tree_builder {
 public:
  /// Adds a scalar or an empty container. Its parent must have been added, and still be open.
  void add(path where, tree value);

  /// Adds to the string that was added last.
  void extend_string(std::string_view piece);

  [[nodiscard]] const tree& root() const { return *root_; }
  [[nodiscard]] tree& root() { return *root_; }

 private:
  std::unique_ptr<tree> root_ = std::make_unique<tree>();  // So that moving keeps `spine_` valid.
  std::vector<tree*> spine_;                               ///< From the root to the last value.
};

}  // namespace runnel::json
