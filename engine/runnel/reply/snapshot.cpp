#include <runnel/reply/snapshot.hpp>

#include <utility>

namespace runnel {
namespace {

json::tree opening_value(const event& first) {
  switch (first.type()) {
    case json::type::object: return json::tree::object();
    case json::type::array: return json::tree::array();
    case json::type::string: return json::tree::string(std::string{first.string()});
    case json::type::number: return json::tree::number(first.number());
    case json::type::boolean: return json::tree::boolean(first.boolean());
    case json::type::null: break;
  }
  return {};
}

}  // namespace

void snapshot::operator()(const event& next) {
  if (next.kind() == event_kind::restart) {
    *this = {};
    return;
  }
  if (next.call() != nullptr || next.kind() == event_kind::thought) return;

  const bool is_piece = next.kind() == event_kind::text;
  if (std::exchange(in_string_, is_piece)) {
    if (is_piece) builder_.extend_string(next.string());  // Its `value` will add nothing.
  } else if (next.kind() != event_kind::end) {
    builder_.add(next.path(), opening_value(next));
  }
}

}  // namespace runnel
