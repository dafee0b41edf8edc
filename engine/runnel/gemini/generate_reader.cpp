// Applies generateContent's messages to a transcript, and keeps the model's parts for a history.

#include <runnel/gemini/argument_writer.hpp>
#include <runnel/gemini/envelope_reader.hpp>
#include <runnel/gemini/error_reader.hpp>
#include <runnel/gemini/generate_chunk.hpp>
#include <runnel/json/characters.hpp>
#include <runnel/json/text.hpp>

namespace runnel::gemini {
namespace {

using part = generate_chunk::part;

class generate_reader final : public envelope_reader {
 public:
  void read(std::string_view message, transcript& into, listener& to,
            envelope_layout& layout) override {
    chunk_.read(message, into.usage, layout);
    read_header(into);
    std::string_view written;
    for (const part& next : chunk_.parts) written = read_part(next, into, to);
    read_ending(into);
    if (streamed_ && chunk_.ending.finish_reason && into.finish_reason == "STOP")
      leave_call_open(to);
    if (is_plain()) layout.text = written;
  }

  void write_turn(const transcript& from, turn& out) const override {
    out = turn_;
    write_run(from, out);
    if (streamed_) write_streamed_call(out);
  }

  void reset() override {
    turn_.clear();
    run_ = run::none;
    thought_unescaper_ = {};
    streamed_.reset();
  }

 private:
  /// Neighbouring unsigned parts of one kind, which the history holds as one part.
  enum class run : std::uint8_t { none, answer, thought };

  /// A Vertex call whose arguments are still arriving.
  struct streamed_call {
    transcript::call* call;
    std::string signature{};
    argument_writer writer{};
  };

  [[nodiscard]] bool is_plain() const {
    return chunk_.parts.size() == 1 && run_ == run::answer && !chunk_.ending.finish_reason &&
           !chunk_.ending.continuation_token && chunk_.about.error.empty() &&
           chunk_.parts.front().text && !chunk_.about.block_reason;
  }

  void read_header(transcript& into) {
    const generate_chunk::header& about = chunk_.about;
    if (into.model_version.empty()) into.model_version = about.model_version.decode(scratch_);
    if (into.response_id.empty()) into.response_id = about.response_id.decode(scratch_);
    if (!about.error.empty()) into.error = read_error(about.error);
    if (const auto reason = about.block_reason.decode(scratch_);
        !reason.empty() && !reason.ends_with("_REASON_UNSPECIFIED")) {
      into.block_reason = reason;
      into.finish_message = about.block_message.decode(scratch_);
    }
  }

  void read_ending(transcript& into) {
    const generate_chunk::candidate& ending = chunk_.ending;
    if (const auto reason = ending.finish_reason.decode(scratch_);
        !reason.empty() && reason != "FINISH_REASON_UNSPECIFIED") {
      into.finish_with(reason);
      into.finish_message = ending.finish_message.decode(scratch_);
    }
    if (ending.continuation_token)
      into.offer_continuation(ending.continuation_token.decode(scratch_));
  }

  /// Returns the part's answer text as it is written, if it has any.
  std::string_view read_part(const part& next, transcript& into, listener& to) {
    std::string_view signature = next.signature.decode(scratch_);
    if (!signature.empty()) signature = into.signatures.emplace_back(signature);

    const bool only_text = next.text && !next.is_call && !next.has_other_members;
    const run kind = next.is_thought ? run::thought : run::answer;
    if (!only_text || next.signature || run_ != kind) begin_run(only_text ? kind : run::none, into);

    std::string_view written;
    if (next.text && next.is_thought) {
      const std::size_t known = thoughts_.size();
      next.text.append_to(thoughts_, thought_unescaper_);
      if (thoughts_.size() != known) {
        ++into.other_content;
        to.on_thought(thoughts_.view().substr(known));
      }
    } else if (next.text) {
      written = next.text.append_to(into.text, into.unescaper);
      to.on_answer();
    }

    if (next.is_call) {
      read_call(next, signature, into, to);
    } else if (!only_text) {
      keep_as_written(next.json);
      if (next.has_other_members) ++into.other_content;
      if (next.is_tool_activity) to.on_tool_part();
    } else if (next.signature) {
      write_run(into, turn_, signature);
      run_ = run::none;
    }
    return written;
  }

