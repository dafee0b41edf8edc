#include <fmt/format.h>

#include <runnel/json/text.hpp>
#include <runnel/schema/breach.hpp>

namespace runnel::validation {
namespace {

using json::type;

std::string shortened(std::string_view text) {
  constexpr std::int64_t max_characters = 80;
  const std::string_view shown = first_characters(text, max_characters);
  return fmt::format("{}{}", shown, shown.size() < text.size() ? "..." : "");
}

std::string quoted(std::string_view text) { return json::quote(shortened(text)); }

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string with_article(type of) {
  if (of == type::null) return "null";
  return fmt::format("{} {}", of == type::array || of == type::object ? "an" : "a", to_string(of));
}

std::string expected_types(const node& owner) {
  std::vector<std::string> names;
  for (const type each :
       {type::object, type::array, type::string, type::number, type::boolean, type::null}) {
    if ((owner.types & bit(each)) == 0 && (each != type::null || !owner.nullable)) continue;
    const bool is_integer = each == type::number && owner.numbers && owner.numbers->integer;
    names.push_back(is_integer ? "an integer" : with_article(each));
  }
  return fmt::to_string(fmt::join(names, " or "));
}

std::string expected_choices(const choice_keywords& choices) {
  constexpr std::size_t max_shown = 12;
  const std::size_t total = choices.values.size();
  if (total == 0) return "no value, as the enum is empty";
  std::string list = total == 1 ? "" : "one of ";
  for (std::size_t i = 0; i < std::min(total, max_shown); ++i) {
    list += (i == 0 ? "" : ", ") + shortened(choices.values[i]->dump());
  }
  return total > max_shown ? fmt::format("{} and {} more", list, total - max_shown) : list;
}

std::string expectation(const breach& broken, const token& got) {
  const node& owner = *broken.owner;
  const std::string_view detail = broken.detail;
  if (broken.is_undecided) {
    return fmt::format("a string that the pattern {} can judge within its limit of steps",
                       quoted(detail));
  }
  if (broken.forbids_all) return got.what == token::kind::key ? "no such key" : "no value here";
  switch (broken.name) {
    case keyword::type: return expected_types(owner);
    case keyword::enumeration:
    case keyword::constant: return expected_choices(*owner.choices);
    case keyword::minimum: return "at least " + shortened(detail);
    case keyword::exclusive_minimum: return "more than " + shortened(detail);
    case keyword::maximum: return "at most " + shortened(detail);
    case keyword::exclusive_maximum: return "less than " + shortened(detail);
    case keyword::multiple_of: return "a multiple of " + shortened(detail);
    case keyword::min_length: return "at least " + counted(owner.strings->length.min, "character");
    case keyword::max_length: return "at most " + counted(owner.strings->length.max, "character");
    case keyword::pattern: return "a match for " + quoted(detail);
    case keyword::format:
      return fmt::format("a {} such as \"{}\"", owner.strings->format->name,
                         owner.strings->format->example);
    case keyword::min_items: return "at least " + counted(owner.arrays->size.min, "item");
    case keyword::max_items: return "at most " + counted(owner.arrays->size.max, "item");
    case keyword::unique_items: return "distinct items";
    case keyword::contains:
    case keyword::min_contains:
      return "at least " + counted(owner.arrays->matches.min, "item") + " matching `contains`";
    case keyword::max_contains:
      return "at most " + counted(owner.arrays->matches.max, "item") + " matching `contains`";
    case keyword::min_properties: return "at least " + counted(owner.objects->size.min, "key");
    case keyword::max_properties: return "at most " + counted(owner.objects->size.max, "key");
    case keyword::required:
    case keyword::dependent_required: return "the key " + quoted(detail);
    case keyword::dependent_schemas:
      return fmt::format("an object that matches the schema for its key {}", quoted(detail));
    case keyword::one_of: return "a match for exactly one alternative";
    case keyword::negation: return "a value that does not match `not`";
    case keyword::condition: return "a value that matches `then` or `else`";
    case keyword::then: return "a value that matches `then`, since it matches `if`";
    case keyword::otherwise: return "a value that matches `else`, since it does not match `if`";
    default: return fmt::format("a value that matches `{}`", to_string(broken.name));
  }
}

std::string description(const token& got) {
  switch (got.what) {
    case token::kind::scalar:
      return got.type == type::string ? quoted(got.text) : shortened(got.text);
    case token::kind::key: return "the key " + quoted(got.text);
    case token::kind::overlong: return "a string of more than " + counted(got.count, "character");
    case token::kind::opening: return with_article(got.type);
    case token::kind::closing: break;
  }
  return fmt::format("{} with {}", with_article(got.type),
                     counted(got.count, got.type == type::array ? "item" : "key"));
}

/// What came. For some keywords the last token is only the last straw.
std::string observation(const breach& broken, const token& got) {
  switch (broken.name) {
    case keyword::max_items:
    case keyword::max_properties:
    case keyword::max_contains: return "more";
    case keyword::contains:
    case keyword::min_contains: return "fewer";
    case keyword::unique_items: return description(got) + " again";
    case keyword::required:
    case keyword::dependent_required: return "an object without it";
    case keyword::one_of: return "a value that matches several";
    case keyword::negation: return "one that does";
    case keyword::dependent_schemas:
    case keyword::condition:
    case keyword::then:
    case keyword::otherwise: return "one that does not";
    default: return description(got);
  }
}

}  // namespace

violation explain(keyword name, std::span<const breach> alternatives, const token& got) {
  std::vector<std::string> wanted;
  for (const breach& each : alternatives) {
    std::string words = expectation(each, got);
    if (std::ranges::find(wanted, words) == wanted.end()) wanted.push_back(std::move(words));
  }
  const bool is_plain = wanted.size() == 1 && !alternatives.front().forbids_all;
  return {std::string{to_string(name)},
          fmt::format("expected {}, got {}", fmt::join(wanted, " or "),
                      is_plain ? observation(alternatives.front(), got) : description(got))};
}

}  // namespace runnel::validation
