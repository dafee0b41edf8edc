#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include <runnel/formats/format.hpp>
#include <runnel/gemini/api.hpp>
#include <runnel/gemini/function.hpp>
#include <runnel/gemini/history.hpp>
#include <runnel/reply/result.hpp>
#include <runnel/reply/rules.hpp>
#include <runnel/schema/lowering.hpp>
#include <runnel/schema/schema.hpp>

namespace runnel {

/// A file that travels in the request.
struct inline_file {
  std::string mime_type{};
  std::string bytes{};  ///< As they are; runnel encodes them.
};

/// A file that the service fetches, such as one from the Files API.
struct file_uri {
  std::string mime_type{};
  std::string uri{};
};

using attachment = std::variant<inline_file, file_uri>;

enum class thinking_level : std::uint8_t { minimal, low, medium, high, xhigh };

struct thinking {
  std::optional<thinking_level> level{};  ///< Gemini 3 and later.
  std::optional<int> budget{};            ///< In place of a level: tokens, 0 for none, -1 for any.
  bool summaries = false;                 ///< Deliver `thought` events.
};

struct generation {
  std::optional<int> max_output_tokens{};  ///< Thinking included.
  std::optional<double> temperature{};
  std::optional<double> top_p{};
  std::optional<int> top_k{};
  std::optional<int> seed{};
  std::vector<std::string> stop_sequences{};
};

enum class tool_mode : std::uint8_t { automatic, any, none, validated };

struct toolset {
  std::vector<function_declaration> functions{};
  /// Tools that the service runs. Each is a name such as `google_search`, `url_context` or
  /// `code_execution`, or else a JSON object in the form that the request's API takes.
  std::vector<std::string> builtin{};
  tool_mode mode = tool_mode::automatic;
  std::vector<std::string> allowed{};  ///< With `any` or `validated`: only these functions.
  bool stream_arguments = false;       ///< In several pieces. Interactions and Vertex only.
};

/// When a reply may start over. Each new attempt spends tokens, and is announced by a `restart`
/// event. All are off by default.
struct recovery {
  int restarts = 0;  ///< The budget, for all three causes together.
  /// Ask again with twice the `max_output_tokens`, up to the ceiling. Never after a loop.
  bool after_truncated = false;
  bool after_invalid = false;      ///< Ask again with the fault named.
  bool after_interrupted = false;  ///< Ask again although events were delivered.
  int max_output_tokens_ceiling = 65'536;
};

/// One question to the model, and how to read its reply.
struct request {
  std::string prompt{};
  std::vector<attachment> files{};
  /// The answers to the calls that end `history`: one for each, in order.
  std::vector<function_result> results{};
  std::string system{};
  runnel::history history{};

  std::string model = "gemini-3.5-flash-lite";
  runnel::api api = api::generate;

  runnel::format format = formats::json;
  std::optional<runnel::schema> schema{};
  /// By default `format`, or `json_schema` on Vertex.
  std::optional<runnel::schema_form> schema_form{};

  runnel::generation generation{};
  runnel::thinking thinking{};
  toolset tools{};

  /// Interactions only: let Google keep the exchange, and go on from one that it kept.
  bool store = false;
  std::string previous_interaction_id{};

  /// A JSON object that is merged into the body, for fields that runnel does not model.
  /// Objects merge member by member; any other value replaces runnel's.
  std::string extra{};

  runnel::rules rules{};
  runnel::recovery recovery{};
};

/// The history that follows a reply: the request's own, its input, and the model's turn with
/// every signature in place. Fails unless the outcome is `complete` or `requires_action`.
[[nodiscard]] expected<history> remember(const request& asked, const result& reply);

}  // namespace runnel
