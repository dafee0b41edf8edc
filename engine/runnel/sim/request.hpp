#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <runnel/gemini/api.hpp>
#include <runnel/gemini/function.hpp>
#include <runnel/json/tree.hpp>
#include <runnel/sim/envelope.hpp>

namespace runnel::sim {

/// A request as the simulator received it, and what it read from it.
struct request {
  std::size_t number = 0;      ///< From 0, in the order in which requests were received whole.
  std::size_t connection = 0;  ///< From 0, in the order of connecting.
  std::string path{};          ///< With its query.
  std::vector<std::pair<std::string, std::string>> headers{};  ///< Pseudo-headers included.
  std::string body{};
  json::tree json{};  ///< The body; null if it is not JSON.

  runnel::api api = api::generate;
  bool vertex = false;
  std::string model{};
  std::string prompt{};                    ///< The text of the user's latest input.
  std::vector<function_result> results{};  ///< The function results that end the input.
  std::size_t model_turns = 0;             ///< How often the model has spoken in the history.
  std::size_t signatures = 0;              ///< How many signatures the history echoes.
  std::string mime_type = "text/plain";    ///< What the service would write for this request.
  std::optional<json::tree> schema{};      ///< The response schema, if the service would heed it.
  std::optional<std::int64_t> max_output_tokens{};
  std::string continuation_token{};
  sim::framing framing = framing::sse;
  bool wants_thoughts = false;
  bool streams_arguments = false;
  bool stored = false;  ///< Interactions only.

  /// The value of the header with this lower-case name; empty if there is none.
  [[nodiscard]] std::string_view header(std::string_view name) const;

  /// The API key or bearer token; empty if there is none.
  [[nodiscard]] std::string_view credential() const;
};

}  // namespace runnel::sim
