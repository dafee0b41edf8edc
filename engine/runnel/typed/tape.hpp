#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include <runnel/base/expected.hpp>
#include <runnel/json/number.hpp>
#include <runnel/json/path.hpp>
#include <runnel/schema/schema.hpp>

namespace runnel::detail {

/// The tokens of a document that has passed its schema, in one flat array. The codecs read them in
/// order, and need not check what the schema has: types, keys, sizes and ranges.
class tape {
 public:
  enum class kind : std::uint8_t { null, boolean, number, string, key, array, object, end };

  struct token {
    kind what;
    std::int8_t scale;   ///< Of a compact number; negative for another.
    std::uint32_t size;  ///< Bytes of text, or a container's values.
    const char* bytes;
    std::int64_t value;  ///< A boolean, or a compact number's significand.

    [[nodiscard]] std::string_view text() const { return {bytes, size}; }
    [[nodiscard]] json::number number() const {
      return scale < 0 ? json::number{text()} : json::number{text(), value, scale};
    }
  };

  explicit tape(const schema& of);
  tape(tape&&) noexcept;
  tape& operator=(tape&&) noexcept;
  ~tape();

  /// Replaces the tokens, keeping the memory. Failures give their place from `origin`, which must
  /// last until `status` has been called.
  [[nodiscard]] expected<void> record(std::string_view document, json::path origin);

  [[nodiscard]] const token& peek() const { return *next_; }
  const token& take() { return *next_++; }

  [[nodiscard]] bool take_end() { return take_if(peek().what == kind::end); }
  [[nodiscard]] bool take_key(std::string_view name) {
    return take_if(peek().what == kind::key && peek().text() == name);
  }

  /// The first of `alternatives` that the next value satisfies; one of them must. It looks ahead
  /// only until one is left. `alternatives` must have static storage.
  [[nodiscard]] std::size_t choose(std::span<const schema* const> alternatives);

  /// Makes `status` fail at the value just taken, unless it already fails.
  void reject_last(std::string_view why);
  [[nodiscard]] expected<void> status() const;

 private:
  class recorder;

  bool take_if(bool matches) {
    if (matches) ++next_;
    return matches;
  }

  const token* next_ = nullptr;
  std::unique_ptr<recorder> recorder_;
};

}  // namespace runnel::detail
