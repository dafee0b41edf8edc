#include <runnel/markup/fenced_reader.hpp>

#include <algorithm>
#include <utility>

#include <runnel/json/characters.hpp>

namespace runnel::markup {

fenced_reader::fenced_reader(const formats::reader_options& options, formats::fence_finder fence,
                             std::string_view openers)
    : prose_(options, fence, openers), guards_(options.guards) {}

bool fenced_reader::read(const json::text_buffer& text, const formats::event_sink& sink) {
  if (stage_ != stage::afterword) {
    // What stands before a runaway is read first, as it would be if the text had been cut there.
    const std::size_t end = scan_whitespace(text.view());
    if (!advance(text.view().substr(0, end), sink)) return false;
    if (end < text.size() && stage_ != stage::afterword) {
      fault_ = formats::runaway_whitespace(end - whitespace_, guards_);
      return false;
    }
  }
  if (stage_ == stage::afterword) fault_ = prose_.read_afterword(text.view());
  return !fault_;
}

bool fenced_reader::finish(const json::text_buffer& text, const formats::event_sink& sink) {
  if (stage_ == stage::blank) return refuse(formats::no_document());
  if (!has_begun()) {
    begin_at(origin_);
    if (!read(text, sink)) return false;
  }
  return stage_ == stage::afterword || finish_document(document_in(text.view()), sink);
}

void fenced_reader::skip_prose(const json::text_buffer& text) {
  if (!has_begun()) restart_at(text.size());
}

void fenced_reader::reset() { restart_at(0); }

void fenced_reader::close_fence(std::size_t offset) {
  stage_ = stage::afterword;
  size_ = offset;
  prose_.close_fence(start_ + offset);
}

bool fenced_reader::refuse(runnel::fault found) {
  found.offset += start_;
  fault_ = std::move(found);
  return false;
}

/// Where the text ends, or else where a run of whitespace passes its guard.
std::size_t fenced_reader::scan_whitespace(std::string_view text) {
  std::size_t at = scanned_;
  std::size_t run = whitespace_;
  for (; at < text.size(); ++at) {
    const std::size_t longer = static_cast<unsigned char>(text[at]) <= ' ' ? run + 1 : 0;
    if (longer > guards_.whitespace_bytes) break;
    run = longer;
  }
  whitespace_ = run;
  return scanned_ = at;
}

bool fenced_reader::advance(std::string_view text, const formats::event_sink& sink) {
  if (stage_ == stage::blank) {
    if (start_ == 0 && text.starts_with(json::byte_order_mark)) {
      start_ = origin_ = json::byte_order_mark.size();
    }
    start_ = std::min(text.find_first_not_of(json::whitespace, start_), text.size());
    if (start_ == text.size()) return true;
    stage_ = stage::undecided;
    prose_.reset(start_);
  }
  if (stage_ == stage::undecided) {
    const std::string_view held = text.substr(start_);
    const opening found = classify(held, std::exchange(classified_, held.size()));
    if (found == opening::prose) stage_ = stage::prose;
    if (found == opening::document) begin_at(origin_);  // YAML needs its first line's indentation.
  }
  if (stage_ == stage::prose && !read_prose(text)) return false;
  return stage_ != stage::document || read_document(document_in(text), sink);
}

bool fenced_reader::read_prose(std::string_view text) {
  fault_ = prose_.read_foreword(text);
  if (fault_) return false;
  if (const auto content = prose_.content()) begin_at(*content);
  return true;
}

void fenced_reader::begin_at(std::size_t offset) {
  stage_ = stage::document;
  start_ = offset;
  begin_document();
}

void fenced_reader::restart_at(std::size_t offset) {
  stage_ = stage::blank;
  origin_ = start_ = scanned_ = offset;
  size_ = std::string_view::npos;
  classified_ = whitespace_ = 0;
  prose_.reset();
  fault_.reset();
}

}  // namespace runnel::markup
