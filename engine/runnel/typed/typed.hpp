#pragma once

#include <boost/describe/class.hpp>
#include <boost/describe/enum.hpp>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include <runnel/base/expected.hpp>
#include <runnel/formats/event.hpp>
#include <runnel/reply/subscriptions.hpp>
#include <runnel/schema/schema.hpp>
#include <runnel/typed/codecs.hpp>
#include <runnel/typed/notes.hpp>

// `T` is bool, an integer, float, double, std::string, a struct or enum described with
// Boost.Describe, or a std::optional, unique_ptr, vector, array, variant or string-keyed map of
// these. It must be default-constructible.

namespace runnel {

/// The closed schema of `T`, derived and compiled on first use. Every member is required, except
/// an optional, a pointer, and a collection through which a struct holds its own type.
/// A note that cannot hold is a mistake in the program, and throws `std::invalid_argument`.
template <class T>
[[nodiscard]] const schema& schema_of() {
  return detail::derived_schema<T>();
}

/// Binds one document after another, keeping its working memory.
template <class T>
class binder {
 public:
  binder() = default;

  /// Working memory is not worth copying.
  binder(const binder& /*other*/) {}
  binder(binder&&) noexcept = default;
  binder& operator=(binder&&) noexcept = default;

  /// Fails, with the path, unless `document` is strict JSON that satisfies `schema_of<T>()`.
  /// That path begins with `origin`. A variant takes the first alternative that fits.
  [[nodiscard]] expected<T> operator()(std::string_view document, json::path origin = {}) {
    expected<T> bound{tl::in_place};
    const expected<void> status = tape_.record(document, origin).and_then([&] {
      detail::codec<T>::read(tape_, *bound);
      return tape_.status();
    });
    if (!status) return tl::unexpected{status.error()};
    return bound;
  }

 private:
  detail::tape tape_{schema_of<T>()};
};

template <class T>
[[nodiscard]] expected<T> from_json(std::string_view document) {
  return binder<T>{}(document);
}

/// Compact JSON. Throws `std::invalid_argument` for what JSON cannot hold: infinity, NaN, text that
/// is not UTF-8, or an enum's value that has no name.
template <class T>
[[nodiscard]] std::string to_json(const T& value) {
  std::string out;
  detail::codec<T>::write(value, out);
  return out;
}

/// A handler for `subscriptions::on_value` that passes each finished value on as an `expected<T>`.
/// That fails only where the reply's schema allows more than `T` does.
template <class T, class Handler>
[[nodiscard]] auto as(Handler handler) {
  return [bind = binder<T>{}, handler = std::move(handler)](const event& finished) mutable {
    return handler(bind(finished.json(), finished.path()));
  };
}

/// An event handler that calls `handler` with each element of the array at `pointer`, as an
/// `expected<T>`, as soon as that element closes. `handler` may return a `flow`.
template <class T, class Handler>
[[nodiscard]] subscriptions each(std::string_view pointer, Handler handler) {
  subscriptions routes;
  routes.on_value(std::string{pointer} + "/*", as<T>(std::move(handler)));
  return routes;
}

}  // namespace runnel
