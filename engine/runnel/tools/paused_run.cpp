#include <runnel/tools/paused_run.hpp>

#include <fmt/core.h>

#include <runnel/tools/detail/text.hpp>

namespace runnel::tools {
namespace {

using detail::string_of;
using json::tree;

constexpr std::string_view format_name = "runnel.paused_run";
constexpr std::string_view format_version = "1";

tree write_call(const function_call& call) {
  tree out = tree::object();
  out.set("id", string_of(call.id));
  out.set("name", string_of(call.name));
  out.set("arguments", string_of(call.arguments));
  if (call.fault) {
    tree& fault = out.set("fault", tree::object());
    fault.set("path", string_of(call.fault->path));
    fault.set("keyword", string_of(call.fault->keyword));
    fault.set("message", string_of(call.fault->message));
  }
  return out;
}

/// Reads strings, and remembers the first that is missing.
struct string_reader {
  std::string operator()(const tree& from, std::string_view name) {
    if (!from[name].is(json::type::string) && missing.empty()) missing = name;
    return std::string{from[name].as_string()};
  }

  std::string_view missing;
};

expected<paused_run> read_run(const tree& stored) {
  if (stored["format"].as_string() != format_name) return fail("it is some other JSON");
  if (const std::string version = stored["version"].dump(); version != format_version) {
    return fail(fmt::format("it has format version {}, and this runnel reads version {}", version,
                            format_version));
  }
  string_reader text;
  paused_run run{.operation = text(stored, "operation")};
  for (const tree& call : stored["calls"].items()) {
    run.calls.push_back({text(call, "id"), text(call, "name"), text(call, "arguments")});
    if (const tree* found = call.find("fault")) {
      run.calls.back().fault = {.path = text(*found, "path"),
                                .keyword = text(*found, "keyword"),
                                .message = text(*found, "message")};
    }
  }
  if (stored.find("interaction_id") != nullptr) run.interaction_id = text(stored, "interaction_id");
  const std::string turns = text(stored, "history");
  if (!text.missing.empty()) return fail(fmt::format("it lacks the string \"{}\"", text.missing));
  if (run.calls.empty()) return fail("it has no calls");
  return history::parse(turns).map([&](history read) {
    run.history = std::move(read);
    return std::move(run);
  });
}

}  // namespace

std::string paused_run::to_json() const {
  tree out = tree::object();
  out.set("format", string_of(format_name));
  out.set("version", tree::number(*json::number::parse(format_version)));
  out.set("operation", string_of(operation));
  if (!interaction_id.empty()) out.set("interaction_id", string_of(interaction_id));
  tree& written = out.set("calls", tree::array());
  for (const function_call& call : calls) written.items().push_back(write_call(call));
  // As text, so that every byte survives and the model's nesting adds nothing to ours.
  out.set("history", string_of(history.to_json()));
  return out.dump(2) + '\n';
}

expected<paused_run> paused_run::parse(std::string_view text) {
  return tree::parse(text).and_then(read_run).map_error(
      [](const failure& why) { return failure{"cannot read the paused run: " + why.message}; });
}

}  // namespace runnel::tools
