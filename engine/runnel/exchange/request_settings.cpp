#include <runnel/exchange/request_settings.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include <runnel/json/characters.hpp>
#include <runnel/json/text.hpp>

namespace runnel::detail {
namespace {

using json::tree;

/// Thrown within this file only, where nearly every step can refuse.
struct refusal {
  std::string message;
};

template <class T>
T unwrap(expected<T> outcome, std::string_view context) {
  if (!outcome) throw refusal{fmt::format("{}: {}", context, outcome.error().message)};
  return std::move(*outcome);
}

tree string(std::string_view text) { return tree::string(std::string{text}); }

tree strings(const std::vector<std::string>& texts) {
  tree list = tree::array();
  for (const std::string& text : texts) list.items().push_back(string(text));
  return list;
}

tree object_of(std::string_view key, tree value) {
  tree object = tree::object();
  object.set(key, std::move(value));
  return object;
}

template <class Number>
void set_number(tree& object, std::string_view key, std::optional<Number> value) {
  if (!value) return;
  const std::string digits = fmt::format("{}", *value);
  const auto parsed = json::number::parse(digits);
  if (!parsed) throw refusal{fmt::format("{} must be a finite number", key)};
  object.set(key, tree::number(*parsed));
}

void set_if_filled(tree& object, std::string_view key, tree value) {
  if (!value.members().empty() || !value.items().empty()) object.set(key, std::move(value));
}

bool is_function_name(std::string_view name) {
  constexpr std::size_t max_length = 128;
  const auto may_lead = [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
  };
  return !name.empty() && name.size() <= max_length && may_lead(name.front()) &&
         std::ranges::all_of(name, [&](char c) {
           return may_lead(c) || (c >= '0' && c <= '9') || c == '.' || c == ':' || c == '-';
         });
}

/// Writes the settings of either API. They differ mostly in how a name is spelled.
class settings_writer {
 public:
  settings_writer(const request& asked, const endpoint& where)
      : asked_(asked),
        is_generate_(asked.api == api::generate),
        is_vertex_(where.backend == backend::vertex) {}

  tree write() {
    write_sampling();
    write_tools();
    if (is_generate_) {
      write_generate_settings();
    } else {
      write_interactions_settings();
    }
    set_if_filled(body_, name("generation_config"), std::move(config_));
    return std::move(body_);
  }

 private:
  [[nodiscard]] std::string name(std::string_view snake_case) const {
    return is_generate_ ? camel_case(snake_case) : std::string{snake_case};
  }

  [[nodiscard]] tree constant(std::string_view lower_case) const {
    std::string word{lower_case};
    if (is_generate_)
      std::ranges::transform(word, word.begin(), [](char c) { return c - 'a' + 'A'; });
    return tree::string(std::move(word));
  }

  [[nodiscard]] tree thinking_level() const {
    constexpr std::array names{"minimal", "low", "medium", "high", "xhigh"};
    return constant(names[static_cast<std::size_t>(*asked_.thinking.level)]);
  }

  [[nodiscard]] tree tool_mode() const {
    constexpr std::array names{"auto", "any", "none", "validated"};
    return constant(names[static_cast<std::size_t>(asked_.tools.mode)]);
  }

  [[nodiscard]] tree lowered(const schema& original, schema_form form,
                             std::string_view whose) const {
    // The OpenAPI form's properties are a protobuf map, which has no order of its own.
    const bool needs_ordering = form == schema_form::openapi ||
                                asked_.model.find("gemini-2.0") != std::string::npos ||
                                asked_.model.find("gemini-1.") != std::string::npos;
    std::string json = unwrap(lower(original, form, needs_ordering), whose).json;
    // Only extra fields can reach into it.
    return asked_.extra.empty() ? tree::verbatim(std::move(json))
                                : unwrap(tree::parse(json), whose);
  }

