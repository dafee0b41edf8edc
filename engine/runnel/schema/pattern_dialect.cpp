#include <runnel/schema/pattern_dialect.hpp>

#include <algorithm>
#include <array>
#include <charconv>
#include <vector>

#include <runnel/schema/token.hpp>

namespace runnel::validation {
namespace {

constexpr auto npos = std::string_view::npos;

bool starts_with_any(std::string_view text, std::string_view characters) {
  return !text.empty() && characters.find(text.front()) != npos;
}

bool starts_with_escape(std::string_view text, std::string_view letters) {
  return text.starts_with('\\') && starts_with_any(text.substr(1), letters);
}

bool starts_with_class_escape(std::string_view text) { return starts_with_escape(text, "dDsSwW"); }

bool starts_with_quantifier(std::string_view text) { return starts_with_any(text, "*+?{"); }

/// Of `\x41`, `\u0041` or `\pL`. Any other escape, or one that lacks its digits, has two bytes.
std::size_t escape_size(std::string_view source) {
  if (starts_with_escape(source, "pP")) return 3;
  if (!starts_with_escape(source, "ux")) return 2;
  const std::size_t size = source[1] == 'u' ? 6 : 4;
  const std::size_t end = source.substr(0, size).find_first_not_of("0123456789abcdefABCDEF", 2);
  return end == npos && source.size() >= size ? size : 2;
}

/// A whole class, the opening of a plain group, an escape, or one character.
std::string_view first_item(std::string_view source) {
  if (source.starts_with("(?:")) return source.substr(0, 3);
  const bool has_braces = starts_with_escape(source, "pPu") && source.substr(2).starts_with('{');
  if (!has_braces && !source.starts_with('[')) {
    return source.starts_with('\\')
               ? source.substr(0, escape_size(source))
               : source.substr(0, 1 + first_characters(source.substr(1), 0).size());
  }
  const char closing = has_braces ? '}' : ']';
  std::size_t last = 1;
  while (last < source.size() && source[last] != closing) last += source[last] == '\\' ? 2 : 1;
  return source.substr(0, last + 1);
}

bool matches_one_character(std::string_view item) {
  if (!item.starts_with('\\')) return !starts_with_any(item, "()|^$*+?{}");
  return starts_with_escape(item, R"(dDsSwWpPfnrtuvx^$\.*+?()[]{}|/-)");
}

/// For each offset, whether a group opens there that is matched just once, and for itself. Empty if
/// the pattern may refer back to a group, or has syntax of PCRE2's own.
std::vector<bool> find_plain_groups(std::string_view source) {
  std::vector<bool> is_plain(source.size());
  std::vector<std::size_t> open;
  for (std::size_t at = 0; at < source.size();) {
    const std::string_view rest = source.substr(at);
    const std::string_view item = first_item(rest);
    const bool is_special = item == "(" && starts_with_quantifier(rest.substr(1));
    if ((item.size() == 2 && starts_with_escape(item, "0123456789cgkQux")) ||
        (item == ")" && open.empty()) || (is_special && !starts_with_any(rest.substr(2), "=!<"))) {
      return {};
    }
    if (item.starts_with('(')) {
      is_plain[open.emplace_back(at)] = !is_special;
    } else if (item == ")") {
      if (starts_with_quantifier(rest.substr(1))) is_plain[open.back()] = false;
      open.pop_back();
    }
    at += item.size();
  }
  return is_plain;
}

/// `*`, `+` or `{n,}`, with the `?` that makes it lazy; empty if `source` starts otherwise.
std::string_view open_ended_quantifier(std::string_view source) {
  std::size_t size = starts_with_any(source, "*+") ? 1 : 0;
  if (source.starts_with('{')) {
    const std::size_t comma = std::min(source.find_first_not_of("0123456789", 1), source.size());
    if (comma > 1 && source.substr(comma).starts_with(",}")) size = comma + 2;
  }
  if (size != 0 && source.substr(size).starts_with('?')) ++size;
  return starts_with_quantifier(source.substr(size)) ? "" : source.substr(0, size);
}

/// The quantifier for exactly the least that `+` or `{n,}` takes.
std::string least_count(std::string_view repeat) {
  return repeat.starts_with('{') ? std::string{repeat.substr(0, repeat.find(','))} + '}' : "";
}

/// A search tries every start, so a repeat that leads a pattern need only match its least: `\S+@`
/// is found wherever `\S@` is. As written, it would scan a word again from each of its letters.
std::string without_leading_repeats(std::string_view source) {
  const std::vector<bool> is_plain_group = find_plain_groups(source);
  if (is_plain_group.empty()) return std::string{source};

  std::string out;
  std::vector<bool> group_leads{true};
  bool leads = true;
  for (std::size_t at = 0; at < source.size();) {
    const std::string_view item = first_item(source.substr(at));
    const std::string_view repeat = leads && matches_one_character(item)
                                        ? open_ended_quantifier(source.substr(at + item.size()))
                                        : "";
    if (item.starts_with('(')) {
      leads = leads && is_plain_group[at];
      group_leads.push_back(leads);
    } else {
      if (item == ")") group_leads.pop_back();
      leads = item == "|" ? group_leads.back() : repeat.starts_with('*');
    }
    if (!repeat.starts_with('*')) out.append(item) += least_count(repeat);
    at += item.size() + repeat.size();
  }
  return out;
}

/// PCRE2 knows a general category only by its short name, and without `gc=`.
std::string_view property_name(std::string_view name) {
  struct alias {
    std::string_view written;
    std::string_view known;
  };
  static constexpr auto aliases = std::to_array<alias>({
      {"Letter", "L"},
      {"Cased_Letter", "L&"},
      {"LC", "L&"},
      {"Uppercase_Letter", "Lu"},
      {"Lowercase_Letter", "Ll"},
      {"Titlecase_Letter", "Lt"},
      {"Modifier_Letter", "Lm"},
      {"Other_Letter", "Lo"},
      {"Mark", "M"},
      {"Combining_Mark", "M"},
      {"Nonspacing_Mark", "Mn"},
      {"Spacing_Mark", "Mc"},
      {"Enclosing_Mark", "Me"},
      {"Number", "N"},
      {"Decimal_Number", "Nd"},
      {"digit", "Nd"},
      {"Letter_Number", "Nl"},
      {"Other_Number", "No"},
      {"Punctuation", "P"},
      {"punct", "P"},
      {"Connector_Punctuation", "Pc"},
      {"Dash_Punctuation", "Pd"},
      {"Open_Punctuation", "Ps"},
      {"Close_Punctuation", "Pe"},
      {"Initial_Punctuation", "Pi"},
      {"Final_Punctuation", "Pf"},
      {"Other_Punctuation", "Po"},
      {"Symbol", "S"},
      {"Math_Symbol", "Sm"},
      {"Currency_Symbol", "Sc"},
      {"Modifier_Symbol", "Sk"},
      {"Other_Symbol", "So"},
      {"Separator", "Z"},
      {"Space_Separator", "Zs"},
      {"Line_Separator", "Zl"},
      {"Paragraph_Separator", "Zp"},
      {"Other", "C"},
      {"Control", "Cc"},
      {"cntrl", "Cc"},
      {"Format", "Cf"},
      {"Surrogate", "Cs"},
      {"Private_Use", "Co"},
      {"Unassigned", "Cn"},
      {"Assigned", "^Cn"},
  });
  if (name.starts_with("gc=") || name.starts_with("General_Category=")) {
    name.remove_prefix(name.find('=') + 1);
  }
  const auto* const found = std::ranges::find(aliases, name, &alias::written);
  return found == aliases.end() ? name : found->known;
}

/// Respells what PCRE2 would refuse, or read otherwise than ECMA-262 does.
std::string in_pcre2_dialect(std::string_view source) {
  const std::string spaces = R"(\t-\r\u2028\u2029\ufeff\p{Zs})";
  constexpr std::string_view all_but_spaces =
      R"(\x00-\x08\x0e-\x1f!-\x9f\xa1-\u167f\u1681-\u1fff\u200b-\u2027\u202a-\u202e\u2030-\u205e)"
      R"(\u2060-\u2fff\u3001-\ufefe\uff00-\u{10ffff})";
  std::string out;
  bool in_class = false;
  while (!source.empty()) {
    const std::string_view atom = source.substr(0, source.front() == '\\' ? 2 : 1);
    source.remove_prefix(atom.size());
    if (atom == "\\s") {
      out += in_class ? spaces : "[" + spaces + "]";
    } else if (atom == "\\S") {
      out += in_class ? std::string{all_but_spaces} : "[^" + spaces + "]";
    } else if (atom == "-" && in_class && starts_with_class_escape(source)) {
      out += "\\-";
    } else if (atom == "." && !in_class) {
      out += R"([^\n\r\u2028\u2029])";
    } else if (atom == "\\v") {
      out += "\\x0b";
    } else if (starts_with_escape(atom, "pP") && source.starts_with('{')) {
      const std::string_view name = source.substr(1, source.find('}') - 1);
      out.append(atom).append("{") += property_name(name);
      source.remove_prefix(1 + name.size());
    } else if (atom == "[" && in_class) {
      out += "\\[";
    } else {
      out += atom;
      if (atom == "[" || atom == "]") in_class = atom == "[";
    }
    // A hyphen beside a class escape is literal, as in `[\w-.]`. PCRE2 would refuse it.
    if (in_class && starts_with_class_escape(atom) && source.starts_with('-')) {
      out += "\\-";
      source.remove_prefix(1);
    }
  }
  return out;
}

}  // namespace

std::string for_backtracking(std::string_view source) {
  return in_pcre2_dialect(without_leading_repeats(source));
}

// PCRE2 counts the rounds of `a+`, and follows each count apart. It does not count those of `aa*`.
std::optional<std::string> for_one_pass(std::string_view source) {
  if (find_plain_groups(source).empty()) return std::nullopt;
  std::string out = "[^]*(?:";
  while (!source.empty()) {
    const std::string_view item = first_item(source);
    source.remove_prefix(item.size());
    const bool is_possessive = starts_with_any(item, "*+?}") && source.starts_with('+');
    if (is_possessive) return std::nullopt;
    out += item;
    const std::string_view repeat =
        matches_one_character(item) ? open_ended_quantifier(source) : "";
    if (repeat.empty() || repeat.starts_with('*')) continue;
    out.append(least_count(repeat)).append(item) += '*';
    source.remove_prefix(repeat.size());
  }
  return in_pcre2_dialect(out + ')');
}

std::size_t longest_counted_repeat(std::string_view source) {
  std::size_t longest = 0;
  const char* const end = source.data() + source.size();
  for (auto comma = source.find(','); comma != npos; comma = source.find(',', comma + 1)) {
    std::size_t count = 0;
    const char* const after = std::from_chars(source.data() + comma + 1, end, count).ptr;
    if (after != end && *after == '}') longest = std::max(longest, count);
  }
  return longest;
}

}  // namespace runnel::validation
