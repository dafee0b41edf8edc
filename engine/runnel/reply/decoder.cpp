#include <runnel/reply/decoder.hpp>

#include <fmt/core.h>

#include <runnel/gemini/body_splitter.hpp>
#include <runnel/gemini/envelope_template.hpp>
#include <runnel/reply/call_readers.hpp>
#include <runnel/reply/result_writer.hpp>

namespace runnel {
namespace {

bool offers_tools(const decoder_options& options) {
  return options.builtin_tools_offered || !options.functions.empty();
}

/// An interaction that waits for something other than function calls has not given its answer.
bool is_normal_finish(const gemini::transcript& heard) {
  const std::string_view reason = heard.finish_reason;
  return reason == "STOP" || reason == "completed" ||
         (reason == "requires_action" && !heard.calls.empty());
}

}  // namespace

expected<void> decoder_options::validate() const {
  if (schema && !format.takes_schema) {
    return fail(
        fmt::format("a {} reply takes no schema: leave it out, or ask for JSON", format.name));
  }
  if (format == formats::enumeration && (!schema || schema->words().empty())) {
    return fail(
        R"(an enum reply needs a schema that lists its words, such as {"enum":["yes","no"]})");
  }
  return delivery::validate(rules);
}

class decoder::state final : gemini::listener {
 public:
  /// `refusal` says why the caller's options were replaced, if they were.
  state(decoder_options options, std::string refusal)
      : options_(std::move(options)),
        refusal_(std::move(refusal)),
        splitter_(options_.rules.limits.event_bytes),
        document_(options_.format.open({options_.schema, options_.rules.limits,
                                        options_.rules.guards, offers_tools(options_)}),
                  options_.rules),
        calls_(options_.functions, options_.rules.limits, options_.rules.guards) {
    reset();
  }

  bool feed(std::string_view bytes, event_handler to) {
    if (is_decided_ || is_concluded_) return false;
    const std::size_t max_bytes = options_.rules.limits.reply_bytes;
    const std::string_view allowed = bytes.substr(0, max_bytes - bytes_read_);
    bytes_read_ += allowed.size();
    with_handler(to, [&] { read(allowed); });
    if (allowed.size() != bytes.size()) pass_limit("the reply", "reply_bytes", max_bytes);
    return !is_decided_;
  }

  result& finish(event_handler to) {
    if (is_concluded_) return result_;
    result_writer writer{result_};
    writer.clear();
    with_handler(to, [&] {
      if (!is_decided_) read_last_event();
      conclude(writer, to);
    });
    return write_rest(writer);
  }

  result& abandon(outcome as, cause why, std::string_view message) {
    if (is_concluded_) return result_;
    result_writer writer{result_};
    writer.clear();
    if (!conclude_early(writer)) writer.decide(as, why, std::string{message});
    return write_rest(writer);
  }

  [[nodiscard]] std::string_view continuation_token() const {
    return heard_.token_at == heard_.now() ? heard_.continuation_token : std::string_view{};
  }

  [[nodiscard]] bool has_content() const {
    return heard_.now() != gemini::transcript::mark{} || !heard_.finish_reason.empty();
  }

  void next_leg() {
    begin_leg();
    begin_body();
  }

  void reset() {
    heard_.clear();
    if (reader_) reader_->reset();
    document_.reset();
    calls_.reset();
    earlier_legs_ = {};
    bytes_read_ = 0;
    knows_api_ = false;
    begin_body();
  }

 private:
  /// An ending that neither the document nor the service decided.
  struct mishap {
    runnel::outcome outcome;
    runnel::cause cause;
    std::string message;
  };

  void begin_leg() {
    earlier_legs_ += heard_.usage;
    heard_.begin_leg();
    if (reader_) reader_->begin_leg();
    template_.reset();
  }

  void begin_body() {
    splitter_.reset();
    template_.reset();
    ending_ = gemini::body_splitter::ending::clean;
    is_decided_ = is_concluded_ = false;
    mishap_.reset();
    if (!refusal_.empty()) suffer({outcome::error, cause::request_refused, refusal_});
  }

