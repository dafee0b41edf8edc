#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace runnel::gemini {

/// The model's turn as a history needs it: a JSON array of parts, or of Interactions' steps.
/// The answer is kept once, in the reply's text, and spliced in when the turn is rendered.
/// Not part of the API: see `result::turn`.
class turn {
 public:
  /// Adds JSON text as it is.
  void append(std::string_view json) { skeleton_ += json; }

  void append_string(std::string_view text);

  /// Starts another element of the array.
  void begin_element() {
    if (!skeleton_.empty()) skeleton_ += ',';
  }

  /// Adds the bytes `[begin, end)` of the reply's text as a JSON string.
  void append_answer(std::size_t begin, std::size_t end) {
    splices_.push_back({skeleton_.size(), begin, end});
  }

  [[nodiscard]] bool empty() const { return skeleton_.empty(); }
  [[nodiscard]] std::string render(std::string_view text) const;

  void clear() {
    skeleton_.clear();
    splices_.clear();
  }

 private:
  struct splice {
    std::size_t at;
    std::size_t begin;
    std::size_t end;
  };

  std::string skeleton_;
  std::vector<splice> splices_;
};

}  // namespace runnel::gemini
