// The YAML format: libyaml's events are written as JSON, which the JSON reader then reads.

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <unordered_map>
#include <vector>

#include <runnel/formats/json_document.hpp>
#include <runnel/json/characters.hpp>
#include <runnel/json/text.hpp>
#include <runnel/markup/fenced_reader.hpp>
#include <runnel/markup/formats.hpp>
#include <runnel/markup/yaml_events.hpp>
#include <runnel/markup/yaml_scalar.hpp>

namespace runnel::markup {
namespace {

using formats::event_sink;
constexpr auto npos = std::string_view::npos;
constexpr std::string_view fence = "```";

std::string_view view(const yaml_char_t* text) {
  return text == nullptr ? "" : reinterpret_cast<const char*>(text);
}

std::string minified(std::string_view document) {
  std::string out;
  json::append_minified(out, document);
  return out;
}

/// Where a line of `text` opens a fence that no later line closes.
std::size_t unpaired_fence(std::string_view text) {
  std::size_t unpaired = npos;
  for (auto at = text.find(fence); at != npos; at = text.find(fence, at + fence.size())) {
    const std::string_view before = text.substr(0, at);
    const bool starts_line = before.substr(0, before.find_last_not_of(" \t") + 1).ends_with('\n');
    if (starts_line) unpaired = unpaired == npos ? at : npos;
  }
  return unpaired;
}

class yaml_reader final : public fenced_reader {
 public:
  explicit yaml_reader(const formats::reader_options& options)
      : fenced_reader(options, formats::fence_finder{"yaml", "yml"}, ""),
        json_reader_(options),
        max_bytes_(options.limits.document_bytes) {}

  [[nodiscard]] std::string_view value(const json::text_buffer& /*text*/) const override {
    return value_;
  }

  [[nodiscard]] std::string partial(const json::text_buffer& /*text*/) const override {
    return has_begun() ? minified(json_reader_.partial(json_)) : std::string{};
  }

 private:
  /// Aliases may add this much, and so much more for each character of YAML.
  static constexpr std::size_t free_alias_bytes = 1 << 20;
  static constexpr std::size_t alias_bytes_per_character = 16;

  /// Where a node's JSON lies. Its end is `npos` while it is open.
  struct extent {
    std::size_t begin;
    std::size_t end;
  };

  struct collection {
    bool is_mapping;
    std::size_t begin;
    extent* anchor;
    std::size_t nodes = 0;  ///< Keys count too.
  };

  /// "Here it is:" is YAML too, so a first line is prose if a fence follows it, or if it has
  /// nothing of a mapping or comment. libyaml could yield no value before the next line anyway.
  opening classify(std::string_view text, std::size_t seen) override {
    if (std::string_view{"-{[\"'%&!|?"}.find(text.front()) != npos) return opening::document;
    if (text.front() == '`') return opening::prose;
    if (seen == 0 || first_line_ == npos) first_line_ = text.find('\n', seen);
    const std::size_t second =
        text.find_first_not_of(json::whitespace, std::max(first_line_, seen));
    if (second == npos) return opening::undecided;
    const std::string_view line = json::trimmed(text.substr(0, first_line_));
    const bool is_yaml = line.starts_with('#') || line.ends_with(':') || line.find(": ") != npos ||
                         line.find(":\t") != npos || line.starts_with('>');
    return is_yaml && text[second] != '`' ? opening::document : opening::prose;
  }

  void begin_document() override {
    events_.emplace();
    json_.clear();
    json_reader_.reset();
    open_.clear();
    anchors_.clear();
    cleared_ = indent_ = alias_bytes_ = 0;
    margin_ = npos;
  }

  bool read_document(std::string_view document, const event_sink& sink) override {
    if (!is_fenced()) return pump(document, false, sink);
    if (!find_closing_fence(document)) return pump(document.substr(0, cleared_), false, sink);
    if (!read_to_end(document.substr(0, cleared_), sink)) return false;
    close_fence(cleared_);
    return true;
  }

