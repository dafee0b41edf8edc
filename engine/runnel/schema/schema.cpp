#include <runnel/schema/schema.hpp>

#include <fmt/core.h>

#include <runnel/schema/program.hpp>

namespace runnel {

expected<schema> schema::compile(std::string_view text, std::size_t max_bytes) {
  if (text.size() > max_bytes) {
    return fail(fmt::format("the schema has {} bytes, which passes the limit of {}", text.size(),
                            max_bytes));
  }
  auto source = json::tree::parse(text);
  if (!source) return fail("the schema is not JSON: " + source.error().message);
  auto compiled = std::make_shared<validation::program>();
  compiled->source = std::move(*source);
  return validation::compile(*compiled)
      .and_then([&] { return validation::plan(*compiled); })
      .map([&] { return schema{std::move(compiled)}; });
}

const json::tree& schema::source() const { return program_->source; }

std::vector<std::string> schema::words() const {
  using validation::keyword;
  // Follows references and unions, as zod writes a union of literals. Each node is met once.
  validation::word_table found;
  std::vector<bool> met(program_->nodes.size());
  std::vector<const validation::node*> pending{&program_->root()};
  while (!pending.empty()) {
    const validation::node& next = *pending.back();
    pending.pop_back();
    if (met[next.number] || (next.possible & validation::bit(json::type::string)) == 0) continue;
    met[next.number] = true;
    const validation::node* const decider = next.decider(json::type::string);
    if (decider == nullptr) return {};
    if (decider->choices) {
      const validation::word_table& listed = decider->choices->words;
      for (std::uint32_t number = 0; number < listed.size(); ++number) found.add(listed[number]);
      continue;
    }
    const std::size_t before = pending.size();
    for (const auto& each : decider->operands) {
      if (each.role == keyword::any_of || each.role == keyword::one_of) {
        pending.push_back(each.schema);
      }
    }
    for (const auto& each : decider->operands) {
      const bool is_conjunct = each.role == keyword::ref || each.role == keyword::all_of;
      if (is_conjunct && pending.size() == before) pending.push_back(each.schema);
    }
    if (pending.size() == before) return {};
    std::reverse(pending.begin() + static_cast<std::ptrdiff_t>(before), pending.end());
  }
  std::vector<std::string> words;
  words.reserve(found.size());
  for (std::uint32_t number = 0; number < found.size(); ++number) words.emplace_back(found[number]);
  return words;
}

}  // namespace runnel
