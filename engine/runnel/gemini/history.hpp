#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <runnel/base/expected.hpp>
#include <runnel/gemini/api.hpp>

namespace runnel {

/// The earlier turns of a conversation, as Gemini's own JSON: an array of contents, or of steps
/// for Interactions. Entries are kept as they came, so no signature or unknown part is lost.
/// Copies share their entries. `runnel::remember` adds to it.
class history {
 public:
  /// Reads what `to_json` or one of Google's SDKs wrote. Blank text is an empty history.
  [[nodiscard]] static expected<history> parse(std::string_view text);

  /// One entry a line.
  [[nodiscard]] std::string to_json() const;

  /// The API whose entries it holds; nothing while it is empty.
  [[nodiscard]] std::optional<runnel::api> api() const { return api_; }

  [[nodiscard]] bool empty() const { return entries_.empty(); }
  [[nodiscard]] std::size_t size() const { return entries_.size(); }

  /// One content or step, as JSON text. Valid while any copy of the history holds it.
  [[nodiscard]] std::string_view operator[](std::size_t index) const { return *entries_[index]; }

  /// Adds the entries of a JSON array, all or none. They must be of the API of the earlier ones.
  [[nodiscard]] expected<void> append(std::string_view entries);

 private:
  std::vector<std::shared_ptr<const std::string>> entries_;
  std::optional<runnel::api> api_;
};

}  // namespace runnel