  /// Moves `cleared_` on, but not past backticks that are the closing fence or may yet become it.
  /// Those that are indented further than some earlier line may be part of a scalar.
  bool find_closing_fence(std::string_view document) {
    while (cleared_ < document.size()) {
      const std::string_view next = document.substr(cleared_, fence.size());
      if (indent_ != npos) {
        if (next.starts_with(' ')) {
          ++indent_;
          ++cleared_;
          continue;
        }
        if (indent_ <= margin_ && fence.starts_with(next)) return next == fence;
        if (!next.starts_with('\n') && !next.starts_with('\r'))
          margin_ = std::min(margin_, indent_);
      }
      const std::size_t line_end = document.find('\n', cleared_);
      indent_ = line_end == npos ? npos : 0;
      cleared_ = line_end == npos ? document.size() : line_end + 1;
    }
    return false;
  }

  bool finish_document(std::string_view document, const event_sink& sink) override {
    if (is_fenced()) {
      // No fence closed it, so one that was meant to would become part of a scalar.
      const std::size_t at = json::trimmed(document).ends_with(fence) ? document.rfind(fence)
                                                                      : unpaired_fence(document);
      if (at != npos) return refuse(misplaced_fence(at));
    }
    return read_to_end(document, sink);
  }

  bool read_to_end(std::string_view document, const event_sink& sink) {
    if (!pump(document, true, sink)) return false;
    if (json_.empty()) return refuse(formats::no_document(document.size()));
    if (!json_reader_.finish(json_, sink)) return pass_on_fault(document.size());
    value_ = minified(json_reader_.value(json_));
    return true;
  }

  bool pump(std::string_view document, bool is_all, const event_sink& sink) {
    for (;;) {
      const yaml_events::status status = events_->next(document, is_all);
      if (status == yaml_events::status::starved) return true;
      if (status == yaml_events::status::failed) {
        const std::size_t at = events_->problem_offset(document);
        return refuse({.what = is_all && at == document.size() ? fault::kind::unfinished
                                                               : fault::kind::malformed,
                       .offset = at,
                       .message = fmt::format("the YAML is malformed: {}", events_->problem())});
      }
      const yaml_event_t& next = events_->event();
      if (next.type == YAML_STREAM_END_EVENT) return true;
      const auto offset = [&] { return yaml_events::offset_of(next.start_mark, document); };
      piece_.clear();
      if (auto found = translate(next)) {
        found->offset = offset();
        return refuse(std::move(*found));
      }
      json_.append(piece_);
      if (!json_reader_.read(json_, sink)) return pass_on_fault(offset());
    }
  }

  /// Puts the event's JSON in `piece_`.
  std::optional<runnel::fault> translate(const yaml_event_t& next) {
    switch (next.type) {
      case YAML_DOCUMENT_START_EVENT:
        if (!json_.empty()) return formats::second_document();
        break;
      case YAML_MAPPING_START_EVENT:
        return open(true, view(next.data.mapping_start.anchor), view(next.data.mapping_start.tag));
      case YAML_SEQUENCE_START_EVENT:
        return open(false, view(next.data.sequence_start.anchor),
                    view(next.data.sequence_start.tag));
      case YAML_MAPPING_END_EVENT:
      case YAML_SEQUENCE_END_EVENT: close(); break;
      case YAML_SCALAR_EVENT: return scalar(next);
      case YAML_ALIAS_EVENT: return alias(view(next.data.alias.anchor), next.start_mark.index);
      default: break;
    }
    return std::nullopt;
  }

  std::optional<runnel::fault> open(bool is_mapping, std::string_view anchor,
                                    std::string_view tag) {
    if (separate()) return malformed("a key must be a scalar");
    if (!tag.empty() && tag != "!" &&
        tag != std::string{core_tags} + (is_mapping ? "map" : "seq")) {
      return malformed("the tag on a collection names no JSON type that fits it");
    }
    open_.push_back({is_mapping, written(), mark(anchor, {written(), npos})});
    piece_ += is_mapping ? '{' : '[';
    return std::nullopt;
  }