  void write_sampling() {
    constexpr std::size_t max_stop_sequences = 5;
    const generation& wanted = asked_.generation;
    if (wanted.max_output_tokens.value_or(1) < 1)
      throw refusal{"max_output_tokens must be positive"};
    if (wanted.stop_sequences.size() > max_stop_sequences) {
      throw refusal{"Gemini takes at most 5 stop sequences"};
    }
    if (wanted.top_k && !is_generate_) throw refusal{"the Interactions API has no top_k"};
    set_number(config_, name("max_output_tokens"), wanted.max_output_tokens);
    set_number(config_, name("temperature"), wanted.temperature);
    set_number(config_, name("top_p"), wanted.top_p);
    set_number(config_, name("top_k"), wanted.top_k);
    set_number(config_, name("seed"), wanted.seed);
    set_if_filled(config_, name("stop_sequences"), strings(wanted.stop_sequences));
  }

  void write_tools() {
    tree tools = tree::array();
    tree functions = tree::array();
    std::set<std::string_view> names;
    for (const function_declaration& function : asked_.tools.functions) {
      if (!names.insert(function.name).second) {
        throw refusal{fmt::format("the function {} is declared twice", json::quote(function.name))};
      }
      (is_generate_ ? functions : tools).items().push_back(declaration(function));
    }
    if (!functions.items().empty()) {
      tools.items().push_back(object_of("functionDeclarations", std::move(functions)));
    }
    for (const std::string& tool : asked_.tools.builtin) tools.items().push_back(builtin(tool));
    set_if_filled(body_, "tools", std::move(tools));

    for (const std::string& allowed : asked_.tools.allowed) {
      if (names.contains(allowed)) continue;
      throw refusal{fmt::format("the allowed function {} is not declared", json::quote(allowed))};
    }
    const auto mode = asked_.tools.mode;
    if (!asked_.tools.allowed.empty() && mode != tool_mode::any && mode != tool_mode::validated) {
      throw refusal{"a list of allowed functions needs the tool mode any or validated"};
    }
  }

  [[nodiscard]] tree declaration(const function_declaration& function) const {
    const std::string whose = "the function " + json::quote(function.name);
    if (!is_function_name(function.name)) {
      throw refusal{whose +
                    " needs a name of up to 128 letters, digits or any of _.:- that starts with a "
                    "letter or _"};
    }
    tree declared = is_generate_ ? tree::object() : object_of("type", string("function"));
    declared.set("name", string(function.name));
    if (!function.description.empty()) declared.set("description", string(function.description));
    if (function.parameters) {
      declared.set(is_generate_ ? "parametersJsonSchema" : "parameters",
                   lowered(*function.parameters, schema_form::json_schema, whose));
    }
    return declared;
  }

  [[nodiscard]] tree builtin(std::string_view tool) const {
    if (json::trimmed(tool).starts_with('{')) return unwrap(tree::parse(tool), "a built-in tool");
    return is_generate_ ? object_of(name(tool), tree::object()) : object_of("type", string(tool));
  }

  void write_generate_settings() {
    if (asked_.store || !asked_.previous_interaction_id.empty()) {
      throw refusal{"store and previous_interaction_id belong to the Interactions API"};
    }
    if (!asked_.system.empty()) {
      tree parts = tree::array();
      parts.items().push_back(object_of("text", string(asked_.system)));
      body_.set("systemInstruction", object_of("parts", std::move(parts)));
    }

    tree thinking = tree::object();
    if (asked_.thinking.level) thinking.set("thinkingLevel", thinking_level());
    set_number(thinking, "thinkingBudget", asked_.thinking.budget);
    if (asked_.thinking.summaries) thinking.set("includeThoughts", tree::boolean(true));
    set_if_filled(config_, "thinkingConfig", std::move(thinking));

    tree calling = tree::object();
    if (asked_.tools.mode != tool_mode::automatic) calling.set("mode", tool_mode());
    set_if_filled(calling, "allowedFunctionNames", strings(asked_.tools.allowed));
    if (asked_.tools.stream_arguments) {
      if (!is_vertex_) throw refusal{"generateContent streams a call's arguments only on Vertex"};
      calling.set("streamFunctionCallArguments", tree::boolean(true));
    }
    tree tool_config = tree::object();
    set_if_filled(tool_config, "functionCallingConfig", std::move(calling));
    // Without this, the history would lack the built-in tools' parts that the calls depend on.
    if (!is_vertex_ && !asked_.tools.builtin.empty() && !asked_.tools.functions.empty()) {
      tool_config.set("includeServerSideToolInvocations", tree::boolean(true));
    }
    set_if_filled(body_, "toolConfig", std::move(tool_config));
    write_generate_format();
  }

