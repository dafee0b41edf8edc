#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// The opaque strings that the simulator hands out. Each holds all that is needed to read it back,
// so the server remembers nothing, and a history outlives the server that signed it.
namespace runnel::sim::detail {

/// Letters and digits.
[[nodiscard]] std::string make_id(std::uint64_t seed, std::uint64_t sequence, std::size_t size);

/// A signature holds for one `subject`: a function's name, or nothing for any other part.
[[nodiscard]] std::string make_signature(std::uint64_t seed, std::string_view subject);
[[nodiscard]] bool is_signed(std::string_view signature, std::string_view subject);

/// Where a continuation token takes an answer up.
struct resumption {
  std::size_t leg = 0;
  std::size_t offset = 0;
};

[[nodiscard]] std::string make_token(resumption from);
[[nodiscard]] std::optional<resumption> read_token(std::string_view token);

/// An interaction's id tells how often the model had spoken before it.
[[nodiscard]] std::string make_interaction_id(std::size_t model_turns, std::size_t request_number);
[[nodiscard]] std::optional<std::size_t> read_interaction_id(std::string_view id);

}  // namespace runnel::sim::detail
