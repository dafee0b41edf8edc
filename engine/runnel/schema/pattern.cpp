#include <runnel/schema/pattern.hpp>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <new>

#include <runnel/schema/pattern_dialect.hpp>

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

/// What a search may still spend. PCRE2's own limit starts afresh at each position and overlooks
/// the scan of a repeat, so it lets a search take quadratic time.
struct budget {
  static constexpr std::int64_t bytes_scanned_per_step = 8;
  // Enough for a short text to take quadratic time, which a backreference may need.
  static constexpr std::int64_t early_bytes = 1000;
  static constexpr std::int64_t extra_steps_per_early_byte = 1000;

  /// Each position may need every item of a list of words, and every round of a counted repeat.
  static std::int64_t steps_per_byte_of(std::string_view source) {
    const auto rounds = std::min<std::size_t>(longest_counted_repeat(source), 500);
    return static_cast<std::int64_t>(64 + source.size() + 2 * rounds);
  }

  budget(std::int64_t steps_per_byte, std::string_view text)
      : steps(steps_per_byte * (std::ssize(text) + 1) +
              extra_steps_per_early_byte *
                  std::min<std::int64_t>(std::ssize(text) + 1, early_bytes)) {}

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

using owned_code = owned<pcre2_code, pcre2_code_free>;

expected<owned_code> compile_respelled(std::string_view respelled) {
  constexpr std::uint32_t options = PCRE2_UTF | PCRE2_DOLLAR_ENDONLY | PCRE2_ALLOW_EMPTY_CLASS |
                                    PCRE2_MATCH_UNSET_BACKREF | PCRE2_NEVER_BACKSLASH_C |
                                    PCRE2_AUTO_CALLOUT;
  const owned<pcre2_compile_context, pcre2_compile_context_free> context{
      allocated(pcre2_compile_context_create(nullptr))};
  pcre2_set_compile_extra_options(context.get(), PCRE2_EXTRA_ALT_BSUX);
  int error = 0;
  PCRE2_SIZE offset = 0;
  owned_code code{pcre2_compile(code_units(respelled), respelled.size(), options, &error, &offset,
                                context.get())};
  if (code) return code;
  std::array<PCRE2_UCHAR, 256> message{};
  pcre2_get_error_message(error, message.data(), message.size());
  return fail(reinterpret_cast<const char*>(message.data()));
}

matcher::outcome outcome_of(int status) {
  if (status >= 0) return matcher::outcome::found;
  return status == PCRE2_ERROR_NOMATCH ? matcher::outcome::not_found : matcher::outcome::too_costly;
}

}  // namespace

expected<pattern> pattern::compile(std::string_view source) {
  auto code = compile_respelled(for_backtracking(source));
  if (!code) return tl::unexpected{code.error()};
  pattern compiled;
  compiled.source_ = source;
  compiled.steps_per_byte_ = budget::steps_per_byte_of(source);
  compiled.code_ = std::move(*code);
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

  outcome backtrack(const pattern& sought, std::string_view text) const {
    budget left{sought.steps_per_byte_, text};
    pcre2_set_callout(context.get(), budget::charge, &left);
    return outcome_of(pcre2_match(sought.code_.get(), code_units(text), text.size(), 0,
                                  PCRE2_NO_UTF_CHECK, data.get(), context.get()));
  }

  /// Slower for most texts, but it never goes back. Compiling costs less than the budget just
  /// spent.
  outcome search_in_one_pass(const pattern& sought, std::string_view text) const {
    const auto respelled = for_one_pass(sought.source());
    if (!respelled) return outcome::too_costly;
    const auto code = compile_respelled(*respelled);
    if (!code) return outcome::too_costly;

    // Room for 256 states. PCRE2 compares each with all others, at each character.
    std::array<int, 2 + 256 * 6> states{};
    budget left{sought.steps_per_byte_, text};
    pcre2_set_callout(context.get(), budget::charge, &left);
    return outcome_of(pcre2_dfa_match(code->get(), code_units(text), text.size(), 0,
                                      PCRE2_NO_UTF_CHECK | PCRE2_ANCHORED | PCRE2_DFA_SHORTEST,
                                      data.get(), context.get(), states.data(), states.size()));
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
  const outcome first = workspace_->backtrack(sought, text);
  return first != outcome::too_costly ? first : workspace_->search_in_one_pass(sought, text);
}

}  // namespace runnel::validation
