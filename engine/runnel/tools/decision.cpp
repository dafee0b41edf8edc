#include <runnel/tools/decision.hpp>

#include <runnel/json/characters.hpp>
#include <runnel/json/text.hpp>
#include <runnel/tools/detail/text.hpp>

namespace runnel::tools {

function_result decision::answer() const {
  const bool is_error = verdict != verdict::done;
  std::string told = is_error ? json::quote(json::readable(message)) : output;
  if (repeat) told = R"({"repeat":true,"result":)" + told + '}';
  return {.call_id = call_id, .name = tool, .json = std::move(told), .is_error = is_error};
}

std::string audit_record::to_json() const {
  json::tree line = json::tree::object();
  const auto add = [&](std::string_view name, std::string_view text) {
    if (!text.empty()) line.set(name, detail::string_of(text));
  };
  add("action", to_string(action));
  add("operation", operation);
  add("principal", principal);
  add("tool", tool);
  add("call_id", call_id);
  add("verdict", to_string(verdict));
  if (stopped_at != hurdle::none) add("stopped_at", to_string(stopped_at));
  if (repeat) line.set("repeat", json::tree::boolean(true));
  add("path", path);
  add("keyword", keyword);
  add("reviewer", reviewer);
  add("arguments", arguments);
  return line.dump();
}

}  // namespace runnel::tools
