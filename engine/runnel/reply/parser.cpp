#include <runnel/reply/parser.hpp>

#include <algorithm>
#include <bit>

#include <runnel/formats/json_document.hpp>
#include <runnel/json/characters.hpp>
#include <runnel/reply/result_writer.hpp>

namespace runnel {
namespace {

/// The length of a character that the end of `bytes` cuts short; 0 if there is none.
std::size_t cut_character(std::string_view bytes) {
  for (std::size_t back = 1; back <= std::min<std::size_t>(3, bytes.size()); ++back) {
    const char lead = bytes[bytes.size() - back];
    if (!json::starts_character(lead)) continue;
    const auto length = static_cast<std::size_t>(std::countl_one(static_cast<unsigned char>(lead)));
    return length > back ? back : 0;
  }
  return 0;
}

}  // namespace

class parser::state {
 public:
  state(std::optional<schema> shape, const rules& reading, std::string refusal)
      : document_(formats::open<formats::json_document>(
                      {std::move(shape), reading.limits, reading.guards}),
                  reading),
        max_bytes_(reading.limits.document_bytes),
        refusal_(std::move(refusal)) {}

  bool feed(std::string_view bytes, event_handler to) {
    // A slice at a time keeps the text in the cache between its copy and its parse.
    constexpr std::size_t slice = 16 * 1024;
    while (!bytes.empty() && is_open()) {
      const std::size_t taken = std::min(bytes.size(), held_.empty() ? slice : 1);
      std::string_view next = bytes.substr(0, taken);
      bytes.remove_prefix(taken);
      if (!held_.empty()) next = held_.append(next);
      const std::size_t whole = next.size() - cut_character(next);
      read(next.substr(0, whole), to);
      if (whole != next.size() || !held_.empty()) held_ = std::string{next.substr(whole)};
    }
    return is_open();
  }

  result& finish(event_handler to) {
    if (is_concluded_) return result_;
    if (is_open()) {
      if (!held_.empty()) refuse_encoding(held_);
      guard([&] { document_.finish(text_, to); });
    }
    is_concluded_ = true;
    result_writer writer{result_};
    writer.clear();
    if (!refusal_.empty()) {
      writer.decide(outcome::error, cause::request_refused, refusal_);
    } else if (handler_threw_) {
      writer.decide(outcome::cancelled, cause::handler_threw, "A handler threw an exception.");
    } else if (document_.is_open()) {
      writer.decide(outcome::complete, cause::none, {});
    } else {
      writer.decide_by(document_);
      if (result_.fault) result_.message = explain(*result_.fault);  // There is no model to ask.
    }
    // Where reading stopped within the input depends on the cuts; the place of the fault does not.
    writer.write_document(document_.reader(), text_);
    if (result_.fault)
      result_.text.resize(json::first_bytes(result_.text, result_.fault->offset).size());
    return result_;
  }

  result& abandon() {
    document_.stop();
    return finish(ignore_events);
  }

  void reset() {
    document_.reset();
    text_.clear();
    held_.clear();
    has_begun_ = handler_threw_ = is_concluded_ = false;
  }

 private:
  [[nodiscard]] bool is_open() const {
    return document_.is_open() && refusal_.empty() && !handler_threw_ && !is_concluded_;
  }

  void read(std::string_view bytes, event_handler to) {
    if (bytes.empty()) return;
    if (!std::exchange(has_begun_, true)) bytes = json::without_byte_order_mark(bytes);
    const std::string_view valid = bytes.substr(0, json::utf8_prefix(bytes));
    const std::string_view allowed = json::first_bytes(valid, max_bytes_ - text_.size());
    text_.append(allowed);
    guard([&] { document_.read(text_, to); });
    if (allowed.size() != valid.size()) {
      document_.refuse(limit_fault("the document", "document_bytes", max_bytes_, max_bytes_));
    } else if (valid.size() != bytes.size()) {
      refuse_encoding(bytes.substr(valid.size()));
    }
  }

  void refuse_encoding(std::string_view rest) {
    const bool is_utf16 = text_.empty() && (rest.starts_with('\xFF') || rest.starts_with('\xFE'));
    document_.refuse(
        {.offset = text_.size(),
         .message = is_utf16 ? "the text is UTF-16; save it as UTF-8" : "the text is not UTF-8"});
  }

  template <class Work>
  void guard(Work work) {
    handler_threw_ = true;
    work();
    handler_threw_ = false;
  }

  delivery document_;
  std::size_t max_bytes_;
  const std::string refusal_;
  json::text_buffer text_;
  std::string held_;  ///< The start of a character that was cut.
  bool has_begun_ = false;
  bool handler_threw_ = false;
  bool is_concluded_ = false;
  result result_;
};

parser::parser(std::optional<runnel::schema> schema, const runnel::rules& rules) {
  const expected<void> usable = delivery::validate(rules);
  state_ = usable ? std::make_unique<state>(std::move(schema), rules, "")
                  : std::make_unique<state>(std::nullopt, runnel::rules{}, usable.error().message);
}

parser::parser(parser&&) noexcept = default;
parser& parser::operator=(parser&&) noexcept = default;
parser::~parser() = default;

bool parser::feed(std::string_view bytes, event_handler on_event) {
  return state_->feed(bytes, on_event);
}
result& parser::finish(event_handler on_event) { return state_->finish(on_event); }
result& parser::abandon() { return state_->abandon(); }
void parser::reset() { state_->reset(); }

}  // namespace runnel
