#include <runnel/schema/pattern.hpp>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <algorithm>
#include <array>
#include <new>

namespace runnel::validation {
namespace {

template <auto release>
struct releaser {
  void operator()(auto* object) const { release(object); }
};

template <class T, auto release>
using owned = std::unique_ptr<T, releaser<release>>;

using owned_code = owned<pcre2_code, pcre2_code_free>;

template <class T>
T* allocated(T* object) {
  if (object == nullptr) throw std::bad_alloc{};
  return object;
}

PCRE2_SPTR code_units(std::string_view text) {
  return reinterpret_cast<PCRE2_SPTR>(text.empty() ? "" : text.data());
}

/// Respells what ECMA-262 and PCRE2 both accept but read differently.
std::string in_pcre2_dialect(std::string_view source) {
  const std::string spaces = R"(\t-\r\u2028\u2029\ufeff\p{Zs})";
  std::string out;
  bool in_class = false;
  while (!source.empty()) {
    const std::string_view atom = source.substr(0, source.front() == '\\' ? 2 : 1);
    source.remove_prefix(atom.size());
    if (atom == "\\s") {
      out += in_class ? spaces : "[" + spaces + "]";
    } else if (atom == "\\S" && !in_class) {
      out += "[^" + spaces + "]";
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
    const bool is_class_escape =
        atom.size() == 2 && std::string_view{"dDsSwW"}.find(atom[1]) != std::string_view::npos;
    if (in_class && is_class_escape && source.starts_with('-')) {
      out += "\\-";
      source.remove_prefix(1);
    }
  }
  return out;
}

expected<owned_code> compile_code(std::string_view source, std::uint32_t more_options) {
  // A possessive repeat would scan without being charged to the match limit.
  constexpr std::uint32_t options = PCRE2_UTF | PCRE2_DOLLAR_ENDONLY | PCRE2_ALLOW_EMPTY_CLASS |
                                    PCRE2_MATCH_UNSET_BACKREF | PCRE2_NEVER_BACKSLASH_C |
                                    PCRE2_NO_AUTO_POSSESS;
  const owned<pcre2_compile_context, pcre2_compile_context_free> context{
      allocated(pcre2_compile_context_create(nullptr))};
  pcre2_set_compile_extra_options(context.get(), PCRE2_EXTRA_ALT_BSUX);
  int error = 0;
  PCRE2_SIZE offset = 0;
  owned_code code{pcre2_compile(code_units(source), source.size(), options | more_options, &error,
                                &offset, context.get())};
  if (code) return code;
  std::array<PCRE2_UCHAR, 256> message{};
  pcre2_get_error_message(error, message.data(), message.size());
  return fail(reinterpret_cast<const char*>(message.data()));
}

bool is_anchored(const pcre2_code& code) {
  std::uint32_t options = 0;
  pcre2_pattern_info(&code, PCRE2_INFO_ALLOPTIONS, &options);
  return (options & PCRE2_ANCHORED) != 0;
}

}  // namespace

expected<pattern> pattern::compile(std::string_view source) {
  const std::string respelled = in_pcre2_dialect(source);
  auto code = compile_code(respelled, 0);
  // PCRE2 counts steps afresh at each start position. One anchored match has one budget.
  if (code && !is_anchored(**code)) {
    code = compile_code("(?s:.*?)(?:" + respelled + ")", PCRE2_ANCHORED);
  }
  if (!code) return tl::unexpected{code.error()};
  pcre2_jit_compile(code->get(), PCRE2_JIT_COMPLETE);  // Where it cannot, PCRE2 interprets.

  pattern compiled;
  compiled.source_ = source;
  compiled.code_ = std::move(*code);
  return compiled;
}

struct matcher::workspace {
  static constexpr std::uint32_t first_stack_bytes = 32 << 10;
  static constexpr std::uint32_t max_stack_bytes = 64 << 20;

  workspace() {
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
  constexpr std::size_t free_steps = 1'000'000;
  constexpr std::size_t steps_per_byte = 64;
  if (!workspace_) workspace_ = std::make_unique<workspace>();
  const auto steps = std::min<std::size_t>(free_steps + steps_per_byte * text.size(), INT32_MAX);
  pcre2_set_match_limit(workspace_->context.get(), static_cast<std::uint32_t>(steps));
  const int status =
      pcre2_match(sought.code_.get(), code_units(text), text.size(), 0, PCRE2_NO_UTF_CHECK,
                  workspace_->data.get(), workspace_->context.get());
  if (status >= 0) return outcome::found;
  return status == PCRE2_ERROR_NOMATCH ? outcome::not_found : outcome::too_costly;
}

}  // namespace runnel::validation
