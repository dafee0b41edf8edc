#include <runnel/typed/tape.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <functional>
#include <unordered_map>
#include <vector>

#include <runnel/formats/json_document.hpp>
#include <runnel/json/characters.hpp>
#include <runnel/json/text.hpp>

namespace runnel::detail {
namespace {

using kind = tape::kind;

bool opens(const tape::token& token) {
  return token.what == kind::array || token.what == kind::object;
}

bool passes(validation::validator& judge, const tape::token& token) {
  switch (token.what) {
    case kind::null: return judge.null();
    case kind::boolean: return judge.boolean(token.value != 0);
    case kind::number: return judge.number(token.number());
    case kind::string: return judge.begin_string() && judge.string(token.text());
    case kind::key: return judge.key(token.text());
    case kind::array: return judge.begin_array();
    case kind::object: return judge.begin_object();
    case kind::end: break;
  }
  return judge.end();
}

/// The path of the value `target`, in the document that starts at `first`.
std::string pointer_to(const tape::token* first, const tape::token* target) {
  std::vector<json::path_step> steps;
  for (const tape::token* at = first; at != target; ++at) {
    if (opens(*at)) {
      steps.emplace_back(0);
    } else if (at->what == kind::key) {
      steps.back() = json::path_step{at->text()};
    } else {
      if (at->what == kind::end) steps.pop_back();
      if (steps.back().is_index()) steps.back() = json::path_step{steps.back().index() + 1};
    }
  }
  return json::path{steps}.to_string();
}

}  // namespace

class tape::recorder {
 public:
  explicit recorder(const schema& of)
      : document_(
            {.schema = of, .guards = {.whitespace_bytes = SIZE_MAX, .number_bytes = SIZE_MAX}}) {}

  void record(std::string_view document, json::path origin) {
    origin_ = origin;
    status_ = {};
    tokens_.clear();
    open_.clear();
    unescaped_.clear();
    if (document.size() > UINT32_MAX) return reject("", "the document passes the limit of 4 GiB");
    if (!json::is_utf8(document)) return reject("", "the document is not UTF-8");
    text_.clear();
    text_.append(json::without_byte_order_mark(document));
    document_.reset();
    const auto on_event = [this](const event& next) { add(next); };
    const formats::event_sink sink{on_event};
    if (document_.read(text_, sink) && document_.finish(text_, sink)) return;
    const fault found = *document_.fault();
    reject(found.path, found.message);
  }

  std::size_t choose(std::span<const schema* const> alternatives, const token* next) {
    std::vector<validation::validator>& judges = judges_[alternatives.data()];
    while (judges.size() < alternatives.size()) judges.emplace_back(*alternatives[judges.size()]);
    standing_.clear();
    for (std::size_t index = 0; index < judges.size(); ++index) {
      judges[index].reset();
      standing_.push_back(index);
    }
    for (std::size_t depth = 0; standing_.size() > 1; ++next) {
      std::erase_if(standing_, [&](std::size_t index) { return !passes(judges[index], *next); });
      if (opens(*next)) ++depth;
      if (next->what == kind::end) --depth;
      if (depth == 0) break;
    }
    return standing_.front();
  }

  void reject(std::string_view pointer, std::string_view why) {
    if (!status_) return;
    const std::string place = origin_.to_string().append(pointer);
    status_ =
        fail(place.empty() ? std::string{why} : fmt::format("at {}: {}", json::quote(place), why));
  }

  [[nodiscard]] const token* first() const { return tokens_.data(); }
  [[nodiscard]] const expected<void>& status() const { return status_; }

 private:
  void add(const event& next) {
    if (next.kind() == event_kind::text) return;
    if (next.kind() == event_kind::end) {
      open_.pop_back();
      return add(kind::end);
    }
    if (!next.path().empty()) {
      ++tokens_[open_.back()].size;
      if (!next.path().back().is_index()) add(kind::key, lasting(next.path().back().key()));
    }
    switch (next.type()) {
      case json::type::null: return add(kind::null);
      case json::type::boolean: return add(kind::boolean, {}, next.boolean() ? 1 : 0);
      case json::type::number:
        return add(kind::number, next.number().digits(), next.number().significand(),
                   next.number().scale());
      case json::type::string: return add(kind::string, lasting(next.string()));
      default:
        open_.push_back(tokens_.size());
        return add(next.type() == json::type::array ? kind::array : kind::object);
    }
  }

  void add(kind what, std::string_view text = {}, std::int64_t value = 0, int scale = 0) {
    tokens_.emplace_back() = {what, static_cast<std::int8_t>(scale),
                              static_cast<std::uint32_t>(text.size()), text.data(), value};
  }

  /// Text without escapes is a view of the document, and needs no copy.
  std::string_view lasting(std::string_view text) {
    const bool is_view = !std::less{}(text.data(), text_.data()) &&
                         std::less{}(text.data(), text_.data() + text_.size());
    return is_view ? text : unescaped_.emplace_back(text);
  }

  formats::json_document document_;
  json::text_buffer text_;
  std::deque<std::string> unescaped_;
  std::vector<token> tokens_;
  std::vector<std::size_t> open_;

  std::unordered_map<const schema* const*, std::vector<validation::validator>> judges_;
  std::vector<std::size_t> standing_;

  json::path origin_;
  expected<void> status_;
};

tape::tape(const schema& of) : recorder_(std::make_unique<recorder>(of)) {}
tape::tape(tape&&) noexcept = default;
tape& tape::operator=(tape&&) noexcept = default;
tape::~tape() = default;

expected<void> tape::record(std::string_view document, json::path origin) {
  recorder_->record(document, origin);
  next_ = recorder_->first();
  return status();
}

std::size_t tape::choose(std::span<const schema* const> alternatives) {
  return recorder_->choose(alternatives, next_);
}

void tape::reject_last(std::string_view why) {
  if (recorder_->status()) recorder_->reject(pointer_to(recorder_->first(), next_ - 1), why);
}

expected<void> tape::status() const { return recorder_->status(); }

}  // namespace runnel::detail
