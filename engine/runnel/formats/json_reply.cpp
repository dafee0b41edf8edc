// The JSON format: finds the document among what a model may write around it.

#include <fmt/core.h>

#include <runnel/formats/fence.hpp>
#include <runnel/formats/format.hpp>
#include <runnel/formats/json_document.hpp>
#include <runnel/json/text.hpp>

namespace runnel::formats {
namespace {

constexpr auto npos = std::string_view::npos;

class json_reply final : public reader {
 public:
  explicit json_reply(const reader_options& options)
      : document_(options), guards_(options.guards), tools_offered_(options.tools_offered) {}

  bool read(const json::text_buffer& text, const event_sink& sink) override {
    if (stage_ == stage::document) [[likely]]
      return read_document(text, sink);
    if (stage_ == stage::opening && !read_opening(text.view())) return false;
    if (stage_ == stage::held && !read_held(text.view())) return false;
    if (stage_ == stage::document) return read_document(text, sink);
    return stage_ < stage::document || read_afterword(text.view());
  }

  bool finish(const json::text_buffer& text, const event_sink& sink) override {
    if (stage_ == stage::opening) {
      return refuse(fault::kind::unfinished, text.size(), "the reply holds no document");
    }
    if (stage_ == stage::held) {
      // Checked first, so that prose such as "12 apples" delivers no 12.
      if (!json::is_valid(text.view().substr(mark_))) {
        return refuse(fault::kind::malformed, mark_, "expected a JSON document, found prose");
      }
      begin_document(mark_);
      if (!document_.read(text, sink)) return false;
    }
    return stage_ != stage::document || document_.finish(text, sink);
  }

  void skip_prose(const json::text_buffer& text) override {
    if (stage_ >= stage::document) return;
    stage_ = stage::opening;
    mark_ = position_ = text.size();
  }

  std::string_view value(const json::text_buffer& text) const override {
    return document_.value(text);
  }

  std::string partial(const json::text_buffer& text) const override {
    return stage_ >= stage::document ? document_.partial(text) : std::string{};
  }

  std::optional<runnel::fault> fault() const override {
    return stage_ == stage::document ? document_.fault() : fault_;
  }

  void reset() override {
    stage_ = stage::opening;
    mark_ = position_ = 0;
    is_fenced_ = false;
    fault_.reset();
  }

 private:
  enum class stage : std::uint8_t {
    opening,  // Whitespace so far, from `mark_` on.
    held,     // Prose or a scalar, from `mark_` on.
    document,
    closing_fence,
    after_fence,  // Whitespace so far.
    afterword,
    later_fence,  // An unnamed fence has opened in the afterword.
  };

  bool read_opening(std::string_view text) {
    const bool has_opened = skip(json::whitespace, text);
    if (position_ - mark_ > guards_.whitespace_bytes) {
      const json::syntax_error runaway{json::syntax_error::kind::runaway_whitespace, mark_};
      return refuse(fault::kind::runaway, mark_, describe(runaway, text, {}, guards_),
                    "whitespace_bytes");
    }
    if (!has_opened) return true;
    if (std::string_view{"{[\""}.find(text[position_]) != npos) {
      begin_document(position_);
    } else {
      stage_ = stage::held;
      mark_ = position_;
      fence_.reset(position_);
    }
    return true;
  }

  bool read_held(std::string_view text) {
    const auto content = fence_.find(text);
    if (!tools_offered_ && content.value_or(text.size()) - mark_ > guards_.prose_bytes) {
      return refuse(
          fault::kind::runaway, mark_,
          fmt::format("prose runs for over {} bytes with no document (guards.prose_bytes)",
                      guards_.prose_bytes),
          "prose_bytes");
    }
    if (content) {
      is_fenced_ = true;
      begin_document(*content);
    }
    return true;
  }

  void begin_document(std::size_t offset) {
    stage_ = stage::document;
    document_.start_at(offset);
  }

  bool read_document(const json::text_buffer& text, const event_sink& sink) {
    if (document_.read(text, sink)) [[likely]]
      return true;
    const auto rest = document_.trailing_content();
    if (!is_fenced_ || !rest || text.view()[*rest] != '`') return false;
    stage_ = stage::closing_fence;
    position_ = *rest;
    return read_afterword(text.view());
  }

  /// Prose after the closing fence is ignored, but a second document leaves the answer in doubt.
  bool read_afterword(std::string_view text) {
    for (;;) {
      if (stage_ == stage::afterword) {
        const auto content = fence_.find(text);
        if (!content) return true;
        if (fence_.was_named()) return refuse_second_document(*content);
        stage_ = stage::later_fence;
        position_ = *content;
      }
      if (stage_ == stage::closing_fence) {
        if (!skip("`", text)) return true;
        stage_ = stage::after_fence;
        fence_.reset(position_);
      }
      if (!skip(json::whitespace, text)) return true;
      if (text[position_] == '{' || text[position_] == '[')
        return refuse_second_document(position_);
      if (stage_ == stage::later_fence) fence_.skip_fence();
      stage_ = stage::afterword;
    }
  }

  /// Moves past any of `characters`. Returns false if that reaches the end of the text.
  bool skip(std::string_view characters, std::string_view text) {
    position_ = std::min(text.find_first_not_of(characters, position_), text.size());
    return position_ != text.size();
  }

  bool refuse_second_document(std::size_t offset) {
    return refuse(fault::kind::malformed, offset, "a second document follows the first");
  }

  bool refuse(fault::kind what, std::size_t offset, std::string message, std::string keyword = {}) {
    fault_ = {what, {}, offset, std::move(keyword), std::move(message)};
    return false;
  }

  stage stage_ = stage::opening;
  json_document document_;
  fence_finder fence_{"json"};
  runnel::guards guards_;
  std::size_t mark_ = 0;
  std::size_t position_ = 0;
  bool tools_offered_;
  bool is_fenced_ = false;
  std::optional<runnel::fault> fault_;
};

}  // namespace

constinit const format json{"json", "application/json", true, true, open<json_reply>};

}  // namespace runnel::formats
