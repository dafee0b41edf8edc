#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <runnel/base/expected.hpp>

namespace runnel::json {

/// One step into a document: an object's key or an array's index. A view of its key.
class path_step {
 public:
  constexpr path_step() = default;
  constexpr explicit path_step(std::size_t index) : extent_(index) {}
  constexpr explicit path_step(std::string_view key)
      : key_(key.data() != nullptr ? key.data() : ""), extent_(key.size()) {}

  [[nodiscard]] constexpr bool is_index() const { return key_ == nullptr; }
  [[nodiscard]] constexpr std::size_t index() const { return extent_; }
  [[nodiscard]] constexpr std::string_view key() const {
    return is_index() ? std::string_view{} : std::string_view{key_, extent_};
  }

 private:
  const char* key_ = nullptr;
  std::size_t extent_ = 0;
};

/// Where a value sits in its document, outermost step first; empty for the root.
/// A view: it lives as long as the event that it came with.
class path : public std::span<const path_step> {
 public:
  using span::span;

  /// As a JSON Pointer (RFC 6901), such as `/items/0/sku`.
  [[nodiscard]] std::string to_string() const;
  void append_to(std::string& pointer) const;

  /// Compares with a JSON Pointer, without rendering anything.
  [[nodiscard]] bool operator==(std::string_view pointer) const;
};

/// A JSON Pointer in which a step `*` stands for any index or key. A key that is itself `*` is
/// written `~2`.
class path_pattern {
 public:
  [[nodiscard]] static expected<path_pattern> parse(std::string_view pointer);

  [[nodiscard]] bool matches(path candidate) const {
    return candidate.size() == steps_.size() && matches_steps(candidate);
  }

 private:
  struct step {
    std::string key;
    std::size_t index;  ///< `key` as an index, or SIZE_MAX if it is none.
    bool is_wildcard;
  };

  [[nodiscard]] bool matches_steps(path candidate) const;

  std::vector<step> steps_;
};

}  // namespace runnel::json
