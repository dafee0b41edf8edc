#pragma once

#include <string>
#include <utility>

#include <runnel/client/client.hpp>
#include <runnel/typed/typed.hpp>

namespace runnel {

/// A reply that gave no value, with all else that it has: outcome, partial, calls and usage.
class typed_error {
 public:
  explicit typed_error(runnel::result ended) : result_(std::move(ended)) {}

  [[nodiscard]] const std::string& message() const { return result_.message; }
  [[nodiscard]] const runnel::result& result() const { return result_; }

 private:
  runnel::result result_;
};

/// The value of a reply that was asked for with `schema_of<T>()`, in any calling style.
template <class T>
[[nodiscard]] tl::expected<T, typed_error> bind_result(result ended) {
  if (const auto document = ended.value()) {
    auto bound = from_json<T>(*document);
    if (bound) return std::move(*bound);
    ended.outcome = outcome::invalid;
    ended.message = std::move(bound.error().message);
    ended.fault = fault{.what = fault::kind::schema, .message = ended.message};
  }
  return tl::unexpected{typed_error{std::move(ended)}};
}

template <class T>
tl::expected<T, typed_error> client::generate(request asked, event_handler on_event,
                                              call_options options) {
  asked.schema = schema_of<T>();
  return bind_result<T>(generate(std::move(asked), on_event, std::move(options)));
}

template <class T>
tl::expected<T, typed_error> client::generate(std::string prompt) {
  return generate<T>(request{.prompt = std::move(prompt)});
}

}  // namespace runnel