  void write_generate_format() {
    if (asked_.format == formats::text) return;
    const schema_form form =
        asked_.schema_form.value_or(is_vertex_ ? schema_form::json_schema : schema_form::format);
    const bool has_json_schema = asked_.format == formats::json && asked_.schema;
    if (has_json_schema && form == schema_form::format) {
      tree text = object_of("mimeType", string("APPLICATION_JSON"));
      text.set("schema", lowered(*asked_.schema, form, "the schema"));
      config_.set("responseFormat", object_of("text", std::move(text)));
      return;
    }
    // A YAML reply's schema is enforced here alone: the service takes one only for JSON and enums.
    config_.set("responseMimeType", string(asked_.format.mime_type));
    if (has_json_schema) {
      config_.set(form == schema_form::openapi ? "responseSchema" : "responseJsonSchema",
                  lowered(*asked_.schema, form, "the schema"));
    } else if (asked_.format == formats::enumeration) {
      config_.set("responseSchema", object_of("type", string("STRING")))
          .set("enum", strings(asked_.schema->words()));
    }
  }

  void write_interactions_settings() {
    if (asked_.thinking.budget)
      throw refusal{"the Interactions API takes a thinking level, not a budget"};
    if (asked_.schema_form == schema_form::openapi) {
      throw refusal{"the Interactions API takes JSON Schema only: leave the schema form unset"};
    }
    const std::string_view model = asked_.model;
    body_.set("model",
              string(model.starts_with("models/") ? model.substr(model.find('/') + 1) : model));
    body_.set("stream", tree::boolean(true));
    body_.set("store", tree::boolean(asked_.store));
    if (!asked_.previous_interaction_id.empty()) {
      body_.set("previous_interaction_id", string(asked_.previous_interaction_id));
    }
    if (!asked_.system.empty()) body_.set("system_instruction", string(asked_.system));

    if (asked_.thinking.level) config_.set("thinking_level", thinking_level());
    if (asked_.thinking.summaries) config_.set("thinking_summaries", string("auto"));
    if (asked_.tools.stream_arguments)
      config_.set("stream_function_call_arguments", tree::boolean(true));
    if (!asked_.tools.allowed.empty()) {
      tree allowed = object_of("mode", tool_mode());
      allowed.set("tools", strings(asked_.tools.allowed));
      config_.set("tool_choice", object_of("allowed_tools", std::move(allowed)));
    } else if (asked_.tools.mode != tool_mode::automatic) {
      config_.set("tool_choice", tool_mode());
    }

    if (asked_.format == formats::text) return;
    if (asked_.format != formats::json) {
      throw refusal{
          fmt::format("the Interactions API gives JSON or text; use generateContent for {}",
                      asked_.format.name)};
    }
    tree& format = body_.set("response_format", object_of("type", string("text")));
    format.set("mime_type", string(asked_.format.mime_type));
    if (asked_.schema)
      format.set("schema", lowered(*asked_.schema, schema_form::json_schema, "the schema"));
  }

  const request& asked_;
  bool is_generate_;
  bool is_vertex_;
  tree body_ = tree::object();
  tree config_ = tree::object();
};

}  // namespace

expected<tree> request_settings(const request& asked, const endpoint& where) try {
  tree settings = settings_writer{asked, where}.write();
  return apply_extra_fields(settings, asked.extra, asked.api).map([&] {
    return std::move(settings);
  });
} catch (const refusal& refused) {
  return fail(refused.message);
}

}  // namespace runnel::detail
