#include <runnel/schema/references.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <filesystem>
#include <memory>
#include <utility>

#include <runnel/json/path.hpp>
#include <runnel/json/text.hpp>

namespace runnel::validation {
namespace {

using json::tree;
constexpr auto npos = std::string_view::npos;

// Keywords whose values are instances, and keywords whose values map names to subschemas.
constexpr std::array<std::string_view, 5> instance_keywords{"const", "enum", "default", "example",
                                                            "examples"};
constexpr std::array<std::string_view, 7> map_keywords{
    "$defs",        "definitions",     "defs", "properties", "patternProperties",
    "dependencies", "dependentSchemas"};

bool is_among(std::string_view key, const auto& keys) {
  return std::ranges::find(keys, key) != keys.end();
}

struct pointer_collector {
  /// A long key is repeated in every pointer below it.
  static constexpr std::size_t max_bytes = 64 << 20;

  void visit(const tree& value) {
    if (bytes > max_bytes) return;
    if (wanted.contains(&value)) bytes += found.emplace_back(json::path{steps}.to_string()).size();
    for (const auto& [key, child] : value.members()) descend(json::path_step{key}, child);
    for (std::size_t i = 0; i < value.items().size(); ++i) {
      descend(json::path_step{i}, value.items()[i]);
    }
  }

  void descend(json::path_step step, const tree& child) {
    steps.push_back(step);
    visit(child);
    steps.pop_back();
  }

