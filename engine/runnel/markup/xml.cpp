#include <expat.h>
#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <exception>
#include <memory>
#include <new>
#include <unordered_map>
#include <utility>
#include <vector>

#include <runnel/json/characters.hpp>
#include <runnel/markup/fenced_reader.hpp>
#include <runnel/markup/formats.hpp>

namespace runnel::markup {
namespace {

using formats::event_sink;
using json::type;

class xml_reader final : public fenced_reader {
 public:
  explicit xml_reader(const formats::reader_options& options)
      : fenced_reader(options, formats::fence_finder{"xml"}, "<"),
        max_depth_(options.limits.depth),
        call_(options.call) {
    if (!parser_) throw std::bad_alloc{};
  }

  [[nodiscard]] std::string_view value(const json::text_buffer& text) const override {
    return json::trimmed(document_in(text.view()));
  }

 private:
  /// Expat reads an unfinished tag or comment again whenever more of it arrives.
  static constexpr std::size_t max_token_bytes = 64 << 10;

  struct element {
    std::string key;
    std::unordered_map<std::string, std::size_t> children{};  ///< How many have had each name.
  };

  opening classify(std::string_view text, std::size_t /*seen*/) override {
    return text.starts_with('<') ? opening::document : opening::prose;
  }

  void begin_document() override {
    XML_Parser parser = parser_.get();
    XML_ParserReset(parser, "UTF-8");
#ifdef RUNNEL_EXPAT_DEFERS
    XML_SetReparseDeferralEnabled(parser, XML_FALSE);
#endif
    XML_SetUserData(parser, this);
    XML_SetElementHandler(parser, callback<&xml_reader::on_start>, callback<&xml_reader::on_end>);
    XML_SetCharacterDataHandler(parser, callback<&xml_reader::on_characters>);
    XML_SetStartDoctypeDeclHandler(parser, callback<&xml_reader::on_doctype>);
    XML_SetDefaultHandler(parser, callback<&xml_reader::on_other>);
    open_.clear();
    steps_.clear();
    run_.clear();
    text_key_.clear();
    first_ = fed_ = parsed_ = 0;
    is_halted_ = is_whole_ = false;
  }

  bool read_document(std::string_view document, const event_sink& sink) override {
    if (fed_ == first_) {  // Nothing may stand before the XML declaration.
      parsed_ = fed_ = first_ =
          std::min(document.find_first_not_of(json::whitespace, fed_), document.size());
      if (fed_ < document.size() && document[fed_] != '<') {
        return refuse({.offset = fed_, .message = "expected an XML document, found prose"});
      }
    }
    while (fed_ < document.size()) {
      const std::string_view slice = document.substr(fed_, parsed_ + max_token_bytes - fed_);
      if (slice.empty()) {
        return refuse_at(
            parsed_, fault::kind::limit,
            fmt::format("a tag or comment passes the limit of {} bytes", max_token_bytes));
      }
      fed_ += slice.size();
      if (!parse(slice, false, sink)) return explain_stop(document);
      // After the root, expat refuses one bracket but waits for more after two.
      if (is_whole_ && document.substr(parsed_, fed_ - parsed_).starts_with(']'))
        return explain_stop(document);
    }
    return true;
  }

  bool finish_document(std::string_view document, const event_sink& sink) override {
    if (!is_whole_) {
      return refuse_at(document.size(), fault::kind::unfinished,
                       "the reply ends before its XML document does");
    }
    return parse({}, true, sink) || explain_stop(document);
  }

  bool parse(std::string_view slice, bool is_last, const event_sink& sink) {
    sink_ = &sink;
    const XML_Status status =
        XML_Parse(parser_.get(), slice.data(), static_cast<int>(slice.size()), is_last ? 1 : 0);
    if (thrown_) std::rethrow_exception(std::exchange(thrown_, nullptr));
    return status == XML_STATUS_OK && !is_halted_;
  }

  /// True if all that stopped expat was the closing fence.
  bool explain_stop(std::string_view document) {
    if (is_halted_) return false;
    if (!is_whole_) {
      if (!show_dropped_text(document)) return false;
      const XML_Error error = XML_GetErrorCode(parser_.get());
      const bool repeats = error == XML_ERROR_DUPLICATE_ATTRIBUTE;
      return refuse_at(position(), repeats ? fault::kind::repeated_key : fault::kind::malformed,
                       fmt::format("the XML is malformed: {}", XML_ErrorString(error)));
    }
    const std::size_t rest = std::min(document.find_first_not_of(json::whitespace, parsed_), fed_);
    if (!is_fenced() || !document.substr(rest).starts_with('`')) {
      return refuse_at(rest, fault::kind::malformed, "text follows the XML document");
    }
    close_fence(rest);
    return true;
  }

  /// Expat drops the text before a stray `]]>` if it meets both in one call.
  bool show_dropped_text(std::string_view document) {
    constexpr std::string_view stray = "]]>";
    std::string_view text = document.substr(0, position() + 1);
    text.remove_prefix(std::min(parsed_, text.size()));
    if (open_.empty() || text.starts_with('<') || !text.ends_with(stray)) return true;
    text.remove_suffix(stray.size());
    return text.empty() || on_characters(text.data(), static_cast<int>(text.size()));
  }

