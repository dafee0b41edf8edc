#pragma once

#include <functional>
#include <string_view>
#include <utility>
#include <vector>

#include <runnel/formats/event.hpp>
#include <runnel/json/path.hpp>

namespace runnel {

/// A handler that routes the events of the reply's document by path. In a pointer, `*` stands
/// for any index or key. A malformed pointer is a mistake in the program, and throws
/// `std::invalid_argument`. The arguments of function calls are passed over.
class subscriptions {
 public:
  /// Calls `handler` with each finished value at `pointer`: a `value`, or a container's `end`.
  template <class Handler>
  subscriptions& on_value(std::string_view pointer, Handler handler) {
    return add(finished_, pointer, adapt(std::move(handler)));
  }

  /// Calls `handler` with each new piece of a string at `pointer`.
  template <class Handler>
  subscriptions& on_text(std::string_view pointer, Handler handler) {
    return add(pieces_, pointer, adapt(std::move(handler)));
  }

  /// Calls `handler` when the reply starts over, which voids all that was delivered.
  template <class Handler>
  subscriptions& on_restart(Handler handler) {
    return add(restarts_, "", adapt(std::move(handler)));
  }

  flow operator()(const event& next) const;

 private:
  using callback = std::function<flow(const event&)>;
  using routes = std::vector<std::pair<json::path_pattern, callback>>;

  template <class Handler>
  static callback adapt(Handler handler) {
    return [handler = std::move(handler)](const event& next) mutable {
      return detail::invoke_handler(handler, next);
    };
  }

  subscriptions& add(routes& to, std::string_view pointer, callback handler);

  routes finished_;
  routes pieces_;
  routes restarts_;
};

}  // namespace runnel