  const std::unordered_set<const tree*>& wanted;
  std::vector<json::path_step> steps{};
  std::vector<std::string> found{};
  std::size_t bytes = 0;
};

/// The text before and after the first `mark`.
std::pair<std::string_view, std::string_view> split_at(std::string_view text, char mark) {
  const std::size_t at = text.find(mark);
  return {text.substr(0, at), at == npos ? "" : text.substr(at + 1)};
}

/// The size of the scheme with its colon; zero if there is none.
std::size_t scheme_size(std::string_view uri) {
  const std::size_t end = uri.find_first_of(":/?");
  return end != npos && uri[end] == ':' ? end + 1 : 0;
}

/// RFC 3986 section 5.2, for URIs without fragments.
std::string join_uri(std::string_view base, std::string_view reference) {
  if (scheme_size(reference) > 0) return std::string{reference};
  base = split_at(base, '?').first;
  std::size_t origin = scheme_size(base);
  if (reference.starts_with("//")) return std::string{base.substr(0, origin)}.append(reference);
  if (reference.starts_with('?')) return std::string{base}.append(reference);
  const bool has_authority = base.substr(origin).starts_with("//");
  if (has_authority) origin = std::min(base.find('/', origin + 2), base.size());
  std::filesystem::path path = has_authority && origin == base.size() ? "/" : base.substr(origin);
  path.replace_filename(reference);
  return std::string{base.substr(0, origin)} + path.lexically_normal().generic_string();
}

std::string percent_decoded(std::string_view text) {
  std::string decoded;
  for (std::size_t i = 0; i < text.size(); ++i) {
    unsigned char byte = 0;
    const char* const digits = text.data() + i + 1;
    const bool is_escape = text[i] == '%' && i + 2 < text.size() &&
                           std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2;
    decoded += is_escape ? static_cast<char>(byte) : text[i];
    if (is_escape) i += 2;
  }
  return decoded;
}

std::string unescaped_step(std::string_view step) {
  std::string key;
  for (std::size_t i = 0; i < step.size(); ++i) {
    const std::string_view pair = step.substr(i, 2);
    key += pair == "~1" ? '/' : step[i];
    if (pair == "~0" || pair == "~1") ++i;
  }
  return key;
}

}  // namespace

std::vector<std::string> pointers_to(const tree& root,
                                     const std::unordered_set<const tree*>& wanted) {
  pointer_collector collector{wanted};
  collector.visit(root);
  return std::move(collector.found);
}

tl::unexpected<failure> refuse(const tree& root, const tree& part, std::string_view why) {
  const std::string place = json::quote("#" + pointers_to(root, {&part}).at(0));
  return fail(fmt::format("the schema cannot be used: at {}, {}", place, why));
}

expected<references> references::index(const tree& root) {
  references found{root};
  auto& document = *found.resources_.emplace("", resource{&root}).first;
  return found.visit(root, &document).map([&] { return std::move(found); });
}

expected<void> references::visit(const tree& subschema, resources::value_type* home) {
  const tree& id = subschema["$id"];
  const auto [uri, draft7_anchor] = split_at(id.as_string(), '#');
  if (!uri.empty()) {
    const auto [place, is_new] =
        resources_.emplace(join_uri(home->first, uri), resource{&subschema});
    if (!is_new) return refuse(*root_, id, "another subschema has the same $id");
    if (place->first.size() > max_uri_bytes) {
      return refuse(*root_, id, fmt::format("$id passes the limit of {} bytes", max_uri_bytes));
    }
    home = &*place;
  }
  for (const auto anchor :
       {draft7_anchor, subschema["$anchor"].as_string(), subschema["$dynamicAnchor"].as_string()}) {
    if (anchor.empty() || anchor.starts_with('/')) continue;
    if (home->second.anchors.emplace(anchor, &subschema).first->second != &subschema) {
      return refuse(*root_, subschema, "another subschema has the same $anchor");
    }
  }
  if (subschema.find("$ref") != nullptr) homes_.emplace(&subschema, home);

  expected<void> status;
  const auto descend = [&](const tree& child) {
    if (status) status = visit(child, home);
  };
  std::ranges::for_each(subschema.items(), descend);
  for (const auto& [key, value] : subschema.members()) {
    if (is_among(key, map_keywords)) {
      std::ranges::for_each(value.members(), descend, &tree::member::value);
    } else if (!is_among(key, instance_keywords)) {
      descend(value);
    }
  }
  return status;
}

expected<const tree*> references::resolve(const tree& from, const tree& reference) {
  const auto refused = [&](std::string_view why) {
    return refuse(*root_, reference,
                  fmt::format("$ref {} {}", json::quote(reference.as_string()), why));
  };
  const auto known = homes_.find(&from);
  const auto* home = known != homes_.end() ? known->second : &*resources_.find("");
  const auto [uri, encoded_fragment] = split_at(reference.as_string(), '#');
  if (!uri.empty()) {
    const auto other = resources_.find(join_uri(home->first, uri));
    if (other == resources_.end()) {
      return refused("is remote, and runnel fetches nothing. Copy its target into $defs");
    }
    home = &*other;
  }
  const std::string fragment = percent_decoded(encoded_fragment);
  const auto& [top, anchors] = home->second;
  if (const auto anchor = anchors.find(fragment); anchor != anchors.end()) return anchor->second;
  if (const tree* const target = follow(*top, fragment)) return target;
  return refused("points at nothing");
}

const tree* references::follow(const tree& top, std::string_view pointer) {
  const tree* at = &top;
  while (at != nullptr && pointer.starts_with('/')) {
    const std::string_view step = split_at(pointer.substr(1), '/').first;
    at = child(*at, unescaped_step(step));
    pointer.remove_prefix(1 + step.size());
  }
  return pointer.empty() ? at : nullptr;
}

const tree* references::child(const tree& parent, std::string_view step) {
  if (parent.is(json::type::array)) {
    std::size_t index = SIZE_MAX;
    const char* const first = std::to_address(step.begin());
    const char* const end = first + step.size();
    const bool is_index = std::from_chars(first, end, index).ptr == end;
    return is_index && index < parent.items().size() ? &parent.items()[index] : nullptr;
  }
  names& members = members_[&parent];
  if (members.empty()) {
    for (const auto& [key, value] : parent.members()) members.emplace(key, &value);
  }
  const auto found = members.find(step);
  return found == members.end() ? nullptr : found->second;
}

}  // namespace runnel::validation
