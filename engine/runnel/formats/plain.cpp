// The two formats whose document is one string: free text, and a word from a list.

#include <fmt/core.h>

#include <algorithm>

#include <runnel/formats/format.hpp>
#include <runnel/formats/reader.hpp>
#include <runnel/json/characters.hpp>
#include <runnel/json/text.hpp>
#include <runnel/schema/validator.hpp>

namespace runnel::formats {
namespace {

class string_reader : public reader {
 public:
  std::optional<runnel::fault> fault() const final { return fault_; }

  void reset() final {
    position_ = 0;
    fault_.reset();
  }

 protected:
  static bool deliver(event_kind kind, std::string_view string, const event_sink& sink) {
    const detail::event_fields fields{.kind = kind, .type = json::type::string, .text = string};
    return sink.handler(event{fields}) == flow::proceed;
  }

  bool refuse(runnel::fault found) {
    fault_ = std::move(found);
    return false;
  }

  bool refuse_as_empty() {
    return refuse({.what = fault::kind::unfinished, .message = "the reply holds no text"});
  }

  std::size_t position_ = 0;

 private:
  std::optional<runnel::fault> fault_;
};

class text_reader final : public string_reader {
 public:
  explicit text_reader(const reader_options& /*options*/) {}

  bool read(const json::text_buffer& text, const event_sink& sink) override {
    const std::string_view piece = text.view().substr(std::exchange(position_, text.size()));
    return piece.empty() || deliver(event_kind::text, piece, sink);
  }

  bool finish(const json::text_buffer& text, const event_sink& sink) override {
    return text.empty() ? refuse_as_empty() : deliver(event_kind::value, text.view(), sink);
  }

  std::string_view value(const json::text_buffer& text) const override { return text.view(); }
};

/// Shows nothing until the model has finished, since one word may be the start of another.
class enum_reader final : public string_reader {
 public:
  explicit enum_reader(const reader_options& options)
      : validator_(*options.schema),
        words_(options.schema->words()),
        max_whitespace_(options.guards.whitespace_bytes),
        may_be_prose_(options.tools_offered) {
    std::ranges::sort(words_);
  }

  bool read(const json::text_buffer& text, const event_sink& /*sink*/) override {
    if (may_be_prose_) return true;
    const std::string_view so_far = written(text);
    if (text.size() - position_ - so_far.size() > max_whitespace_) {
      return refuse({fault::kind::runaway,
                     {},
                     position_,
                     "whitespace_bytes",
                     fmt::format("whitespace runs for over {} bytes (guards.whitespace_bytes)",
                                 max_whitespace_)});
    }
    const auto next = std::lower_bound(words_.begin(), words_.end(), so_far);
    return (next != words_.end() && next->starts_with(so_far)) || refuse_as_unlisted(so_far);
  }

  bool finish(const json::text_buffer& text, const event_sink& sink) override {
    const std::string_view word = written(text);
    if (word.empty()) return refuse_as_empty();
    if (!std::binary_search(words_.begin(), words_.end(), word)) return refuse_as_unlisted(word);
    validator_.reset();
    if (!validator_.begin_string() || !validator_.string(word)) {
      const validation::violation& found = validator_.violation();
      return refuse({fault::kind::schema, {}, position_, found.keyword, found.message});
    }
    return deliver(event_kind::value, word, sink);
  }

  void skip_prose(const json::text_buffer& text) override { position_ = text.size(); }

  std::string_view value(const json::text_buffer& text) const override { return written(text); }

 private:
  std::string_view written(const json::text_buffer& text) const {
    return json::trimmed(text.view().substr(position_));
  }

  bool refuse_as_unlisted(std::string_view found) {
    constexpr std::size_t words_shown = 8;
    constexpr std::size_t bytes_shown = 60;
    std::string listed;
    for (std::size_t i = 0; i < std::min(words_.size(), words_shown); ++i) {
      listed += (i == 0 ? "" : ", ") + json::quote(words_[i]);
    }
    if (words_.size() > words_shown) listed += "...";
    return refuse({fault::kind::schema,
                   {},
                   position_,
                   "enum",
                   fmt::format("expected one of {}, found {}", listed,
                               json::quote(json::first_bytes(found, bytes_shown)))});
  }

  validation::validator validator_;
  std::vector<std::string> words_;
  std::size_t max_whitespace_;
  bool may_be_prose_;
};

}  // namespace

constinit const format text{"text", "text/plain", false, false, open<text_reader>};
constinit const format enumeration{"enum", "text/x.enum", true, false, open<enum_reader>};

}  // namespace runnel::formats
