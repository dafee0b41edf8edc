// Applies the Interactions API's messages to a transcript, and keeps its steps for a history.

#include <unordered_map>

#include <runnel/gemini/argument_writer.hpp>
#include <runnel/gemini/envelope_reader.hpp>
#include <runnel/gemini/error_reader.hpp>
#include <runnel/gemini/on_demand.hpp>
#include <runnel/json/text.hpp>

namespace runnel::gemini {
namespace {

using json::tree;

/// The members of a message that are read in place, because a stream is made of little else.
struct delta_message {
  raw_string event_type;
  std::int64_t index = 0;
  raw_string delta_type;
  raw_string text;
  raw_string arguments;
};

bool read_count(raw_string key, od::value& value, usage& counts, envelope_layout& layout) {
  std::int64_t usage::* field = nullptr;
  if (key.is("total_tokens")) field = &usage::total_tokens;
  if (key.is("total_input_tokens")) field = &usage::prompt_tokens;
  if (key.is("total_cached_tokens")) field = &usage::cached_tokens;
  if (key.is("total_output_tokens")) field = &usage::output_tokens;
  if (key.is("total_thought_tokens")) field = &usage::thought_tokens;
  if (key.is("total_tool_use_tokens")) field = &usage::tool_use_tokens;
  if (field != nullptr) message_walk::count(value, field, counts, layout);
  return field != nullptr;
}

delta_message walk_message(std::string_view message, usage& counts, envelope_layout& layout) {
  message_walk walk{message};
  delta_message found;
  const auto read_usage = [&](raw_string key, od::value& value) {
    if (!key.is("usage") && !key.is("total_usage")) return false;
    walk.members(value.get_object(), [&](raw_string name, od::value& count) {
      return read_count(name, count, counts, layout);
    });
    return true;
  };
  const auto read_delta = [&](raw_string key, od::value& value) {
    raw_string* const member = key.is("text")        ? &found.text
                               : key.is("type")      ? &found.delta_type
                               : key.is("arguments") ? &found.arguments
                                                     : nullptr;
    if (member != nullptr && value.type() == od::json_type::string) *member = walk.string(value);
    return member != nullptr;
  };
  walk.root([&](raw_string key, od::value& value) {
    if (key.is("index")) {
      found.index = value.get_int64();
    } else if (key.is("delta")) {
      walk.members(value.get_object(), read_delta);
    } else if (key.is("event_type")) {
      found.event_type = walk.string(value);
    } else if (key.is("metadata") || key.is("interaction")) {
      walk.members(value.get_object(), read_usage);
    } else {
      return read_usage(key, value);
    }
    return true;
  });
  return found;
}

/// Adds to the array at `key`, which need not exist yet.
void append_item(tree& object, std::string_view key, tree item) {
  tree* list = object.find(key);
  if (list == nullptr || !list->is(json::type::array)) list = &object.set(key, tree::array());
  list->items().push_back(std::move(item));
}

class interactions_reader final : public envelope_reader {
 public:
  void read(std::string_view message, transcript& into, listener& to,
            envelope_layout& layout) override {
    into_ = &into;
    to_ = &to;
    const delta_message found = walk_message(message, into.usage, layout);
    if (found.event_type && found.event_type.is("step.delta") && found.delta_type) {
      if (found.delta_type.is("text") && found.text) return read_text(found, layout);
      if (found.delta_type.is("arguments_delta") && found.arguments) return read_arguments(found);
    }
    read_event(parse_part(message), found.index);
  }

  void write_turn(const transcript& from, turn& out) const override {
    out.clear();
    for (const step& next : steps_) {
      if (next.is("user_input")) continue;  // The service's echo of the request.
      out.begin_element();
      std::string members = next.members.dump();
      members.pop_back();
      out.append(members);
      if (next.is("model_output")) write_content(next, from, out);
      if (next.call != nullptr) {
        out.append(R"(,"arguments":)");
        out.append(sendable_arguments(next.call->arguments.view()));
      }
      out.append("}");
    }
  }

  void begin_leg() override {
    by_index_.clear();
    is_new_leg_ = true;
  }

  void reset() override {
    begin_leg();
    steps_.clear();
    stopped_ = 0;
    writing_.reset();
    thought_unescaper_ = {};
  }

 private:
  /// A block of a model_output step. Text is a range of the transcript's.
  struct block {
    tree members;
    bool is_text;
    std::size_t begin = 0;
    std::size_t end = 0;
  };

  struct step {
    tree members;  ///< Less the content of model_output and the arguments of a call.
    std::vector<block> content{};
    transcript::call* call = nullptr;
    std::string initial_arguments{};  ///< They count only if no delta replaces them.

    [[nodiscard]] bool is(std::string_view type) const {
      return members["type"].as_string() == type;
    }
  };

  /// The text block that the answer currently grows in.
  struct text_place {
    std::size_t step;
    std::size_t block;
  };

  // Events

