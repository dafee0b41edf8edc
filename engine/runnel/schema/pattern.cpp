#include <runnel/schema/pattern.hpp>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <new>
#include <vector>

namespace runnel::validation {
namespace {

template <auto release>
struct releaser {
  void operator()(auto* object) const { release(object); }
};

template <class T, auto release>
using owned = std::unique_ptr<T, releaser<release>>;

template <class T>
T* allocated(T* object) {
  if (object == nullptr) throw std::bad_alloc{};
  return object;
}

PCRE2_SPTR code_units(std::string_view text) {
  return reinterpret_cast<PCRE2_SPTR>(text.empty() ? "" : text.data());
}

constexpr auto npos = std::string_view::npos;

bool starts_with_any(std::string_view text, std::string_view characters) {
  return !text.empty() && characters.find(text.front()) != npos;
}

bool starts_with_escape(std::string_view text, std::string_view letters) {
  return text.starts_with('\\') && starts_with_any(text.substr(1), letters);
}

bool starts_with_class_escape(std::string_view text) { return starts_with_escape(text, "dDsSwW"); }

bool starts_with_quantifier(std::string_view text) { return starts_with_any(text, "*+?{"); }

/// A whole class or `\p{...}`, the opening of a plain group, an escape, or one byte.
std::string_view first_item(std::string_view source) {
  if (source.starts_with("(?:")) return source.substr(0, 3);
  const bool is_property = starts_with_escape(source, "pP") && source.substr(2).starts_with('{');
  const char closing = is_property ? '}' : ']';
  std::size_t last = source.starts_with('\\') ? 1 : 0;
  while ((is_property || source.starts_with('[')) && last < source.size() &&
         source[last] != closing) {
    last += source[last] == '\\' ? 2 : 1;
  }
  return source.substr(0, last + 1);
}

bool matches_one_character(std::string_view item) {
  if (item.starts_with('\\')) return starts_with_escape(item, "dDsSwWpPnrt.-/");
  return !starts_with_any(item, "()|^$*+?{}") && static_cast<unsigned char>(item.front()) < 0x80;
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
    if (starts_with_escape(item, "123456789cgkQ") || (item == ")" && open.empty()) ||
        (is_special && !starts_with_any(rest.substr(2), "=!<"))) {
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
    if (!repeat.starts_with('*')) out += item;
    if (repeat.starts_with('{')) out.append(repeat.substr(0, repeat.find(','))) += '}';
    at += item.size() + repeat.size();
  }
  return out;
}

/// Respells what ECMA-262 and PCRE2 both accept but read differently.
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

/// What a search may still spend. PCRE2's own limit starts afresh at each position and overlooks
/// the scan of a repeat, so it lets a search take quadratic time.
struct budget {
  static constexpr std::int64_t free_steps = 1'000'000;
  static constexpr std::int64_t steps_per_byte = 64;
  static constexpr std::int64_t bytes_scanned_per_step = 8;

  /// PCRE2 calls it before each item of the pattern.
  static int charge(pcre2_callout_block* at, void* data) {
    budget& self = *static_cast<budget*>(data);
    const auto position = static_cast<std::int64_t>(at->current_position);
    self.steps -= 1 + std::abs(position - self.position) / bytes_scanned_per_step;
    self.position = position;
    return self.steps < 0 ? PCRE2_ERROR_CALLOUT : 0;
  }

  std::int64_t steps;
  std::int64_t position = 0;
};

}  // namespace

expected<pattern> pattern::compile(std::string_view source) {
  constexpr std::uint32_t options = PCRE2_UTF | PCRE2_DOLLAR_ENDONLY | PCRE2_ALLOW_EMPTY_CLASS |
                                    PCRE2_MATCH_UNSET_BACKREF | PCRE2_NEVER_BACKSLASH_C |
                                    PCRE2_AUTO_CALLOUT;
  const owned<pcre2_compile_context, pcre2_compile_context_free> context{
      allocated(pcre2_compile_context_create(nullptr))};
  pcre2_set_compile_extra_options(context.get(), PCRE2_EXTRA_ALT_BSUX);
  const std::string respelled = in_pcre2_dialect(without_leading_repeats(source));
  int error = 0;
  PCRE2_SIZE offset = 0;
  pattern compiled;
  compiled.source_ = source;
  compiled.code_ = owned<pcre2_code, pcre2_code_free>{pcre2_compile(
      code_units(respelled), respelled.size(), options, &error, &offset, context.get())};
  if (!compiled.code_) {
    std::array<PCRE2_UCHAR, 256> message{};
    pcre2_get_error_message(error, message.data(), message.size());
    return fail(reinterpret_cast<const char*>(message.data()));
  }
  pcre2_jit_compile(compiled.code_.get(), PCRE2_JIT_COMPLETE);  // Where it cannot, it interprets.
  return compiled;
}

struct matcher::workspace {
  static constexpr std::uint32_t first_stack_bytes = 32 << 10;
  static constexpr std::uint32_t max_stack_bytes = 64 << 20;

  workspace() {
    pcre2_set_match_limit(context.get(), INT32_MAX);
    pcre2_set_heap_limit(context.get(), max_stack_bytes >> 10);
    pcre2_jit_stack_assign(context.get(), nullptr, stack.get());
  }

  owned<pcre2_match_data, pcre2_match_data_free> data{
      allocated(pcre2_match_data_create(1, nullptr))};
  owned<pcre2_match_context, pcre2_match_context_free> context{
      allocated(pcre2_match_context_create(nullptr))};
  owned<pcre2_jit_stack, pcre2_jit_stack_free> stack{
      pcre2_jit_stack_create(first_stack_bytes, max_stack_bytes, nullptr)};
};

matcher::matcher() = default;
matcher::~matcher() = default;

matcher::outcome matcher::search(const pattern& sought, std::string_view text) {
  if (!workspace_) workspace_ = std::make_unique<workspace>();
  budget left{budget::free_steps + budget::steps_per_byte * std::ssize(text)};
  pcre2_set_callout(workspace_->context.get(), budget::charge, &left);
  const int status =
      pcre2_match(sought.code_.get(), code_units(text), text.size(), 0, PCRE2_NO_UTF_CHECK,
                  workspace_->data.get(), workspace_->context.get());
  if (status >= 0) return outcome::found;
  return status == PCRE2_ERROR_NOMATCH ? outcome::not_found : outcome::too_costly;
}

}  // namespace runnel::validation
