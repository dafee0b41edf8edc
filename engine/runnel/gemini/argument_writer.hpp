#pragma once

#include <string>
#include <vector>

#include <runnel/json/text_buffer.hpp>
#include <runnel/json/tree.hpp>

namespace runnel::gemini {

/// Turns Vertex's `partialArgs`, which are values at paths, back into the JSON text that the
/// model wrote, so that they stream through the same assembler as any other document.
class argument_writer {
 public:
  /// Adds one entry. Entries must come in document order. Throws `unreadable`.
  void add(const json::tree& entry, json::text_buffer& out);

  /// Closes whatever is open.
  void finish(json::text_buffer& out);

  /// A key, or else an index.
  struct step {
    bool is_index = false;
    std::size_t index = 0;
    std::string key{};

    bool operator==(const step&) const = default;
  };

 private:
  void move_to(const std::vector<step>& target, json::text_buffer& out);
  void close_to(std::size_t depth, json::text_buffer& out);

  std::vector<step> last_;  ///< The path of the last value; empty before the first.
  bool in_string_ = false;
};

/// A call's arguments as a history can hold them: `{}` in place of any that are no JSON object,
/// so that the conversation can go on to tell the model of its mistake.
[[nodiscard]] std::string_view sendable_arguments(std::string_view written);

}  // namespace runnel::gemini
