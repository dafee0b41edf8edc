#pragma once

#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include <runnel/tools/tool.hpp>
#include <runnel/typed/typed.hpp>

namespace runnel::tools {

/// A `tool` whose arguments are a described struct, which also gives its schema, and whose output
/// is anything that `to_json` takes. It converts to a `tool`, where each member is explained.
template <class Arguments, class Output>
struct typed_tool {
  template <class Returned, class... More>
  using callback = std::function<Returned(const Arguments&, const invocation&, More...)>;

  std::string name{};
  std::string description{};
  tools::effect effect = effect::consequential;
  bool parallel = false;
  callback<std::optional<std::string>> check{};
  callback<std::string> key{};
  callback<expected<Output>> run{};
  callback<finding> reconcile{};
  callback<expected<void>, const Output&> compensate{};

  operator tool() const {
    tool plain{.name = name,
               .description = description,
               .parameters = schema_of<Arguments>(),
               .effect = effect,
               .parallel = parallel};
    // What passes the schema and still does not fit the struct is refused here, before any run.
    plain.check = [check = check](const invocation& call) -> std::optional<std::string> {
      const auto bound = from_json<Arguments>(call.arguments.dump());
      if (!bound) return bound.error().message;
      return check ? check(*bound, call) : std::nullopt;
    };
    if (key) plain.key = binding_for(key);
    if (reconcile) plain.reconcile = binding_for(reconcile);
    if (run) {
      plain.run = [run = binding_for(run)](const invocation& call) {
        return run(call).map([](const Output& output) { return to_json(output); });
      };
    }
    if (compensate) {
      plain.compensate = [undo = binding_for(compensate)](const invocation& call,
                                                          std::string_view output) {
        return from_json<Output>(output).and_then(
            [&](const Output& bound) { return undo(call, bound); });
      };
    }
    return plain;
  }

 private:
  template <class Returned, class... More>
  static auto binding_for(callback<Returned, More...> typed) {
    return [typed = std::move(typed)](const invocation& call, More... more) {
      const auto bound = from_json<Arguments>(call.arguments.dump());
      if (!bound) throw std::invalid_argument{bound.error().message};
      return typed(*bound, call, more...);
    };
  }
};

}  // namespace runnel::tools
