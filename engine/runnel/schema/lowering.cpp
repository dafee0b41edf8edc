#include <runnel/schema/lowering.hpp>

#include <fmt/format.h>

#include <span>
#include <utility>

#include <runnel/json/text.hpp>
#include <runnel/schema/dialect.hpp>
#include <runnel/schema/lowerer.hpp>
#include <runnel/schema/references.hpp>

namespace runnel {
namespace validation {
namespace {

using json::tree;
constexpr type_set null_only = bit(json::type::null);

tree object_of(std::string_view key, tree value) {
  tree object = tree::object();
  object.set(key, std::move(value));
  return object;
}

tree any_of(std::vector<tree> branches) {
  tree list = tree::array();
  list.items() = std::move(branches);
  return object_of("anyOf", std::move(list));
}

const tree& reference_of(const node& referrer) {
  const tree* const reference = referrer.source->find("$ref");
  return reference != nullptr ? *reference : (*referrer.source)["ref"];
}

std::vector<std::string> unenforced_formats(const program& compiled) {
  std::unordered_set<const tree*> formats;
  for (const node& each : compiled.nodes) {
    const tree* const format = each.source != nullptr ? each.source->find("format") : nullptr;
    if (format != nullptr && format->as_string() != "enum" &&
        find_calendar_format(format->as_string()) == nullptr) {
      formats.insert(format);
    }
  }
  return pointers_to(compiled.source, formats);
}

}  // namespace

expected<lowered_schema> lowerer::run() && {
  blend root;
  root.add(&program_.root());
  if (root.types == 0) return refuse(program_.source, program_.source, "no value can satisfy it");
  tree out = write_in_place(root);

  tree definitions = tree::object();
  // NOLINTNEXTLINE(modernize-loop-convert): writing one definition can add more.
  for (std::size_t next = 0; next < in_order_.size() && status_; ++next) {
    definition& entry = *in_order_[next];
    if (!entry.written) write_definition(entry);
    definitions.members().push_back({entry.name, *entry.written});
  }
  if (!status_) return tl::unexpected{status_.error()};
  if (!in_order_.empty()) out.set("$defs", std::move(definitions));
  return lowered_schema{.json = out.dump(),
                        .enforced_locally = pointers_to(program_.source, local_),
                        .unenforced = unenforced_formats(program_)};
}

tree lowerer::write(const blend& all) {
  if (all.parts.empty()) return tree::object();
  if (depth_ == max_depth) {
    reject(program_.source,
           fmt::format("it nests beyond the {} levels that can be sent", max_depth));
  }
  if (!afford(1 + all.parts.size())) return tree::object();
  ++depth_;
  tree written = all.referrer != nullptr ? write_reference(all) : write_in_place(all);
  --depth_;
  return written;
}

tree lowerer::write_reference(const blend& all) {
  const auto [place, is_new] = definitions_.try_emplace(all.identity(), definition{all});
  definition& entry = place->second;
  const tree& reference = reference_of(*all.referrer);

  if (is_openapi_) {
    if (entry.open_since) {
      reject(reference,
             "$ref forms a cycle, which the OpenAPI form cannot express. Use another schema form");
      return tree::object();
    }
    entry.open_since = 0;
    tree inlined = write_in_place(all);
    entry.open_since.reset();
    return inlined;
  }

  if (is_new) {
    entry.name = name_for(*all.referrer);
    entry.content.first_annotated = all.first_referred;
    in_order_.push_back(&entry);
  }
  // Gemini takes a cycle only if it passes an optional property. Definitions behind one are put
  // off, so those that are open form a path that passes none.
  if (!is_optional_ && entry.open_since) {
    const auto cycle = std::span{required_path_}.subspan(*entry.open_since);
    if (!cycle.empty()) {
      reject(reference, fmt::format("$ref forms a cycle through the required properties {}, which "
                                    "Gemini refuses. Make one of them optional",
                                    json::quote(fmt::format("/{}", fmt::join(cycle, "/")))));
    }
    local_.insert(&reference);
    return annotated(tree::object(), all, all.first_referred);
  }
  if (!is_optional_ && !entry.written) write_definition(entry);

  tree bare = object_of("$ref", tree::string("#/$defs/" + entry.name));
  tree wrapped = annotated(any_of({bare}), all, all.first_referred);
  return wrapped.members().size() > 1 ? wrapped : bare;
}

void lowerer::write_definition(definition& entry) {
  entry.open_since = required_path_.size();
  entry.written = write_in_place(entry.content);
  entry.open_since.reset();
}

tree lowerer::write_in_place(const blend& all) {
  for (const node* part : all.parts) note_unsaid(*part);
  return annotated(all.unions.empty() ? write_types(all) : write_union(all), all, all.parts.size());
}

/// What stands beside a union moves into each of its branches.
tree lowerer::write_union(const blend& all) {
  const auto [owner, role] = all.unions.front();
  if (role == keyword::one_of) note_local(*owner, role);
  for (const auto& other : std::span{all.unions}.subspan(1)) note_local(*other.owner, other.role);

  std::vector<tree> branches;
  bool lacks_null = (all.types & null_only) != 0;
  for (const operand& each : owner->operands) {
    if (each.role != role || !afford(all.parts.size())) continue;
    blend branch = all.without_unions();
    branch.add(each.schema);
    if ((branch.types & ~null_only) == 0) continue;
    if ((branch.types & null_only) != 0) lacks_null = false;
    branches.push_back(write(branch));
  }
  return unite(std::move(branches), lacks_null);
}

tree lowerer::unite(std::vector<tree> branches, bool with_null) const {
  const bool is_flagged = with_null && is_openapi_ && !branches.empty();
  if (with_null && !is_flagged) {
    branches.push_back(object_of("type", tree::string(recased("null", is_openapi_))));
  }
  if (branches.empty()) return tree::object();
  // A lone `$ref` stays wrapped, so that a description can stand beside it.
  const bool is_single = branches.size() == 1 && branches.front().find("$ref") == nullptr;
  tree united = is_single ? std::move(branches.front()) : any_of(std::move(branches));
  if (is_flagged) united.set("nullable", tree::boolean(true));
  return united;
}

/// Adds what describes the parts before `end`. The outermost wins.
tree lowerer::annotated(tree subschema, const blend& all, std::size_t end) {
  constexpr std::array<std::string_view, 4> names{"title", "description", "default", "example"};
  for (const std::string_view name : std::span{names}.first(is_openapi_ ? 4 : 2)) {
    for (std::size_t i = all.first_annotated; i < end; ++i) {
      const tree* const source = all.parts[i]->source;
      const tree* const value = source != nullptr ? source->find(name) : nullptr;
      if (value == nullptr) continue;
      if (afford(value->dump().size() / 8)) subschema.set(name, *value);
      break;
    }
  }
  return subschema;
}

std::string lowerer::name_for(const node& referrer) {
  const std::string_view reference = reference_of(referrer).as_string();
  std::string name{reference.substr(reference.find_last_of("/#") + 1, 64)};
  std::erase_if(name, [](char c) {
    return c != '_' && (c < '0' || c > '9') && (c < 'a' || c > 'z') && (c < 'A' || c > 'Z');
  });
  if (name.empty()) name = "root";
  // No name has a hyphen of its own.
  return names_.insert(name).second ? name : fmt::format("{}-{}", name, in_order_.size());
}

void lowerer::note_local(const node& owner, std::string_view keyword_name) {
  if (owner.source == nullptr) return;
  if (const tree* const value = find_keyword(*owner.source, keyword_name)) local_.insert(value);
}

bool lowerer::afford(std::size_t work) {
  work_ += work;
  if (work_ > max_work) {
    reject(program_.source,
           "it grows too large to send once its references and unions are spelled out. Reduce "
           "nesting, or move what stands beside an anyOf into its branches");
  }
  return status_.has_value();
}

void lowerer::reject(const tree& part, std::string_view why) {
  if (status_) status_ = refuse(program_.source, part, why);
}

}  // namespace validation

expected<lowered_schema> lower(const schema& original, schema_form form, bool property_ordering) {
  // The OpenAPI form's properties are a protobuf map, which keeps no order of its own.
  const bool is_openapi = form == schema_form::openapi;
  const bool is_ordered = property_ordering || is_openapi;
  validation::program::lowering& kept = original.program().lowerings.at(is_ordered + is_openapi);
  std::call_once(kept.once, [&] {
    kept.made = validation::lowerer{original.program(), is_openapi, is_ordered}.run();
  });
  return kept.made;
}

}  // namespace runnel
