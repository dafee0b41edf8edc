#include <runnel/json/tree_builder.hpp>

namespace runnel::json {

void tree_builder::add(path where, tree value) {
  spine_.resize(where.size());
  if (where.empty()) {
    *root_ = std::move(value);
    spine_.push_back(root_.get());
  } else if (tree& parent = *spine_.back(); parent.is(type::array)) {
    spine_.push_back(&parent.items_.emplace_back(std::move(value)));
  } else {
    parent.members_.push_back({std::string{where.back().key()}, std::move(value)});
    spine_.push_back(&parent.members_.back().value);
  }
}

void tree_builder::extend_string(std::string_view piece) { spine_.back()->text_ += piece; }

}  // namespace runnel::json
