#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include <runnel/base/expected.hpp>

struct pcre2_real_code_8;

namespace runnel::validation {

/// An ECMA-262 regular expression, compiled by PCRE2. Threads may share it.
class pattern {
 public:
  [[nodiscard]] static expected<pattern> compile(std::string_view source);

  [[nodiscard]] const std::string& source() const { return source_; }

 private:
  friend class matcher;

  std::string source_;
  std::int64_t steps_per_byte_ = 0;
  std::shared_ptr<pcre2_real_code_8> code_;
};

/// One thread's working memory for searches, made when first needed.
class matcher {
 public:
  enum class outcome : std::uint8_t { found, not_found, too_costly };

  matcher();
  ~matcher();

  /// Backtracks, and if that takes too long follows all ways through the pattern at once. Gives up
  /// after a number of steps that is linear in `text`, which must be UTF-8.
  [[nodiscard]] outcome search(const pattern& sought, std::string_view text);

 private:
  struct workspace;

  std::unique_ptr<workspace> workspace_;
};

}  // namespace runnel::validation
