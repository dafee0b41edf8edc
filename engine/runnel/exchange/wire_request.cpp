#include <runnel/exchange/wire_request.hpp>

#include <fmt/core.h>

#include <algorithm>

#include <runnel/exchange/conversation_input.hpp>
#include <runnel/exchange/request_settings.hpp>
#include <runnel/exchange/wire_plan.hpp>
#include <runnel/json/text.hpp>

namespace runnel {
namespace {

using json::tree;

/// Whether `name` stays one segment of a path, whatever reads it.
bool is_segment(std::string_view name, std::string_view punctuation = "-_.@") {
  return !name.empty() && name != "." && name.find("..") == std::string_view::npos &&
         std::ranges::all_of(name, [&](char c) {
           return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
                  punctuation.find(c) != std::string_view::npos;
         });
}

tl::unexpected<failure> refuse_name(std::string_view what, std::string_view name) {
  return fail(fmt::format("the {} {} cannot stand in a URL: use letters, digits, '-', '_' and '.'",
                          what, json::quote(name)));
}

expected<std::string> model_path(std::string_view model, bool is_vertex) {
  std::string_view collection = is_vertex ? "publishers/google/models/" : "models/";
  std::string_view name = model;
  for (const std::string_view prefix :
       {"models/", "publishers/google/models/", "tunedModels/", "endpoints/"}) {
    if (!model.starts_with(prefix)) continue;
    name = model.substr(prefix.size());
    if (!prefix.ends_with("models/")) collection = prefix;
  }
  if (!is_segment(name)) return refuse_name("model", model);
  return fmt::format("{}{}", collection, name);
}

expected<std::string> request_path(const request& asked, const endpoint& where) {
  const bool is_vertex = where.backend == backend::vertex;
  std::string version = where.api_version;
  if (version.empty() || version == "beta") version = is_vertex ? "v1beta1" : "v1beta";
  if (!is_segment(version)) return refuse_name("API version", version);

  std::string path = '/' + version;
  if (is_vertex && !where.project.empty()) {
    // A project of a domain is written "example.com:name".
    if (!is_segment(where.project, "-_.:")) return refuse_name("project", where.project);
    if (!is_segment(where.location)) return refuse_name("location", where.location);
    path += fmt::format("/projects/{}/locations/{}", where.project, where.location);
  }
  return model_path(asked.model, is_vertex).map([&](const std::string& model) {
    return asked.api == api::generate
               ? fmt::format("{}/{}:streamGenerateContent?alt=sse", path, model)
               : path + "/interactions";
  });
}

expected<void> check_conversation(const request& asked) {
  if (asked.prompt.empty() && asked.files.empty() && asked.results.empty() &&
      asked.history.empty()) {
    return fail("the request is empty: give it a prompt");
  }
  if (asked.history.api().value_or(asked.api) != asked.api) {
    return fail(
        fmt::format("the history belongs to the {} API: use that one, or start a new history",
                    asked.api == api::generate ? "Interactions" : "generateContent"));
  }
  if (!json::is_utf8(asked.prompt)) return fail("the prompt is not UTF-8");
  if (!json::is_utf8(asked.system)) return fail("the system instruction is not UTF-8");
  for (const function_result& answer : asked.results) {
    if (json::is_valid(answer.json)) continue;
    return fail(fmt::format("the result of the function {} is not JSON", json::quote(answer.name)));
  }
  for (const attachment& file : asked.files) {
    const auto* const held = std::get_if<inline_file>(&file);
    if (held != nullptr && held->mime_type.empty()) return fail("an inline file needs a MIME type");
  }
  return {};
}

bool has_mcp_server(const tree& settings) {
  const auto is_mcp = [](const tree& tool) {
    return tool.find("mcpServers") != nullptr || tool.find("mcp_servers") != nullptr ||
           tool["type"].as_string() == "mcp_server";
  };
  // Protobuf JSON takes a lone element in place of a list.
  return is_mcp(settings["tools"]) || std::ranges::any_of(settings["tools"].items(), is_mcp);
}

std::vector<std::string> warnings_for(const request& asked, const tree& settings) {
  const auto is_family = [&](std::string_view name) {
    return asked.model.find(name) != std::string::npos;
  };
  if (asked.format == formats::text || settings.find("tools") == nullptr ||
      !(is_family("gemini-1.") || is_family("gemini-2."))) {
    return {};
  }
  return {asked.model +
          " is known not to take a schema or JSON output together with tools; use "
          "Gemini 3 or later, or ask for text"};
}

decoder_options reading_of(const request& asked) {
  return {asked.format, asked.schema, asked.rules, asked.tools.functions, false, asked.api};
}

}  // namespace

namespace detail {

expected<wire_plan> wire_plan::make(const request& asked, const endpoint& where) {
  return check_conversation(asked)
      .and_then([&] { return reading_of(asked).validate(); })
      .and_then([&] { return request_path(asked, where); })
      .and_then([&](std::string path) {
        return request_settings(asked, where).map([&](tree settings) {
          return wire_plan{asked, std::move(path), std::move(settings)};
        });
      });
}

expected<wire_request> wire_plan::first_leg() const {
  wire_request leg = write(settings_, true);
  if (!json::is_utf8(*leg.body))
    return fail("a name, description or setting of the request is not UTF-8");
  return leg;
}

wire_request wire_plan::next_leg(std::string_view token, std::string_view issued_by) const {
  const bool is_generate = asked_->api == api::generate;
  tree settings = settings_;
  settings.set(is_generate ? "continuationToken" : "continuation_token",
               tree::string(std::string{token}));
  const bool is_stored = !is_generate && settings["store"].as_boolean() && !issued_by.empty();
  if (is_stored) settings.set("previous_interaction_id", tree::string(std::string{issued_by}));
  return write(settings, !is_stored);
}

decoder_options wire_plan::reading() const {
  decoder_options options = reading_of(*asked_);
  options.builtin_tools_offered = settings_.find("tools") != nullptr;
  return options;
}

double wire_plan::max_output_tokens() const {
  const tree& budget = asked_->api == api::generate
                           ? settings_["generationConfig"]["maxOutputTokens"]
                           : settings_["generation_config"]["max_output_tokens"];
  return budget.as_number().to_double();
}

wire_request wire_plan::write(const tree& settings, bool with_conversation) const {
  std::string body = settings.dump();
  if (with_conversation) {
    // The service has the earlier turns of a stored interaction.
    const history& all = asked_->history;
    const std::size_t turns = settings.find("previous_interaction_id") != nullptr ? 0 : all.size();
    constexpr std::size_t framing = 256;
    std::size_t size = body.size() + asked_->prompt.size() + framing;
    for (std::size_t i = 0; i < turns; ++i) size += all[i].size() + 1;
    for (const attachment& file : asked_->files) {
      if (const auto* held = std::get_if<inline_file>(&file))
        size += held->bytes.size() / 3 * 4 + framing;
    }
    body.reserve(size);

    body.pop_back();
    separate(body);
    body += asked_->api == api::generate ? R"("contents":[)" : R"("input":[)";
    for (std::size_t i = 0; i < turns; ++i) {
      separate(body);
      body += all[i];
    }
    append_input(body, *asked_);
    body += "]}";
  }
  return {path_, std::make_shared<const std::string>(std::move(body)), !has_mcp_server(settings),
          warnings_for(*asked_, settings)};
}

}  // namespace detail

expected<wire_request> to_wire(const request& asked, const endpoint& where) {
  return detail::wire_plan::make(asked, where).and_then(&detail::wire_plan::first_leg);
}

}  // namespace runnel
