#include <runnel/schema/pattern.hpp>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <array>
#include <cstdlib>
#include <new>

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
  const std::string respelled = in_pcre2_dialect(source);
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
