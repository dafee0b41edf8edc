#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <runnel/base/expected.hpp>
#include <runnel/json/tree.hpp>

namespace runnel {

namespace validation {
struct program;
}

/// A JSON Schema 2020-12, or one in Gemini's OpenAPI subset, compiled once. Immutable: copies
/// are cheap and threads may share them.
class schema {
 public:
  static constexpr std::size_t default_max_bytes = std::size_t{4} << 20;

  /// Fails, naming the keyword and its place, on anything that runnel cannot enforce.
  [[nodiscard]] static expected<schema> compile(std::string_view text,
                                                std::size_t max_bytes = default_max_bytes);

  /// The schema as it was written.
  [[nodiscard]] const json::tree& source() const;

  /// The words that the root's `enum` or `const` allows; none if it is not limited to strings.
  [[nodiscard]] std::vector<std::string> words() const;

  /// The compiled tables. Not part of the API.
  [[nodiscard]] const validation::program& program() const { return *program_; }

 private:
  explicit schema(std::shared_ptr<const validation::program> program)
      : program_(std::move(program)) {}

  std::shared_ptr<const validation::program> program_;
};

}  // namespace runnel
