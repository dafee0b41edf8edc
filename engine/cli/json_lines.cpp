#include <cli/json_lines.hpp>

#include <fmt/format.h>

#include <cli/console.hpp>
#include <runnel/json/characters.hpp>
#include <runnel/json/text.hpp>

namespace runnel::cli {
namespace {

void append_bytes(std::string& out, std::string_view bytes) {
  if (json::is_utf8(bytes)) return json::append_quoted(out, bytes);
  json::append_quoted(out, json::readable(bytes));
}

void append_on_one_line(std::string& out, std::string_view document) {
  const std::size_t begin = out.size();
  json::append_minified(out, document);
  // JSON lets DEL and the C1 controls stand raw in a string, where an escape means the same.
  const std::string_view line = std::string_view{out}.substr(begin);
  if (line.find('\x7f') != std::string::npos || line.find('\xc2') != std::string::npos) {
    out.replace(begin, line.size(), printable(line));
  }
}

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
  return fmt::format(R"({{"kind":"{}","path":{},"offset":{},"keyword":{},"message":{}}})",
                     to_string(found->what), quote_bytes(found->path), found->offset,
                     quote_or_null(found->keyword), quote_bytes(found->message));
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

void append_document(std::string& out, const result& reply, const format& kind) {
  const auto value = reply.value();
  out += value ? R"(,"value":)" : R"(,"partial":)";
  if (value && !kind.value_is_json) return append_bytes(out, *value);
  append_on_one_line(out, value ? *value : reply.partial().value_or("null"));
}

}  // namespace

std::string quote_bytes(std::string_view bytes) {
  std::string quoted;
  append_bytes(quoted, bytes);
  return quoted;
}

std::string one_line(std::string_view document) {
  std::string line;
  append_on_one_line(line, document);
  return line;
}

void append_scalar(std::string& out, const event& next) {
  switch (next.type()) {
    case json::type::string: json::append_quoted(out, next.string()); break;
    case json::type::number: out += next.number().digits(); break;
    case json::type::boolean: out += next.boolean() ? "true" : "false"; break;
    default: out += "null"; break;
  }
}

std::string_view pointer_trail::follow(const event& next) {
  const json::path path = next.path();
  const bool names_a_step = !path.empty() && next.kind() != event_kind::end && !in_string_;
  in_string_ = next.kind() == event_kind::text;
  ends_.resize(path.size() + (names_a_step ? 0 : 1));
  escaped_.resize(ends_.back());
  if (names_a_step) {
    step_.clear();
    json::path{&path.back(), 1}.append_to(step_);
    json::append_escaped(escaped_, step_);
    ends_.push_back(escaped_.size());
  }
  return escaped_;
}

void event_lines::append(std::string& out, const event& next) {
  const auto open = [&](std::string_view start, std::string_view after_path) {
    const std::size_t document = next.call() != nullptr ? next.call()->index + 1 : 0;
    if (document >= trails_.size()) trails_.resize(document + 1);
    out.append(start).append(trails_[document].follow(next)).append(after_path);
  };
  switch (next.kind()) {
    case event_kind::begin:
      open(R"({"event":"begin","path":")", R"(","type":")");
      out += to_string(next.type());
      out += '"';
      break;
    case event_kind::end: open(R"({"event":"end","path":")", "\""); break;
    case event_kind::text:
      open(R"({"event":"text","path":")", R"(","text":)");
      json::append_quoted(out, next.string());
      break;
    case event_kind::value:
      open(R"({"event":"value","path":")", R"(","value":)");
      append_scalar(out, next);
      break;
    case event_kind::thought:
      out += R"({"event":"thought","text":)" + quote_bytes(next.string());
      break;
    case event_kind::restart:
      trails_.clear();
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
  std::string line = fmt::format(R"({{"event":"result","outcome":"{}","finish_reason":{})",
                                 to_string(reply.outcome), quote_or_null(reply.finish_reason));
  // The text stands in it twice, and may be large.
  line.reserve(3 * reply.text.size());
  append_document(line, reply, kind);
  append_bytes(line += R"(,"text":)", reply.text);
  line += fmt::format(
      R"(,"signatures":{},"calls":{},"usage":{},"error":{},"message":{},"cause":{},"fault":{},)"
      R"("model":{},"id":{})",
      list(reply.signatures, quote_bytes), list(reply.calls, call_json), usage_json(reply.usage),
      error_json(reply.error), quote_bytes(reply.message),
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