  /// Lets expat call a member, which returns false to halt it. No exception crosses expat.
  template <auto member, class... Arguments>
  static void callback(void* user_data, Arguments... arguments) {
    xml_reader& self = *static_cast<xml_reader*>(user_data);
    if (self.is_halted_) return;
    self.parsed_ = self.position() + XML_GetCurrentByteCount(self.parser_.get());
    try {
      if ((self.*member)(arguments...)) return;
    } catch (...) {
      self.thrown_ = std::current_exception();
    }
    self.is_halted_ = true;
    XML_StopParser(self.parser_.get(), XML_FALSE);
  }

  bool on_start(const char* name, const char** attributes) {
    if (open_.empty()) {
      open_.emplace_back();
      if (!deliver(event_kind::begin)) return false;
    }
    if (!end_run(false)) return false;
    if (open_.size() >= max_depth_) {
      return refuse_at(position(), fault::kind::limit,
                       fmt::format("elements nest beyond {} levels (limits.depth)", max_depth_),
                       "depth");
    }
    open_.push_back({next_key(name)});
    steps_.emplace_back(open_.back().key);
    if (!deliver(event_kind::begin)) return false;
    for (; *attributes != nullptr; attributes += 2) {
      const std::string key = std::string{"@"} + attributes[0];
      const std::string_view text = attributes[1];
      if (!text.empty() && !deliver_member(event_kind::text, key, text)) return false;
      if (!deliver_member(event_kind::value, key, text)) return false;
    }
    return true;
  }

  bool on_end(const char* /*name*/) {
    if (!end_run(open_.back().children.empty()) || !deliver(event_kind::end)) return false;
    steps_.pop_back();
    open_.pop_back();
    is_whole_ = steps_.empty();
    return !is_whole_ || deliver(event_kind::end);
  }

  bool on_characters(const char* characters, int size) {
    const std::string_view piece{characters, static_cast<std::size_t>(size)};
    run_ += piece;
    if (!text_key_.empty()) return deliver_member(event_kind::text, text_key_, piece);
    // Whitespace is held, since it may only be the layout between elements.
    return json::trimmed(piece).empty() || show_run();
  }

  bool on_doctype(const char* /*name*/, const char* /*system*/, const char* /*id*/,
                  int /*subset*/) {
    return refuse_at(position(), fault::kind::malformed, "the XML has a DTD, which is not allowed");
  }

  bool on_other(const char* /*markup*/, int /*size*/) { return true; }

  bool show_run() {
    text_key_ = next_key("#text");
    return deliver_member(event_kind::text, text_key_, run_);
  }

  bool end_run(bool keeps_whitespace) {
    if (text_key_.empty() && keeps_whitespace && !run_.empty() && !show_run()) return false;
    const bool proceeds = text_key_.empty() || deliver_member(event_kind::value, text_key_, run_);
    text_key_.clear();
    run_.clear();
    return proceeds;
  }

  std::string next_key(const std::string& name) {
    const std::size_t count = ++open_.back().children[name];
    return count == 1 ? name : fmt::format("{}[{}]", name, count);
  }

  bool deliver_member(event_kind kind, std::string_view key, std::string_view text) {
    steps_.emplace_back(key);
    const bool proceeds = deliver(kind, type::string, text);
    steps_.pop_back();
    return proceeds;
  }

  bool deliver(event_kind kind, type of = type::object, std::string_view text = {}) {
    const detail::event_fields fields{
        .kind = kind, .type = of, .path = json::path{steps_}, .text = text, .call = call_};
    return sink_->handler(event{fields}) == flow::proceed;
  }

  bool refuse_at(std::size_t offset, fault::kind what, std::string message,
                 std::string keyword = {}) {
    return refuse(
        {what, json::path{steps_}.to_string(), offset, std::move(keyword), std::move(message)});
  }

  [[nodiscard]] std::size_t position() const {
    return first_ + std::max<XML_Index>(XML_GetCurrentByteIndex(parser_.get()), 0);
  }

  std::unique_ptr<XML_ParserStruct, void (*)(XML_Parser)> parser_{XML_ParserCreate("UTF-8"),
                                                                  XML_ParserFree};
  std::size_t max_depth_;
  const call_label* call_;
  const event_sink* sink_ = nullptr;
  std::exception_ptr thrown_;

  // Offsets in the document: of its first tag, of what expat has had, and of its last whole token.
  std::size_t first_ = 0;
  std::size_t fed_ = 0;
  std::size_t parsed_ = 0;
  bool is_halted_ = false;
  bool is_whole_ = false;

  std::deque<element> open_;  ///< The first stands for the document. Steps view their keys.
  std::vector<json::path_step> steps_;
  std::string run_;       ///< The text since the last tag.
  std::string text_key_;  ///< Empty until that text has been shown.
};

}  // namespace
}  // namespace runnel::markup

constinit const runnel::format runnel::formats::xml{"xml", "application/xml", false, false,
                                                    open<markup::xml_reader>};
