#include <cli/reading.hpp>

#include <cli/files.hpp>
#include <runnel/markup/formats.hpp>

namespace runnel::cli {
namespace {

using json::tree;

const tree* find_any(const tree& object, std::initializer_list<std::string_view> keys) {
  for (const auto key : keys) {
    if (const tree* found = object.find(key)) return found;
  }
  return nullptr;
}

/// Takes declarations bare, or wrapped as either API's `tools` wraps them.
void collect_tools(const tree& entry, const std::string& file, toolset& tools) {
  if (entry.is(json::type::array)) {
    for (const tree& item : entry.items()) collect_tools(item, file, tools);
    return;
  }
  if (const tree* list =
          find_any(entry, {"tools", "functionDeclarations", "function_declarations"})) {
    return collect_tools(*list, file, tools);
  }
  const auto type = entry["type"].as_string();
  const bool is_builtin = type.empty() ? entry.members().size() == 1 &&
                                             entry.members().front().value.is(json::type::object)
                                       : type != "function" && !entry.find("properties");
  if (is_builtin) return tools.builtin.push_back(entry.dump());

  function_declaration function{.name = std::string{entry["name"].as_string()},
                                .description = std::string{entry["description"].as_string()}};
  if (function.name.empty()) {
    throw usage_error{
        file +
        R"(: expected functions as [{"name": ..., "description": ..., "parameters": SCHEMA}])"};
  }
  if (const tree* parameters =
          find_any(entry, {"parameters", "parametersJsonSchema", "parameters_json_schema"})) {
    function.parameters = require(schema::compile(parameters->dump()), file + ": " + function.name);
  }
  tools.functions.push_back(std::move(function));
}

}  // namespace

void reading_options::declare(options& takes) {
  takes.value("-s,--schema", "FILE", schema_file, "JSON Schema, or Gemini's OpenAPI subset");
  takes.value("--until", "POINTER", rules.until, "Stop once this field is in; can be repeated");
}

void reading_options::declare_format(options& takes) {
  takes.choice("--format", format,
               choices<runnel::format>{{"json", formats::json},
                                       {"text", formats::text},
                                       {"enum", formats::enumeration},
                                       {"xml", formats::xml},
                                       {"yaml", formats::yaml}},
               "The kind of reply; json by default");
}

void reading_options::declare_tools(options& takes) {
  takes.value("--tools", "FILE", tools_file,
              "Function declarations. Calls are reported, never run");
}

void reading_options::declare_limits(options& takes) {
  const auto limit = [&](const char* name, std::size_t& target, std::string_view what) {
    takes.positive(name, target, fmt::format("{} ({})", what, target));
  };
  takes.section("Limits, with their defaults");
  limit("--max-depth", rules.limits.depth, "Nesting");
  limit("--max-document-bytes", rules.limits.document_bytes, "The document");
  limit("--max-event-bytes", rules.limits.event_bytes, "One SSE event");
  limit("--max-reply-bytes", rules.limits.reply_bytes, "All of a reply's bodies");
  limit("--max-schema-bytes", max_schema_bytes, "The schema");
  limit("--max-whitespace-bytes", rules.guards.whitespace_bytes, "Whitespace between two tokens");
  limit("--max-number-bytes", rules.guards.number_bytes, "One number");
  limit("--max-prose-bytes", rules.guards.prose_bytes, "Prose before the document");
  takes.positive("--max-repeated-bytes", rules.guards.repeated_bytes, "One phrase, repeated (off)");
}

std::optional<schema> reading_options::load_schema() const {
  if (schema_file.empty()) return std::nullopt;
  return require(schema::compile(read_file(schema_file), max_schema_bytes), schema_file);
}

toolset reading_options::load_tools() const {
  toolset tools;
  if (!tools_file.empty()) collect_tools(read_json(tools_file), tools_file, tools);
  return tools;
}

choices<schema_form> schema_forms() {
  return {{"format", schema_form::format},
          {"json-schema", schema_form::json_schema},
          {"openapi", schema_form::openapi}};
}

}  // namespace runnel::cli
