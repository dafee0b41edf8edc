#include <runnel/schema/breach.hpp>

namespace runnel::validation {
namespace {

bool meets(const json::decimal& value, const number_keywords::limit& limit) {
  switch (limit.name) {
    case keyword::minimum: return value >= limit.value;
    case keyword::exclusive_minimum: return value > limit.value;
    case keyword::maximum: return value <= limit.value;
    case keyword::exclusive_maximum: return value < limit.value;
    default: return is_multiple(value, limit.value);
  }
}

}  // namespace

breach wrong_type(const node& owner, json::type type) {
  if (owner.types == 0) return forbidden(owner);
  return {&owner, (owner.types & bit(type)) == 0 ? keyword::type : owner.choices->name};
}

breach overlong(const node& owner) {
  const bool by_length = owner.strings && owner.strings->length.max == owner.max_characters();
  return {&owner, by_length ? keyword::max_length : owner.choices->name};
}

breach missing(const node& owner, std::uint32_t member) {
  const bool is_dependency = owner.parent == keyword::dependent_required;
  return {&owner, is_dependency ? owner.parent : keyword::required, owner.objects->keys[member]};
}

std::optional<breach> scalar_judge::judge(const node& owner, const token& scalar) {
  const bool is_string = scalar.type == json::type::string;
  if (owner.choices && !(is_string ? owner.choices->words.contains(scalar.text)
                                   : owner.choices->others.contains(speller_.spell(scalar)))) {
    return breach{&owner, owner.choices->name};
  }
  if (is_string && owner.strings) return judge_string(owner, scalar.text);
  if (scalar.number != nullptr && owner.numbers) return judge_number(owner, *scalar.number);
  return std::nullopt;
}

std::optional<breach> scalar_judge::judge_number(const node& owner, const json::number& value) {
  if (owner.fast.numbers.contains(value)) return std::nullopt;
  decimal_.assign(value.digits());
  if (owner.numbers->integer && !decimal_.is_whole()) return breach{&owner, keyword::type};
  for (const auto& limit : owner.numbers->limits) {
    if (!meets(decimal_, limit)) {
      return breach{&owner, limit.name, limit.written->as_number().digits()};
    }
  }
  return std::nullopt;
}

std::optional<breach> scalar_judge::judge_string(const node& owner, std::string_view text) {
  const auto& [length, pattern, format] = *owner.strings;
  // A character has at most four bytes, so a long text needs no counting.
  if (std::ssize(text) / 4 < length.min && count_characters(text) < length.min) {
    return breach{&owner, keyword::min_length};
  }
  if (format != nullptr && !format->accepts(text)) return breach{&owner, keyword::format};
  if (pattern == nullptr) return std::nullopt;
  const matcher::outcome outcome = matcher_.search(*pattern, text);
  if (outcome == matcher::outcome::found) return std::nullopt;
  return breach{&owner, keyword::pattern, pattern->source(),
                outcome == matcher::outcome::too_costly};
}

}  // namespace runnel::validation
