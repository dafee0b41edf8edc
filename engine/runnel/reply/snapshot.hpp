#pragma once

#include <runnel/formats/event.hpp>
#include <runnel/json/tree.hpp>
#include <runnel/json/tree_builder.hpp>

namespace runnel {

/// A handler that keeps the reply's document as far as it has come, at a constant cost for each
/// event. Unlike a partial, it shows the string that is still being written.
class snapshot {
 public:
  void operator()(const event& next);

  /// Null until the document begins. References into it last until the next event.
  [[nodiscard]] const json::tree& document() const { return builder_.root(); }

 private:
  json::tree_builder builder_;
  bool in_string_ = false;
};

}  // namespace runnel