  void read_event(tree event, std::int64_t index) {
    const std::string_view type = event["event_type"].as_string();
    if (type == "step.start") {
      if (tree* const started = event.find("step")) start_step(index, std::move(*started));
    } else if (type == "step.delta") {
      if (tree* const delta = event.find("delta")) read_delta(index, std::move(*delta));
    } else if (type == "step.stop") {
      if (by_index_.contains(index)) stop_step(steps_[by_index_[index]]);
    } else if (type == "interaction.created") {
      read_identity(event["interaction"]);
    } else if (type == "interaction.status_update") {
      read_token(event);
    } else if (type == "interaction.completed") {
      if (tree* const whole = event.find("interaction")) read_interaction(*whole);
    } else if (type == "error" || type.empty()) {
      // An error event with no error in it need not end the run; if it did, the body ends too.
      if (event["error"].is(json::type::object)) return note_error(event["error"]);
      if (type.empty()) read_interaction(event);
    }
  }

  void read_identity(const tree& interaction) {
    if (into_->response_id.empty()) into_->response_id = interaction["id"].as_string();
    if (into_->model_version.empty()) into_->model_version = interaction["model"].as_string();
  }

  void read_token(const tree& holder) {
    const std::string_view token = holder["continuation_token"].as_string();
    if (!token.empty()) into_->offer_continuation(token);
  }

  void read_interaction(tree& whole) {
    read_identity(whole);
    if (tree* const steps = whole.find("steps"); steps != nullptr && by_index_.empty()) {
      std::int64_t index = 0;
      for (tree& next : steps->items()) stop_step(steps_[start_step(index++, std::move(next))]);
    }
    for (; stopped_ < steps_.size(); ++stopped_) stop_step(steps_[stopped_]);
    into_->finish_with(whole["status"].as_string());
    read_token(whole);
    const auto& errors = whole["errors"].items();
    if (!errors.empty() && into_->finish_reason == "failed") note_error(errors.front());
  }

  void note_error(const tree& error) { into_->error = read_error(error.dump()); }

  // Steps

  std::size_t start_step(std::int64_t index, tree members) {
    if (members["type"].as_string().empty()) throw unreadable{"a step has no type"};
    const auto take = [&](std::string_view key) {
      tree* const member = members.find(key);
      tree taken = member != nullptr ? std::move(*member) : tree{};
      members.erase(key);
      return taken;
    };
    const std::string type{members["type"].as_string()};
    const tree signature = take("signature");
    tree payload = type == "model_output"    ? take("content")
                   : type == "thought"       ? take("summary")
                   : type == "function_call" ? take("arguments")
                                             : tree{};
    const bool is_resumed = type != "thought" && std::exchange(is_new_leg_, false) &&
                            type == "function_call" && resumes_last_call(members);
    if (!is_resumed) steps_.push_back({std::move(members)});
    const std::size_t place = by_index_[index] = is_resumed ? last_call_ : steps_.size() - 1;
    step& started = steps_[place];

    sign(started, signature);
    if (type == "model_output") {
      for (tree& next : payload.items()) add_block(place, std::move(next));
      if (started.members["error"].is(json::type::object)) note_error(started.members["error"]);
    } else if (type == "thought") {
      for (tree& next : payload.items()) add_summary(started, std::move(next));
    } else if (type != "user_input" && !is_resumed) {
      if (type == "function_call") begin_call(place, payload);
      ++into_->other_content;
      to_->on_tool_part();
    }
    return place;
  }

  /// A leg can end inside a call's arguments. The next then opens with the same call.
  [[nodiscard]] bool resumes_last_call(const tree& members) const {
    if (into_->calls.empty()) return false;
    const transcript::call& last = *into_->calls.back();
    return last.label.id == members["id"].as_string() && !json::is_valid(last.arguments.view());
  }

  void begin_call(std::size_t place, const tree& arguments) {
    step& started = steps_[last_call_ = place];
    started.call = &into_->add_call(std::string{started.members["id"].as_string()},
                                    std::string{started.members["name"].as_string()});
    if (!arguments.is(json::type::null) && arguments.dump() != "{}") {
      started.initial_arguments = arguments.dump();
    }
  }

  void stop_step(step& stopped) {
    if (stopped.initial_arguments.empty() || !stopped.call->arguments.empty()) return;
    stopped.call->arguments.append(stopped.initial_arguments);
    to_->on_arguments(*stopped.call);
  }

  /// The step that a delta belongs to. If it never started, one of `type` starts now.
  std::size_t place_of(std::int64_t index, std::string_view type) {
    if (const auto found = by_index_.find(index); found != by_index_.end()) return found->second;
    tree members = tree::object();
    members.set("type", tree::string(std::string{type}));
    return start_step(index, std::move(members));
  }

  void sign(step& signed_step, const tree& signature) {
    const std::string_view text = signature.as_string();
    if (text.empty() || text == signed_step.members["signature"].as_string()) return;
    signed_step.members.set("signature", signature);
    into_->signatures.emplace_back(text);
  }

  // Deltas

