#include <runnel/typed/schema_writer.hpp>

#include <fmt/core.h>

#include <stdexcept>
#include <utility>

namespace runnel::detail {
namespace {

using json::tree;

tree number(auto value) {
  const std::string digits = fmt::format("{}", value);
  const auto parsed = json::number::parse(digits);
  if (!parsed) throw std::invalid_argument{fmt::format("a note has {} for a bound", digits)};
  return tree::number(*parsed);
}

template <class Number>
void set_if(tree& out, std::string_view keyword, const std::optional<Number>& value) {
  if (value) out.set(keyword, number(*value));
}

void set_if(tree& out, std::string_view keyword, std::string_view text) {
  if (!text.empty()) out.set(keyword, tree::string(std::string{text}));
}

tree reference_to(const std::string& name) {
  tree out = tree::object();
  out.set("$ref", tree::string("#/$defs/" + name));
  return out;
}

}  // namespace

schema schema_writer::derive(describer root) {
  schema_writer writer;
  tree out = root(writer);
  if (!writer.definitions_.members().empty()) out.set("$defs", std::move(writer.definitions_));
  auto compiled = schema::compile(out.dump());
  if (!compiled) throw std::invalid_argument{compiled.error().message};
  return *compiled;
}

tree schema_writer::plain(std::string_view type) {
  tree out = tree::object();
  set_if(out, "type", type);
  return out;
}

tree schema_writer::words(const std::vector<std::string_view>& names) {
  tree out = plain("string");
  auto& values = out.set("enum", tree::array()).items();
  for (const std::string_view name : names) values.push_back(tree::string(std::string{name}));
  return out;
}

tree schema_writer::integer(std::int64_t lowest, std::uint64_t highest) {
  met_.numbers = true;
  const bool raises = note_.minimum && *note_.minimum > static_cast<double>(lowest);
  const bool lowers = note_.maximum && *note_.maximum < static_cast<double>(highest);
  tree out = plain("integer");
  out.set("minimum", raises ? number(*note_.minimum) : number(lowest));
  out.set("maximum", lowers ? number(*note_.maximum) : number(highest));
  return out;
}

tree schema_writer::real() {
  met_.numbers = true;
  tree out = plain("number");
  set_if(out, "minimum", note_.minimum);
  set_if(out, "maximum", note_.maximum);
  return out;
}

tree schema_writer::string() {
  met_.strings = true;
  tree out = plain("string");
  set_if(out, "minLength", note_.min_length);
  set_if(out, "maxLength", note_.max_length);
  set_if(out, "pattern", note_.pattern);
  set_if(out, "format", note_.format);
  return out;
}

tree schema_writer::array(describer item, std::optional<std::size_t> fixed_size) {
  met_.arrays = true;
  const note whole = note_;
  note_.min_items = note_.max_items = std::nullopt;
  note_.unique_items = false;
  tree out = plain("array");
  out.set("items", item(*this));
  note_ = whole;
  set_if(out, "minItems", fixed_size ? fixed_size : note_.min_items);
  set_if(out, "maxItems", fixed_size ? fixed_size : note_.max_items);
  if (note_.unique_items) out.set("uniqueItems", tree::boolean(true));
  return out;
}

tree schema_writer::map(describer value) {
  tree out = plain("object");
  out.set("additionalProperties", value(*this));
  return out;
}

tree schema_writer::any_of(const std::vector<describer>& alternatives) {
  tree out = tree::object();
  auto& branches = out.set("anyOf", tree::array()).items();
  for (const describer each : alternatives) branches.push_back(each(*this));
  return out;
}

tree schema_writer::record(std::type_index type, std::string_view description,
                           const std::vector<member>& members) {
  const auto [place, is_new] = records_.try_emplace(type);
  record_state& state = place->second;
  if (is_probing_ && !is_new) return tree::object();
  if (state.is_open && state.name.empty()) {
    state.name = fmt::format("struct{}", definitions_.members().size() + 1);
    definitions_.set(state.name, {});
  }
  if (!state.name.empty()) return reference_to(state.name);

  state.is_open = true;
  tree properties = tree::object();
  tree required = tree::array();
  for (const member& each : members) {
    properties.set(each.name, write_member(each));
    // Gemini refuses a cycle through required properties. A collection can be left empty.
    const bool closes_cycle = each.is_collection && !is_probing_ && leads_to(each.describe, type);
    if (!each.is_optional && !closes_cycle) {
      required.items().push_back(tree::string(std::string{each.name}));
    }
  }
  state.is_open = false;

  tree out = plain("object");
  set_if(out, "description", description);
  out.set("properties", std::move(properties));
  out.set("required", std::move(required));
  out.set("additionalProperties", tree::boolean(false));
  if (state.name.empty()) return out;
  definitions_.set(state.name, std::move(out));
  return reference_to(state.name);
}

tree schema_writer::write_member(const member& each) {
  note outer_note = std::exchange(note_, each.note);
  const auto outer_met = std::exchange(met_, {});
  tree out = each.describe(*this);
  set_if(out, "description", note_.description);
  const bool bounds_strings =
      note_.min_length || note_.max_length || !note_.pattern.empty() || !note_.format.empty();
  if (((note_.minimum || note_.maximum) && !met_.numbers) || (bounds_strings && !met_.strings) ||
      ((note_.min_items || note_.max_items || note_.unique_items) && !met_.arrays)) {
    throw std::invalid_argument{
        fmt::format("the note on the member {} has a bound that its type cannot take", each.name)};
  }
  note_ = std::move(outer_note);
  met_ = outer_met;
  return out;
}

bool schema_writer::leads_to(describer start, std::type_index type) {
  schema_writer probe;
  probe.is_probing_ = true;
  start(probe);
  return probe.records_.contains(type);
}

}  // namespace runnel::detail