  void read_call(const part& next, std::string_view signature, transcript& into, listener& to) {
    const generate_chunk::call& piece = next.call;
    if (piece.name) {
      if (streamed_) {
        leave_call_open(to);
        write_streamed_call(turn_);
      }
      streamed_.reset();
      std::string id{piece.id.decode(scratch_)};
      transcript::call& call =
          into.add_call(std::move(id), std::string{piece.name.decode(scratch_)});
      to.on_tool_part();
      if (!piece.will_continue && piece.partial_arguments.empty()) {
        call.arguments.append(piece.arguments.empty() ? "{}" : piece.arguments);
        keep_call(next);
        return to.on_arguments(call);
      }
      streamed_ = {&call};
    }
    if (!streamed_) throw unreadable{"a function call has no name"};
    continue_call(piece, signature, into, to);
  }

  void continue_call(const generate_chunk::call& piece, std::string_view signature,
                     transcript& into, listener& to) {
    if (!signature.empty()) {
      if (!streamed_->signature.empty()) throw unreadable{"one function call has two signatures"};
      streamed_->signature = signature;
    }
    transcript::call& call = *streamed_->call;
    if (piece.arguments != "{}") call.arguments.append(piece.arguments);
    if (!piece.partial_arguments.empty()) {
      const json::tree entries = parse_part(piece.partial_arguments);
      for (const json::tree& entry : entries.items()) streamed_->writer.add(entry, call.arguments);
    }
    if (!piece.will_continue) {
      streamed_->writer.finish(call.arguments);
      write_streamed_call(turn_);
      streamed_.reset();
    }
    ++into.other_content;
    to.on_arguments(call);
  }

  /// A call that never ended keeps unfinished arguments, which no gate accepts. Empty ones would
  /// pass for `{}`.
  void leave_call_open(listener& to) {
    if (!streamed_->call->arguments.empty()) return;
    streamed_->call->arguments.append("{");
    to.on_arguments(*streamed_->call);
  }

  // The history

  void begin_run(run kind, const transcript& from) {
    write_run(from, turn_);
    run_ = kind;
    run_begin_ = from.text.size();
    thoughts_.clear();
  }

  void write_run(const transcript& from, turn& out, std::string_view signature = {}) const {
    if (run_ == run::none) return;
    out.begin_element();
    out.append(R"({"text":)");
    if (run_ == run::answer) {
      out.append_answer(run_begin_, from.text.size());
    } else {
      out.append_string(thoughts_.view());
      out.append(R"(,"thought":true)");
    }
    end_part(signature, out);
  }

  void write_streamed_call(turn& out) const {
    const transcript::call& call = *streamed_->call;
    out.begin_element();
    out.append(R"({"functionCall":{)");
    if (!call.label.id.empty()) out.append(R"("id":)" + json::quote(call.label.id) + ',');
    out.append(R"("name":)" + json::quote(call.label.name) + R"(,"args":)");
    out.append(sendable_arguments(call.arguments.view()));
    out.append("}");
    end_part(streamed_->signature, out);
  }

  static void end_part(std::string_view signature, turn& out) {
    if (!signature.empty()) {
      out.append(R"(,"thoughtSignature":)");
      out.append_string(signature);
    }
    out.append("}");
  }

  void keep_call(const part& whole) {
    std::string json{whole.json};
    if (const std::string_view arguments = whole.call.arguments; !arguments.empty()) {
      json.replace(arguments.data() - whole.json.data(), arguments.size(),
                   sendable_arguments(arguments));
    }
    keep_as_written(json);
  }

  void keep_as_written(std::string_view json) {
    // simdjson checks only what is read of a message, and this will be sent back.
    if (!json::is_valid(json)) throw unreadable{"a part is not valid JSON"};
    turn_.begin_element();
    turn_.append(json::trimmed(json));
  }

  generate_chunk chunk_;
  json::text_buffer scratch_;

  turn turn_;
  run run_ = run::none;
  std::size_t run_begin_ = 0;
  json::text_buffer thoughts_;  ///< Of the current run.
  json::unescaper thought_unescaper_;
  std::optional<streamed_call> streamed_;
};

}  // namespace

std::unique_ptr<envelope_reader> make_generate_reader() {
  return std::make_unique<generate_reader>();
}

}  // namespace runnel::gemini
