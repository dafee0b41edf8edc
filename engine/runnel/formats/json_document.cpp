#include <runnel/formats/json_document.hpp>

#include <runnel/json/assembler_pass.hpp>

namespace runnel::formats {
namespace {

using json::location;
using json::type;
using json::verdict;

fault to_fault(const json::syntax_error& error) {
  using enum json::syntax_error::kind;
  const auto as = [&](fault::kind what, std::string keyword = {}) {
    return fault{.what = what, .offset = error.offset, .keyword = std::move(keyword)};
  };
  switch (error.what) {
    case repeated_key: return as(fault::kind::repeated_key);
    case unfinished: return as(fault::kind::unfinished);
    case too_deep: return as(fault::kind::limit, "depth");
    case runaway_whitespace: return as(fault::kind::runaway, "whitespace_bytes");
    case runaway_number: return as(fault::kind::runaway, "number_bytes");
    default: return as(fault::kind::malformed);
  }
}

}  // namespace

/// Shows each token to the validator, and then to the sink.
template <bool Validates>
class json_document::emitter {
 public:
  emitter(json_document& owner, const event_sink& sink) : self_(owner), sink_(sink) {}

  [[gnu::always_inline]] verdict on_begin(const location& at, type kind) {
    if (Validates && !(kind == type::array ? schema().begin_array() : schema().begin_object())) {
      return violated(at.begin);
    }
    return deliver(event_kind::begin, kind, at);
  }

  [[gnu::always_inline]] verdict on_end(const location& at, type kind) {
    if (Validates && !schema().end()) {
      return violated(at.begin);
    }
    return deliver(event_kind::end, kind, at);
  }

  [[gnu::always_inline]] verdict on_key(const location& at, std::string_view key) {
    return Validates && !schema().key(key) ? violated(at.begin) : verdict::proceed;
  }

  [[gnu::always_inline]] verdict on_string_begin(const location& at) {
    return Validates && !schema().begin_string() ? violated(at.begin) : verdict::proceed;
  }

  [[gnu::always_inline]] verdict on_text(const location& at, std::string_view piece, bool is_last) {
    if constexpr (Validates) {
      const bool is_withheld = schema().withholds_text();
      if (is_withheld && is_last) return verdict::proceed;
      if (const std::size_t admitted = schema().admit(piece); admitted != piece.size())
          [[unlikely]] {
        // What was still valid goes out, as it would have if the text had been cut there.
        const bool shows = !is_withheld && admitted != 0;
        const verdict answer =
            shows ? deliver_piece(at, piece.substr(0, admitted)) : verdict::proceed;
        return answer == verdict::proceed ? violated(at.begin) : answer;
      }
      if (is_withheld) return verdict::proceed;
    }
    return deliver_piece(at, piece);
  }

  [[gnu::always_inline]] verdict on_string(const location& at, std::string_view whole) {
    if (Validates && !schema().string(whole)) return violated(at.begin);
    self_.event_.text = whole;
    return deliver(event_kind::value, type::string, at);
  }

  [[gnu::always_inline]] verdict on_number(const location& at, const json::number& value) {
    self_.event_.number = value;
    if (Validates && !schema().number(self_.event_.number)) return violated(at.begin);
    return deliver(event_kind::value, type::number, at);
  }

  [[gnu::always_inline]] verdict on_boolean(const location& at, bool value) {
    if (Validates && !schema().boolean(value)) return violated(at.begin);
    self_.event_.boolean = value;
    return deliver(event_kind::value, type::boolean, at);
  }

  [[gnu::always_inline]] verdict on_null(const location& at) {
    if (Validates && !schema().null()) return violated(at.begin);
    return deliver(event_kind::value, type::null, at);
  }

 private:
  [[gnu::always_inline]] validation::validator& schema() { return *self_.validator_; }

  [[gnu::always_inline]] verdict deliver_piece(const location& at, std::string_view piece) {
    self_.event_.text = piece;
    return deliver(event_kind::text, type::string, at);
  }

  [[gnu::always_inline]] verdict deliver(event_kind kind, type of, const location& at) {
    detail::event_fields& fields = self_.event_;
    fields.kind = kind;
    fields.type = of;
    fields.path = at.path;
    if (kind == event_kind::value || kind == event_kind::end) {
      fields.source_begin = at.begin;
      fields.source_end = at.end;
    }
    if (sink_.handler(event{fields}) == flow::proceed) [[likely]]
      return verdict::proceed;
    return sink_.refused != nullptr && *sink_.refused ? verdict::refuse : verdict::stop;
  }

  [[gnu::always_inline]] verdict violated(std::size_t offset) {
    note_violation(self_, offset);
    return verdict::refuse;
  }

  [[gnu::cold, gnu::noinline]] static void note_violation(json_document& self, std::size_t offset) {
    const validation::violation& found = self.validator_->violation();
    self.fault_ = {fault::kind::schema, {}, offset, found.keyword, found.message};
  }

  json_document& self_;
  const event_sink& sink_;
};

json_document::json_document(const reader_options& options)
    : assembler_(options.limits, options.guards) {
  if (options.schema) validator_.emplace(*options.schema);
  event_.call = options.call;
}

template <bool Validates>
[[gnu::noinline]] bool json_document::feed(const json::text_buffer& text, const event_sink& sink) {
  emitter<Validates> to{*this, sink};
  return assembler_.feed(text, to) || note_halt(text);
}

bool json_document::read(const json::text_buffer& text, const event_sink& sink) {
  event_.source = &text;
  return validator_ ? feed<true>(text, sink) : feed<false>(text, sink);
}

bool json_document::finish(const json::text_buffer& text, const event_sink& sink) {
  event_.source = &text;
  const auto finish_with = [&](auto to) { return assembler_.finish(text, to) || note_halt(text); };
  return validator_ ? finish_with(emitter<true>{*this, sink})
                    : finish_with(emitter<false>{*this, sink});
}

bool json_document::note_halt(const json::text_buffer& text) {
  if (assembler_.error()) {
    fault_ = to_fault(*assembler_.error());
    fault_->message = assembler_.error_message(text);
  }
  if (fault_) fault_->path = assembler_.halted_at();
  return false;
}

std::string_view json_document::value(const json::text_buffer& text) const {
  return assembler_.delivered(text);
}

std::string json_document::partial(const json::text_buffer& text) const {
  return assembler_.partial(text);
}

void json_document::start_at(std::size_t offset) {
  assembler_.reset(offset);
  if (validator_) validator_->reset();
  fault_.reset();
}

std::optional<std::size_t> json_document::trailing_content() const {
  const auto& error = assembler_.error();
  if (!error || error->what != json::syntax_error::kind::trailing_content) return std::nullopt;
  return error->offset;
}

}  // namespace runnel::formats
