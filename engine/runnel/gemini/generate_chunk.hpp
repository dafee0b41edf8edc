#pragma once

#include <string_view>
#include <vector>

#include <runnel/gemini/on_demand.hpp>

namespace runnel::gemini {

/// What one generateContent message says of candidate 0, as views of the message. It is read
/// whole before any of it is applied, since `index` and `thought` follow what they qualify.
struct generate_chunk {
  struct call {
    raw_string id;
    raw_string name;
    std::string_view arguments;
    std::string_view partial_arguments;
    bool will_continue = false;
  };

  struct part {
    std::string_view json;
    raw_string text;
    raw_string signature;
    bool is_thought = false;
    bool is_call = false;
    bool is_tool_activity = false;
    bool has_other_members = false;
    generate_chunk::call call;
  };

  struct candidate {
    raw_string finish_reason;
    raw_string finish_message;
    raw_string continuation_token;
  };

  struct header {
    raw_string block_reason;
    raw_string block_message;
    raw_string model_version;
    raw_string response_id;
    std::string_view error;
  };

  /// Token counts go straight to `counts` and `layout`. Throws `unreadable`.
  void read(std::string_view message, usage& counts, envelope_layout& layout);

  std::vector<part> parts;
  candidate ending;
  header about;
};

}  // namespace runnel::gemini
