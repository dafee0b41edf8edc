#include <runnel/gemini/history.hpp>

#include <fmt/core.h>

#include <runnel/json/characters.hpp>
#include <runnel/json/document.hpp>
#include <runnel/json/text.hpp>
#include <runnel/json/tree.hpp>

namespace runnel {
namespace {

using json::verdict;

/// Finds the entries of a history, and which API each belongs to.
struct entry_finder : json::default_handler {
  struct entry {
    std::size_t begin;
    std::size_t end;
    std::optional<runnel::api> api;
  };

  verdict on_begin(const json::location& at, json::type kind) {
    if (at.path.empty()) return kind == json::type::array ? verdict::proceed : verdict::refuse;
    if (at.path.size() == 1) api.reset();
    return verdict::proceed;
  }

  verdict on_key(const json::location& at, std::string_view key) {
    // No content has a type, while a step keeps whatever members it came with.
    if (at.path.size() == 2 && key == "type") api = api::interactions;
    if (at.path.size() == 2 && key == "parts" && !api) api = api::generate;
    return verdict::proceed;
  }

  verdict on_end(const json::location& at, json::type /*kind*/) {
    if (at.path.size() == 1) entries.push_back({at.begin, at.end, api});
    return verdict::proceed;
  }

  static verdict on_scalar(const json::location& at) {
    return at.path.size() < 2 ? verdict::refuse : verdict::proceed;
  }
  static verdict on_string_begin(const json::location& at) { return on_scalar(at); }
  static verdict on_number(const json::location& at, const json::number&) { return on_scalar(at); }
  static verdict on_boolean(const json::location& at, bool) { return on_scalar(at); }
  static verdict on_null(const json::location& at) { return on_scalar(at); }

  std::vector<entry> entries;
  std::optional<runnel::api> api;
};

}  // namespace

expected<history> history::parse(std::string_view text) {
  history parsed;
  text = json::without_byte_order_mark(text);
  if (json::trimmed(text).empty()) return parsed;
  return parsed.append(text).map([&] { return std::move(parsed); });
}

expected<void> history::append(std::string_view entries) {
  // Deep enough for the deepest arguments, inside their call, part and entry.
  json::assembler reader{{.depth = 2 * limits{}.depth}, json::no_guards};
  entry_finder finder;
  if (!json::is_utf8(entries) || !json::assemble(reader, entries, finder)) {
    const auto explained = json::tree::parse(entries);
    return fail(explained ? "a history is a JSON array of objects: contents, or Interactions' steps"
                          : explained.error().message);
  }

  std::optional<runnel::api> shared = api_;
  for (const entry_finder::entry& entry : finder.entries) {
    const auto index = &entry - finder.entries.data();
    if (!entry.api) {
      return fail(fmt::format("the history's entry /{} has neither \"parts\" nor \"type\"", index));
    }
    if (shared && shared != entry.api) {
      return fail(
          fmt::format("the history's entry /{} belongs to the other API: one history cannot "
                      "hold both generateContent's contents and Interactions' steps",
                      index));
    }
    shared = entry.api;
  }

  api_ = shared;
  for (const entry_finder::entry& entry : finder.entries) {
    std::string compact;
    json::append_minified(compact, entries.substr(entry.begin, entry.end - entry.begin));
    entries_.push_back(std::make_shared<const std::string>(std::move(compact)));
  }
  return {};
}

std::string history::to_json() const {
  std::string text = "[";
  for (const auto& entry : entries_) text.append(text.size() == 1 ? "\n" : ",\n").append(*entry);
  return text += "\n]\n";
}

}  // namespace runnel