  template <class Work>
  void with_handler(event_handler to, Work work) {
    to_ = &to;
    try {
      work();
    } catch (...) {
      template_.settle(heard_.usage);
      suffer({outcome::cancelled, cause::handler_threw, "A handler threw an exception."});
      throw;
    }
  }

  // Reading

  void read(std::string_view bytes) {
    using status = gemini::body_splitter::status;
    while (!bytes.empty() && !is_decided_) {
      if (splitter_.is_between_events()) read_repeats(bytes);
      if (is_decided_) return;
      sse::event message;
      switch (splitter_.next(bytes, message)) {
        case status::more: return;
        case status::message: read_message(message); break;
        case status::malformed:
          return refuse_envelope("the array holds something that is no object");
        case status::too_large:
          return pass_limit("one event", "event_bytes", options_.rules.limits.event_bytes);
      }
    }
  }

  /// The hot loop: events that differ from the last one only in their text and token counts.
  void read_repeats(std::string_view& bytes) {
    const std::size_t max_event = options_.rules.limits.event_bytes;
    while (const std::size_t length = template_.match(bytes.substr(0, max_event), heard_)) {
      bytes.remove_prefix(length);
      on_answer();
      if (is_decided_) break;
    }
    template_.settle(heard_.usage);
  }

  void read_message(const sse::event& message) {
    // An event that straddled two inputs is whole now, and may well be a repeat.
    if (std::string_view wire = message.wire; !wire.empty() && message.was_carried) {
      read_repeats(wire);
      if (wire.size() != message.wire.size()) return;
    }
    if (message.data == gemini::next_leg_mark) return begin_leg();
    layout_.text = {};
    layout_.counts.clear();
    try {
      if (!knows_api_)
        choose_reader(options_.api ? *options_.api : gemini::recognise_api(message.data));
      reader_->read(message.data, heard_, *this, layout_);
    } catch (const gemini::unreadable& error) {
      return refuse_envelope(error.what());
    }
    template_.learn(message.wire, layout_);
    is_decided_ |= heard_.error.has_value();
  }

  void read_last_event() {
    sse::event last;
    ending_ = splitter_.finish(last);
    if (!last.data.empty()) read_message(last);
    if (ending_ == gemini::body_splitter::ending::foreign) {
      refuse_envelope("the body is neither SSE nor JSON, in UTF-8");
    }
  }

  void choose_reader(api found) {
    knows_api_ = true;
    if (reader_ && found == api_) return;
    api_ = found;
    reader_ = found == api::generate ? gemini::make_generate_reader()
                                     : gemini::make_interactions_reader();
  }

  // What a message's parts set off. After a decision the message is still applied, but in silence.

  void on_answer() override {
    if (is_decided_) return;
    document_.read(heard_.text, *to_);
    if (document_.is_open()) [[likely]]
      return;
    // Where there are tools, a turn whose text is no document may still finish in calls.
    const bool may_call = offers_tools(options_) || !heard_.calls.empty();
    is_decided_ = !may_call || document_.status() != delivery::state::faulted ||
                  heard_.text.size() > options_.rules.limits.document_bytes;
  }

  void on_thought(std::string_view text) override {
    const detail::event_fields fields{
        .kind = event_kind::thought, .type = json::type::string, .text = text};
    if (!is_decided_ && (*to_)(event{fields}) == flow::stop) stop();
  }

  void on_tool_part() override {
    if (document_.is_open()) document_.reader().skip_prose(heard_.text);
  }

  void on_arguments(const gemini::transcript::call& grown) override {
    if (!is_decided_ && !calls_.read(grown, *to_)) stop();
  }

  // Deciding

  void suffer(mishap what) {
    if (!std::exchange(is_decided_, true)) mishap_ = std::move(what);
  }

  void stop() { suffer({outcome::cancelled, cause::none, "Stopped by the caller."}); }

  void refuse_envelope(std::string_view why) {
    suffer({outcome::error, cause::none,
            fmt::format("The response is not as Gemini sends it: {}. Check where it came from.",
                        why)});
  }

  void pass_limit(std::string_view what, std::string_view name, std::size_t limit) {
    if (std::exchange(is_decided_, true)) return;
    document_.refuse(limit_fault(what, name, limit, heard_.text.size()));
  }