  void read_text(const delta_message& found, envelope_layout& layout) {
    const std::size_t place = place_of(found.index, "model_output");
    if (!writing_ || writing_->step != place) {
      if (steps_[place].is("thought")) return read_thought_text(steps_[place], found.text);
      if (!steps_[place].is("model_output")) return;
      begin_text_block(place, text_block());
    }
    layout.text = found.text.append_to(into_->text, into_->unescaper);
    to_->on_answer();
  }

  void read_thought_text(step& thought, raw_string text) {
    json::text_buffer words;
    text.append_to(words, thought_unescaper_);
    tree summary = text_block();
    summary.set("text", tree::string(std::string{words.view()}));
    add_summary(thought, std::move(summary));
  }

  void read_arguments(const delta_message& found) {
    const auto place = by_index_.find(found.index);
    if (place == by_index_.end()) throw unreadable{"arguments came for a call that never started"};
    transcript::call* const call = steps_[place->second].call;
    if (call == nullptr) return;
    found.arguments.append_to(call->arguments, call->unescaper);
    ++into_->other_content;
    to_->on_arguments(*call);
  }

  void read_delta(std::int64_t index, tree delta) {
    const std::string type{delta["type"].as_string()};
    if (type == "thought_signature") {
      sign(steps_[place_of(index, "thought")], delta["signature"]);
    } else if (type == "thought_summary") {
      add_summary(steps_[place_of(index, "thought")], delta["content"]);
    } else if (type == "text_annotation_delta") {
      annotate(steps_[place_of(index, "model_output")], delta["annotations"]);
    } else if (type == "image" || type == "audio" || type == "video" || type == "document") {
      add_block(place_of(index, "model_output"), std::move(delta));
    } else if ((type == "text" && delta.find("text") != nullptr) ||
               (type == "arguments_delta" && delta.find("arguments") != nullptr)) {
      throw unreadable{"a delta's text is no string"};
    } else if (by_index_.contains(index) && steps_[by_index_[index]].is(type)) {
      merge(steps_[by_index_[index]], delta);
    }
  }

  /// A tool's delta holds the members of its step.
  void merge(step& into, tree& delta) {
    // Looking up a key is linear, so the number of them is bounded.
    constexpr std::size_t max_members = 256;
    for (auto& [key, value] : delta.members()) {
      if (into.members.members().size() > max_members)
        throw unreadable{"a step has too many members"};
      if (key == "signature") {
        sign(into, value);
      } else if (key == "arguments" && into.call != nullptr) {
        into.initial_arguments = value.dump();
      } else if (key != "content" || !into.is("model_output")) {
        into.members.set(key, std::move(value));
      }
    }
    ++into_->other_content;
  }

  void add_summary(step& thought, tree summary) {
    if (!summary.is(json::type::object)) return;
    const std::string text{summary["text"].as_string()};
    append_item(thought.members, "summary", std::move(summary));
    ++into_->other_content;
    if (!text.empty()) to_->on_thought(text);
  }

  static void annotate(step& output, const tree& annotations) {
    if (output.content.empty()) return;
    for (const tree& next : annotations.items()) {
      append_item(output.content.back().members, "annotations", next);
    }
  }

  // The content of model_output

  static tree text_block() {
    tree members = tree::object();
    members.set("type", tree::string("text"));
    return members;
  }

  void add_block(std::size_t place, tree members) {
    if (members["type"].as_string() != "text") {
      end_text_block();
      steps_[place].content.push_back({std::move(members), false});
      ++into_->other_content;
      return;
    }
    const std::string text{members["text"].as_string()};
    members.erase("text");
    begin_text_block(place, std::move(members));
    into_->text.append(text);
    to_->on_answer();
  }

  void begin_text_block(std::size_t place, tree members) {
    end_text_block();
    writing_ = {place, steps_[place].content.size()};
    steps_[place].content.push_back({std::move(members), true, into_->text.size(), SIZE_MAX});
  }

  void end_text_block() {
    if (writing_) steps_[writing_->step].content[writing_->block].end = into_->text.size();
    writing_.reset();
  }

  static void write_content(const step& output, const transcript& from, turn& out) {
    out.append(R"(,"content":[)");
    for (const block& next : output.content) {
      if (&next != output.content.data()) out.append(",");
      std::string members = next.members.dump();
      if (next.is_text) members.replace(members.size() - 1, 1, R"(,"text":)");
      out.append(members);
      if (!next.is_text) continue;
      out.append_answer(next.begin, std::min(next.end, from.text.size()));
      out.append("}");
    }
    out.append("]");
  }

  transcript* into_ = nullptr;  // Both are set for the length of a call.
  listener* to_ = nullptr;

  std::vector<step> steps_;
  std::unordered_map<std::int64_t, std::size_t> by_index_;  ///< Indices start again in each leg.
  std::optional<text_place> writing_;
  std::size_t stopped_ = 0;  ///< The steps that an interaction's end has closed.
  std::size_t last_call_ = 0;
  bool is_new_leg_ = false;
  json::unescaper thought_unescaper_;
};

}  // namespace

std::unique_ptr<envelope_reader> make_interactions_reader() {
  return std::make_unique<interactions_reader>();
}

}  // namespace runnel::gemini
