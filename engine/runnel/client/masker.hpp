#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <runnel/reply/result.hpp>

namespace runnel::detail {

/// Credentials, and the spellings that JSON may give them. Each is masked by as many asterisks,
/// so that offsets stay true.
class secrets {
 public:
  /// Fewer than eight characters is a placeholder, whose masking would spoil ordinary text.
  void add(std::string_view secret);

  void mask(std::string& text) const;
  void mask(result& ended) const;

 private:
  friend class masker;
  std::vector<std::string> spellings_;
};

/// Masks secrets in a stream of bytes, wherever it is cut. It holds back only an end that could
/// be the start of one, which the blank line after an event never is.
class masker {
 public:
  /// Valid until the next call. It is `bytes` itself, with no copy, unless a secret shows.
  [[nodiscard]] std::string_view pass(std::string_view bytes, const secrets& hidden);

  /// At the stream's end: what was held back.
  [[nodiscard]] std::string take_rest();

 private:
  std::string buffer_;
  std::size_t held_ = 0;  ///< At the end of `buffer_`.
};

}  // namespace runnel::detail