  /// Returns whether something other than the finish reason decides the outcome.
  bool conclude_early(result_writer& writer) {
    if (mishap_ && (document_.is_open() || mishap_->outcome == outcome::cancelled)) {
      writer.decide(mishap_->outcome, mishap_->cause, mishap_->message);
    } else if (!document_.is_open()) {
      writer.decide_by(document_);
    } else if (heard_.error) {
      writer.decide_by(*heard_.error);
    } else {
      return false;
    }
    return true;
  }

  void conclude(result_writer& writer, event_handler to) {
    const bool is_normal = is_normal_finish(heard_) && heard_.block_reason.empty();
    const bool has_finished = is_normal && !is_decided_ && heard_.finished_at == heard_.now() &&
                              ending_ == gemini::body_splitter::ending::clean;
    if (has_finished && !heard_.calls.empty()) {
      if (calls_.finish(heard_, to, result_.calls)) {
        return writer.decide(outcome::requires_action, cause::none,
                             "The model asks for function calls. Answer each, and ask again.");
      }
      result_.calls.clear();
      stop();
    } else if (has_finished) {
      if (heard_.unescaper.holds_half_a_pair()) {
        document_.refuse(
            {.offset = heard_.text.size(), .message = "the text ends in half a surrogate pair"});
      }
      document_.finish(heard_.text, to);
      if (document_.is_open()) return writer.decide(outcome::complete, cause::none, {});
    }

    if (conclude_early(writer)) return;
    if (is_normal || (heard_.finish_reason.empty() && heard_.block_reason.empty())) {
      const bool has_begun = has_content() || !heard_.response_id.empty();
      return writer.decide(
          outcome::interrupted, cause::none,
          has_begun
              ? "The response ended before the model had finished. Ask again."
              : "The response holds no reply from Gemini. Check where it came from, or ask again.");
    }
    write_usage();  // It tells why a reply was truncated.
    writer.decide_by(heard_);
  }

  void write_usage() {
    result_.usage = earlier_legs_;
    result_.usage += heard_.usage;
  }

  result& write_rest(result_writer& writer) {
    is_concluded_ = true;
    writer.write_document(document_.reader(), heard_.text);
    write_usage();
    result_.api = knows_api_ ? api_ : options_.api.value_or(api::generate);
    result_.finish_reason =
        heard_.finish_reason.empty() ? heard_.block_reason : heard_.finish_reason;
    result_.signatures = heard_.signatures;
    result_.model_version = heard_.model_version;
    result_.response_id = heard_.response_id;
    writer.turn().clear();
    if (knows_api_) reader_->write_turn(heard_, writer.turn());
    return result_;
  }

  const decoder_options options_;
  const std::string refusal_;

  gemini::body_splitter splitter_;
  gemini::body_splitter::ending ending_{};
  gemini::envelope_template template_;
  gemini::envelope_layout layout_;
  std::unique_ptr<gemini::envelope_reader> reader_;
  api api_ = api::generate;
  bool knows_api_ = false;

  gemini::transcript heard_;
  usage earlier_legs_;
  std::size_t bytes_read_ = 0;

  delivery document_;
  call_readers calls_;
  const event_handler* to_ = nullptr;  ///< For the length of a call.

  bool is_decided_ = false;
  bool is_concluded_ = false;
  std::optional<mishap> mishap_;
  result result_;
};

decoder::decoder(decoder_options options) {
  const expected<void> usable = options.validate();
  state_ = usable ? std::make_unique<state>(std::move(options), "")
                  : std::make_unique<state>(decoder_options{}, usable.error().message);
}

decoder::decoder(decoder&&) noexcept = default;
decoder& decoder::operator=(decoder&&) noexcept = default;
decoder::~decoder() = default;

bool decoder::feed(std::string_view bytes, event_handler on_event) {
  return state_->feed(bytes, on_event);
}
result& decoder::finish(event_handler on_event) { return state_->finish(on_event); }
result& decoder::abandon(outcome as, cause why, std::string_view message) {
  return state_->abandon(as, why, message);
}
std::string_view decoder::continuation_token() const { return state_->continuation_token(); }
void decoder::next_leg() { state_->next_leg(); }
bool decoder::has_content() const { return state_->has_content(); }
void decoder::reset() { state_->reset(); }

}  // namespace runnel
