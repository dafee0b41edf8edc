#include <runnel/gemini/generate_chunk.hpp>

#include <runnel/json/text.hpp>

namespace runnel::gemini {
namespace {

/// Each `visit` below returns whether it knew the key.
class chunk_walk {
 public:
  chunk_walk(std::string_view message, generate_chunk& chunk, usage& counts,
             envelope_layout& layout)
      : walk_(message), chunk_(chunk), counts_(counts), layout_(layout) {}

  void run() {
    generate_chunk::header& about = chunk_.about;
    walk_.root([&](raw_string key, od::value& value) {
      if (key.is("candidates")) {
        for (od::object candidate : value.get_array()) read_candidate(candidate);
      } else if (key.is("usageMetadata")) {
        read_usage(value.get_object());
      } else if (key.is("modelVersion")) {
        about.model_version = walk_.string(value);
      } else if (key.is("responseId")) {
        about.response_id = walk_.string(value);
      } else if (key.is("promptFeedback")) {
        read_feedback(value.get_object());
      } else if (key.is("error")) {
        about.error = walk_.text(value);
      } else {
        return false;
      }
      return true;
    });
  }

 private:
  void read_candidate(od::object candidate) {
    const std::size_t parts_before = chunk_.parts.size();
    generate_chunk::candidate ending = chunk_.ending;
    std::int64_t index = 0;
    walk_.members(candidate, [&](raw_string key, od::value& value) {
      if (key.is("content")) {
        read_content(value.get_object());
      } else if (key.is("index")) {
        index = value.get_int64();
      } else if (key.is("finishReason")) {
        ending.finish_reason = walk_.string(value);
      } else if (key.is("finishMessage")) {
        ending.finish_message = walk_.string(value);
      } else if (key.is("continuationToken")) {
        ending.continuation_token = walk_.string(value);
      } else {
        return false;
      }
      return true;
    });
    // An absent index means 0, so of several candidates without one only the first counts.
    if (index == 0 && !std::exchange(has_candidate_, true)) {
      chunk_.ending = ending;
    } else {
      chunk_.parts.resize(parts_before);
    }
  }

  void read_content(od::object content) {
    walk_.members(content, [&](raw_string key, od::value& value) {
      if (!key.is("parts")) return key.is("role");
      for (od::value part : value.get_array()) read_part(part);
      return true;
    });
  }

  void read_part(od::value& whole) {
    static constexpr generate_chunk::part
        blank{};  // Copying it beats clearing one with `rep stos`.
    generate_chunk::part& part = chunk_.parts.emplace_back(blank);
    const char* const begin = whole.raw_json_token().data();
    walk_.members(whole.get_object(), [&](raw_string key, od::value& value) {
      if (key.is("text")) {
        set_once(part.text, value);
      } else if (key.is("thoughtSignature")) {
        set_once(part.signature, value);
      } else if (key.is("thought")) {
        part.is_thought = value.get_bool();
      } else if (key.is("functionCall")) {
        if (std::exchange(part.is_call, true)) throw unreadable{"a part has two calls"};
        read_call(value.get_object(), part.call);
      } else {
        part.has_other_members = true;
        part.is_tool_activity |= key.is("executableCode") || key.is("codeExecutionResult") ||
                                 key.is("toolCall") || key.is("toolResponse");
        return false;
      }
      return true;
    });
    part.json = {begin, walk_.position()};
  }

  void read_call(od::object object, generate_chunk::call& call) {
    walk_.members(object, [&](raw_string key, od::value& value) {
      if (key.is("name")) {
        set_once(call.name, value);
      } else if (key.is("id")) {
        set_once(call.id, value);
      } else if (key.is("args")) {
        call.arguments = walk_.text(value);
      } else if (key.is("partialArgs")) {
        call.partial_arguments = walk_.text(value);
      } else if (key.is("willContinue")) {
        call.will_continue = value.get_bool();
      } else {
        return false;
      }
      return true;
    });
  }

  void read_usage(od::object object) {
    walk_.members(object, [&](raw_string key, od::value& value) {
      if (key.is("promptTokenCount")) return count(value, &usage::prompt_tokens);
      if (key.is("candidatesTokenCount")) return count(value, &usage::output_tokens);
      if (key.is("totalTokenCount")) return count(value, &usage::total_tokens);
      if (key.is("promptTokensDetails") || key.is("serviceTier")) return true;
      if (key.is("thoughtsTokenCount")) return count(value, &usage::thought_tokens);
      if (key.is("cachedContentTokenCount")) return count(value, &usage::cached_tokens);
      if (key.is("toolUsePromptTokenCount")) return count(value, &usage::tool_use_tokens);
      if (!key.is("candidatesTokensDetails")) return false;
      // Not reported, but these grow with each event, so the template needs their places.
      for (od::object detail : value.get_array()) {
        walk_.members(detail, [&](raw_string name, od::value& tokens) {
          return name.is("tokenCount") ? count(tokens, nullptr) : true;
        });
      }
      return true;
    });
  }

  void read_feedback(od::object feedback) {
    walk_.members(feedback, [&](raw_string key, od::value& value) {
      if (key.is("blockReason")) {
        chunk_.about.block_reason = walk_.string(value);
      } else if (key.is("blockReasonMessage")) {
        chunk_.about.block_message = walk_.string(value);
      } else {
        return false;
      }
      return true;
    });
  }

  bool count(od::value& value, std::int64_t usage::* field) {
    message_walk::count(value, field, counts_, layout_);
    return true;
  }

  void set_once(raw_string& member, od::value& value) {
    if (member) throw unreadable{"a key repeats in a part"};
    member = walk_.string(value);
  }

  message_walk walk_;
  generate_chunk& chunk_;
  usage& counts_;
  envelope_layout& layout_;
  bool has_candidate_ = false;
};

}  // namespace

[[gnu::flatten]] void generate_chunk::read(std::string_view message, usage& counts,
                                           envelope_layout& layout) {
  parts.clear();
  ending = {};
  about = {};
  chunk_walk{message, *this, counts, layout}.run();
}

}  // namespace runnel::gemini
