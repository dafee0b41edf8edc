#include <cli/json_lines.hpp>

#include <fmt/format.h>
#include <array>

#include <cli/console.hpp>
#include <runnel/json/text.hpp>

namespace runnel::cli {
namespace {

std::string quote_or_null(std::string_view text) {
  return text.empty() ? "null" : quote_bytes(text);
}

std::string list(const auto& items, auto render) {
  std::string out = "[";
  for (const auto& item : items) {
    if (out.size() > 1) out += ',';
    out += render(item);
  }
  return out + ']';
}

std::string fault_json(const std::optional<fault>& found) {
  if (!found) return "null";
  constexpr std::array kinds{"malformed", "unfinished", "repeated_key", "schema",
                             "check",     "runaway",    "limit"};
  return fmt::format(R"({{"kind":"{}","path":{},"offset":{},"keyword":{},"message":{}}})",
                     kinds.at(static_cast<std::size_t>(found->what)), quote_bytes(found->path),
                     found->offset, quote_or_null(found->keyword), quote_bytes(found->message));
}

std::string call_json(const function_call& call) {
  return fmt::format(
      R"({{"id":{},"name":{},{}{}}})", quote_or_null(call.id), quote_bytes(call.name),
      json::is_valid(call.arguments) ? R"("args":)" + one_line(call.arguments)
                                     : R"("args":null,"args_text":)" + quote_bytes(call.arguments),
      call.fault ? R"(,"fault":)" + fault_json(call.fault) : "");
}

std::string error_json(const std::optional<service_error>& error) {
  if (!error) return "null";
  const std::string number = error->code == 0 ? "null" : std::to_string(error->code);
  return fmt::format(R"({{"code":{},"status":{},"message":{}}})",
                     error->code_name.empty() ? number : quote_bytes(error->code_name),
                     quote_or_null(error->status), quote_bytes(error->message));
}

std::string usage_json(const usage& spent) {
  return fmt::format(R"({{"total_tokens":{},"prompt_tokens":{},"cached_tokens":{},)"
                     R"("output_tokens":{},"thought_tokens":{},"tool_use_tokens":{}}})",
                     spent.total_tokens, spent.prompt_tokens, spent.cached_tokens,
                     spent.output_tokens, spent.thought_tokens, spent.tool_use_tokens);
}

std::string timings_json(const timings& times) {
  const auto milliseconds = [](std::optional<std::chrono::duration<double, std::milli>> time) {
    return time ? fmt::format("{:.3f}", time->count()) : "null";
  };
  return fmt::format(R"({{"connected_ms":{},"first_byte_ms":{},"first_field_ms":{},"end_ms":{}}})",
                     milliseconds(times.connected), milliseconds(times.first_byte),
                     milliseconds(times.first_field), milliseconds(times.end));
}

std::string document_member(const result& reply, const format& kind) {
  if (const auto value = reply.value()) {
    return R"("value":)" + (kind.value_is_json ? one_line(*value) : quote_bytes(*value));
  }
  return R"("partial":)" + one_line(reply.partial().value_or("null"));
}

}  // namespace

std::string quote_bytes(std::string_view bytes) {
  if (json::is_utf8(bytes)) return json::quote(bytes);
  std::string mended;
  while (!bytes.empty()) {
    const auto [size, code] = first_character(bytes);
    mended += code == 0xfffd ? "\ufffd" : bytes.substr(0, size);
    bytes.remove_prefix(size);
  }
  return json::quote(mended);
}

std::string one_line(std::string_view document) {
  std::string line;
  json::append_minified(line, document);
  // JSON lets DEL and the C1 controls stand raw in a string, where an escape means the same.
  const bool is_safe =
      line.find('\x7f') == std::string::npos && line.find('\xc2') == std::string::npos;
  return is_safe ? line : printable(line);
}

void append_scalar(std::string& out, const event& next) {
  switch (next.type()) {
    case json::type::string: json::append_quoted(out, next.string()); break;
    case json::type::number: out += next.number().digits(); break;
    case json::type::boolean: out += next.boolean() ? "true" : "false"; break;
    default: out += "null"; break;
  }
}

void append_event_line(std::string& out, const event& next, std::string& pointer) {
  const auto open = [&](std::string_view start, std::string_view after_path) {
    pointer.clear();
    next.path().append_to(pointer);
    out += start;
    json::append_quoted(out, pointer);
    out += after_path;
  };
  switch (next.kind()) {
    case event_kind::begin:
      open(R"({"event":"begin","path":)", R"(,"type":")");
      out += to_string(next.type());
      out += '"';
      break;
    case event_kind::end: open(R"({"event":"end","path":)", ""); break;
    case event_kind::text:
      open(R"({"event":"text","path":)", R"(,"text":)");
      json::append_quoted(out, next.string());
      break;
    case event_kind::value:
      open(R"({"event":"value","path":)", R"(,"value":)");
      append_scalar(out, next);
      break;
    case event_kind::thought:
      out += R"({"event":"thought","text":)" + quote_bytes(next.string());
      break;
    case event_kind::restart:
      out += R"({"event":"restart","reason":)" + quote_bytes(next.string());
      break;
  }
  if (const call_label* call = next.call()) {
    out += fmt::format(R"(,"call":{{"index":{},"id":{},"name":{}}})", call->index,
                       quote_or_null(call->id), quote_bytes(call->name));
  }
  out += "}\n";
}

std::string result_line(const result& reply, const format& kind) {
  std::string line = fmt::format(
      R"({{"event":"result","outcome":"{}","finish_reason":{},{},"text":{},"signatures":{},)"
      R"("calls":{},"usage":{},"error":{},"message":{},"cause":{},"fault":{},"model":{},"id":{})",
      to_string(reply.outcome), quote_or_null(reply.finish_reason), document_member(reply, kind),
      quote_bytes(reply.text), list(reply.signatures, quote_bytes), list(reply.calls, call_json),
      usage_json(reply.usage), error_json(reply.error), quote_bytes(reply.message),
      quote_or_null(reply.cause == cause::none ? "" : to_string(reply.cause)),
      fault_json(reply.fault), quote_or_null(reply.model_version),
      quote_or_null(reply.response_id));
  if (reply.timings.end) {
    line +=
        fmt::format(R"(,"attempts":{},"timings":{})", reply.attempts, timings_json(reply.timings));
  }
  line += "}\n";
  return line;
}

}  // namespace runnel::cli