  void close() {
    const collection& closing = open_.back();
    piece_ += closing.is_mapping ? '}' : ']';
    // A node inside it may have taken over the anchor's name.
    if (closing.anchor != nullptr && closing.anchor->begin == closing.begin) {
      closing.anchor->end = written();
    }
    open_.pop_back();
  }

  std::optional<runnel::fault> scalar(const yaml_event_t& next) {
    const auto& data = next.data.scalar;
    const std::string_view text{reinterpret_cast<const char*>(data.value), data.length};
    const bool is_plain = data.style == YAML_PLAIN_SCALAR_STYLE;
    if (open_.empty() && is_plain && text.empty()) return formats::no_document();
    if (is_plain && is_fenced() && unpaired_fence(events_->scalar_source()) != npos)
      return misplaced_fence();
    const bool is_key = separate();
    const std::size_t begin = written();
    if (const auto done = append_scalar(piece_, text, is_key ? "!" : view(data.tag), is_plain);
        !done) {
      return malformed(done.error().message);
    }
    // The JSON reader holds a number back until it sees what follows.
    if (!piece_.ends_with('"')) piece_ += ' ';
    mark(view(data.anchor), {begin, written()});
    return std::nullopt;
  }

  std::optional<runnel::fault> alias(std::string_view name, std::size_t characters_read) {
    const auto found = anchors_.find(std::string{name});
    if (found == anchors_.end() || found->second.end == npos) {
      return malformed(fmt::format("the alias {} names no finished node",
                                   json::quote(json::first_bytes(name, 60))));
    }
    const auto [begin, end] = found->second;
    const std::string_view copy = json_.view().substr(begin, end - begin);
    alias_bytes_ += copy.size();
    if (alias_bytes_ > free_alias_bytes + alias_bytes_per_character * characters_read ||
        json_.size() + copy.size() > max_bytes_) {
      return runnel::fault{
          .what = fault::kind::limit,
          .keyword = "aliases",
          .message = fmt::format("aliases expand beyond {} bytes plus {} times the text, or beyond "
                                 "limits.document_bytes",
                                 free_alias_bytes, alias_bytes_per_character)};
    }
    if (separate() && !copy.starts_with('"')) return malformed("a key's alias must be a string");
    piece_ += copy;
    return std::nullopt;
  }

  /// Writes what goes before the next node. Returns whether that node is a key.
  bool separate() {
    if (open_.empty()) return false;
    collection& parent = open_.back();
    const bool is_key = parent.is_mapping && parent.nodes % 2 == 0;
    if (parent.nodes++ > 0) piece_ += parent.is_mapping && !is_key ? ':' : ',';
    return is_key;
  }

  extent* mark(std::string_view anchor, extent where) {
    return anchor.empty() ? nullptr : &(anchors_[std::string{anchor}] = where);
  }

  [[nodiscard]] std::size_t written() const { return json_.size() + piece_.size(); }

  static runnel::fault malformed(std::string message) { return {.message = std::move(message)}; }
  static runnel::fault misplaced_fence(std::size_t offset = 0) {
    return {
        .offset = offset,
        .message = "the closing fence must start a line, indented no further than the document"};
  }

  /// The JSON reader's offsets mean nothing in the YAML.
  bool pass_on_fault(std::size_t offset) {
    auto found = json_reader_.fault();
    if (!found) return false;
    found->offset = offset;
    return refuse(std::move(*found));
  }

  formats::json_document json_reader_;
  std::size_t max_bytes_;
  std::optional<yaml_events> events_;
  std::size_t first_line_ = npos;
  std::size_t cleared_ = 0;    ///< How much of a fenced document is known to precede its fence.
  std::size_t indent_ = 0;     ///< Of the line at `cleared_`; `npos` once past its indentation.
  std::size_t margin_ = npos;  ///< The least indentation of the lines before it.

  json::text_buffer json_;
  std::string piece_;
  std::string value_;
  std::vector<collection> open_;
  std::unordered_map<std::string, extent> anchors_;
  std::size_t alias_bytes_ = 0;
};

}  // namespace
}  // namespace runnel::markup

constinit const runnel::format runnel::formats::yaml{"yaml", "application/yaml", true, true,
                                                     open<markup::yaml_reader>};
