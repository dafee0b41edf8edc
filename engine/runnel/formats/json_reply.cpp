// The JSON format: finds the document among what a model may write around it.

#include <algorithm>
#include <utility>

#include <runnel/formats/fence.hpp>
#include <runnel/formats/format.hpp>
#include <runnel/formats/json_document.hpp>
#include <runnel/json/characters.hpp>
#include <runnel/json/text.hpp>

namespace runnel::formats {
namespace {

constexpr auto npos = std::string_view::npos;

class json_reply final : public reader {
 public:
  explicit json_reply(const reader_options& options)
      : document_(options), prose_(options, fence_finder{"json"}, "{["), guards_(options.guards) {}

  bool read(const json::text_buffer& text, const event_sink& sink) override {
    if (stage_ == stage::document) [[likely]]
      return read_document(text, sink);
    if (stage_ == stage::opening && !read_opening(text.view())) return false;
    if (stage_ == stage::held && !read_held(text.view())) return false;
    if (stage_ == stage::document) return read_document(text, sink);
    return stage_ < stage::document || passes(prose_.read_afterword(text.view()));
  }

  bool finish(const json::text_buffer& text, const event_sink& sink) override {
    if (stage_ == stage::opening) return refuse(no_document(text.size()));
    if (stage_ == stage::held) {
      // Checked first, so that prose such as "12 apples" delivers no 12.
      if (!json::is_valid(text.view().substr(mark_))) {
        return refuse({.offset = mark_, .message = "expected a JSON document, found prose"});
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
    afterword,
  };

  bool read_opening(std::string_view text) {
    position_ = std::min(text.find_first_not_of(json::whitespace, position_), text.size());
    if (position_ - mark_ > guards_.whitespace_bytes)
      return refuse(runaway_whitespace(mark_, guards_));
    if (position_ == text.size()) return true;
    if (std::string_view{"{[\""}.find(text[position_]) != npos) {
      begin_document(position_);
    } else {
      stage_ = stage::held;
      mark_ = position_;
      prose_.reset(position_);
    }
    return true;
  }

  bool read_held(std::string_view text) {
    if (!passes(prose_.read_foreword(text))) return false;
    if (const auto content = prose_.content()) {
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
    stage_ = stage::afterword;
    prose_.close_fence(*rest);
    return passes(prose_.read_afterword(text.view()));
  }

  bool passes(std::optional<runnel::fault> found) { return !found || refuse(std::move(*found)); }

  bool refuse(runnel::fault found) {
    fault_ = std::move(found);
    return false;
  }

  stage stage_ = stage::opening;
  json_document document_;
  prose_reader prose_;
  runnel::guards guards_;
  std::size_t mark_ = 0;
  std::size_t position_ = 0;
  bool is_fenced_ = false;
  std::optional<runnel::fault> fault_;
};

}  // namespace

constinit const format json{"json", "application/json", true, true, open<json_reply>};

}  // namespace runnel::formats
