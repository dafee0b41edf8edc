#pragma once

// The assembler's state machine. It is a header so that a handler's calls are inlined into it.

#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include <runnel/json/assembler.hpp>
#include <runnel/json/escape.hpp>

// A pass is one function once compiled, which keeps its cursor in registers and turns each change
// of state into a direct jump.
#define RUNNEL_STEP [[gnu::always_inline]]

namespace runnel::json {

/// One run over the new text. Each step consumes a little and returns the next state. The NUL
/// after the text fails every step's first test, so the end costs nothing until it is reached.
template <class Handler>
class assembler::pass {
 public:
  pass(assembler& owner, const text_buffer& text, Handler& to)
      : self_(owner),
        to_(to),
        text_(text.data()),
        start_(text_ + owner.position_),
        end_(text_ + text.size()),
        at_(start_) {}

  RUNNEL_STEP bool run() {
    state next = self_.state_;
    if (next == state::in_number) next = read_number(self_.number_, text_ + self_.token_begin_);
    // In the order of the grammar, so that each step falls into the one that usually follows it.
    while (next < state::suspended) {
      if (next == state::first_key) next = read_first_key();
      if (next == state::key) next = read_key();
      if (next == state::in_key) [[unlikely]]
        next = resume_key();
      if (next == state::colon) next = read_colon();
      if (next == state::value) next = read_value();
      if (next == state::in_string) [[unlikely]]
        next = resume_string();
      if (next == state::first_item) next = read_first_item();
      if (next == state::separator) next = read_separator();
      if (next == state::trailing) [[unlikely]]
        next = read_trailing();
    }
    return next == state::suspended;
  }

  /// Only the end of the text can end a number at the root.
  bool finish() {
    if (self_.state_ == state::in_number && self_.depth_ == 0 && self_.number_.is_whole()) {
      self_.state_ = deliver_number(self_.number_, text_ + self_.token_begin_);
    }
    if (self_.state_ == state::halted) return false;
    if (self_.is_whole()) return true;
    self_.give_up(error::unfinished, offset(end_));
    return false;
  }

 private:
  using error = syntax_error::kind;

  // Structure

  RUNNEL_STEP state read_value() {
    if (!skip_whitespace()) return no_token(state::value);
    const char first = *at_;
    if (first == '"') return read_string();
    if (starts_a_number[static_cast<unsigned char>(first)]) return read_number({}, at_);
    if (first == '{') return open(type::object);
    if (first == '[') return open(type::array);
    return read_literal();
  }

  RUNNEL_STEP state read_first_item() {
    if (!skip_whitespace()) return no_token(state::first_item);
    return *at_ == ']' ? close(type::array) : state::value;
  }

  RUNNEL_STEP state read_first_key() {
    if (!skip_whitespace()) return no_token(state::first_key);
    return *at_ == '}' ? close(type::object) : state::key;
  }

  RUNNEL_STEP state read_colon() {
    if (!skip_whitespace()) return no_token(state::colon);
    if (*at_ != ':') [[unlikely]]
      return give_up(state::colon, error::expected_colon, at_);
    ++at_;
    return state::value;
  }

  RUNNEL_STEP state read_separator() {
    if (!skip_whitespace()) return no_token(state::separator);
    path_step& step = self_.steps_[self_.depth_ - 1];
    if (step.is_index()) {
      if (*at_ == ',') {
        ++at_;
        step = path_step{step.index() + 1};
        return state::value;
      }
      if (*at_ == ']') return close(type::array);
    } else {
      if (*at_ == ',') {
        ++at_;
        return state::key;
      }
      if (*at_ == '}') return close(type::object);
    }
    return give_up(state::separator, error::expected_separator, at_);
  }

  RUNNEL_STEP state read_trailing() {
    if (!skip_whitespace()) return no_token(state::trailing);
    return give_up(state::trailing, error::trailing_content, at_);
  }

  RUNNEL_STEP state open(type kind) {
    if (self_.depth_ == self_.steps_.size() && !self_.deepen()) [[unlikely]] {
      return give_up(state::value, error::too_deep, at_);
    }
    const char* const bracket = at_++;
    const verdict answer = to_.on_begin(since(bracket), kind);
    if (answer == verdict::refuse) [[unlikely]]
      return halt();
    const bool is_array = kind == type::array;
    self_.containers_[self_.depth_] = {offset(bracket), self_.keys_.open()};
    self_.steps_[self_.depth_++] = is_array ? path_step{0} : path_step{""};
    self_.delivered_ = offset(at_);
    if (answer == verdict::stop) [[unlikely]]
      return halt();
    return is_array ? state::first_item : state::first_key;
  }

  RUNNEL_STEP state close(type kind) {
    ++at_;
    // It stays open, as far as the partial goes, unless the handler returns and accepts its end.
    const std::size_t level = self_.depth_ - 1;
    const container& closing = self_.containers_[level];
    const location whole{{self_.steps_.data(), level}, closing.begin, offset(at_)};
    const verdict answer = to_.on_end(whole, kind);
    if (answer == verdict::refuse) [[unlikely]] {
      self_.halt(level);
      return state::halted;
    }
    self_.depth_ = level;
    if (kind == type::object) self_.keys_.close(closing.keys);
    return after_value(answer);
  }

  RUNNEL_STEP state after_value(verdict answer) {
    if (answer != verdict::refuse) [[likely]]
      self_.delivered_ = offset(at_);
    if (answer != verdict::proceed) [[unlikely]]
      return halt();
    return self_.depth_ != 0 ? state::separator : state::trailing;
  }

  // Keys and strings. One that arrives whole and has no escape is a view of the text.

  RUNNEL_STEP state read_key() {
    if (!skip_whitespace()) return no_token(state::key);
    if (*at_ != '"') [[unlikely]]
      return give_up(state::key, error::expected_key, at_);
    const char* const quote = at_;
    at_ = find(self_.string_stops_, quote + 1);
    if (*at_ == '"') [[likely]]
      return deliver_key(quote, {quote + 1, at_++});
    self_.token_begin_ = offset(quote);
    return state::in_key;
  }

  RUNNEL_STEP state resume_key() {
    const std::string_view key = extend_string();
    if (*at_ != '"') return string_stalled(state::in_key);
    ++at_;
    const bool is_copy = std::exchange(self_.has_escape_, false);
    return deliver_key(text_ + self_.token_begin_, is_copy ? self_.keys_.keep(key) : key);
  }

  RUNNEL_STEP state deliver_key(const char* quote, std::string_view key) {
    const std::size_t level = self_.depth_ - 1;
    self_.steps_[level] = path_step{key};
    if (!self_.keys_.insert(self_.containers_[level].keys, key)) [[unlikely]] {
      return give_up(state::colon, error::repeated_key, quote);
    }
    if (to_.on_key(since(quote), key) != verdict::proceed) [[unlikely]]
      return halt();
    return state::colon;
  }

  RUNNEL_STEP state read_string() {
    const char* const quote = at_++;
    if (to_.on_string_begin(since(quote)) != verdict::proceed) [[unlikely]]
      return halt();
    const char* const stop = find(self_.string_stops_, at_);
    if (*stop == '"') [[likely]] {
      const std::string_view whole{at_, stop};
      at_ = stop + 1;
      return deliver_string(quote, whole, whole);
    }
    self_.token_begin_ = offset(quote);
    return state::in_string;
  }

  RUNNEL_STEP state resume_string() {
    const char* const quote = text_ + self_.token_begin_;
    const std::size_t shown = self_.has_escape_ ? self_.unescaped_.size() : at_ - (quote + 1);
    const std::string_view so_far = extend_string();
    const std::string_view piece{so_far.data() + shown, so_far.size() - shown};
    if (*at_ == '"') {
      ++at_;
      self_.has_escape_ = false;
      return deliver_string(quote, piece, so_far);
    }
    if (!piece.empty() && to_.on_text(since(quote), piece, false) != verdict::proceed) {
      return halt();
    }
    return string_stalled(state::in_string);
  }

  RUNNEL_STEP state deliver_string(const char* quote, std::string_view last_piece,
                                   std::string_view whole) {
    if (!last_piece.empty() && to_.on_text(since(quote), last_piece, true) != verdict::proceed)
        [[unlikely]] {
      return halt();
    }
    return after_value(to_.on_string(since(quote), whole));
  }

  /// Moves on through the current string as far as it can be read, and returns all of it so far.
  RUNNEL_STEP std::string_view extend_string() {
    const char* const content = text_ + self_.token_begin_ + 1;
    text_buffer& copy = self_.unescaped_;
    for (;;) {
      const char* const stop = find(self_.string_stops_, at_);
      if (self_.has_escape_) copy.append({at_, stop});
      at_ = stop;
      if (*stop != '\\') break;
      const escape next = read_escape(stop, end_);
      if (next.state != escape::status::whole) break;
      if (!std::exchange(self_.has_escape_, true)) {
        copy.clear();
        copy.append({content, stop});
      }
      append_utf8(copy, next.character);
      at_ += next.size;
    }
    return self_.has_escape_ ? copy.view() : std::string_view{content, at_};
  }

  /// `extend_string` stopped short of a closing quote.
  RUNNEL_STEP state string_stalled(state in) {
    if (at_ == end_) [[likely]]
      return suspend(in);
    if (*at_ != '\\') return give_up(in, error::control_character, at_);
    const escape::status why = read_escape(at_, end_).state;
    if (why == escape::status::cut) return suspend(in);
    const bool is_malformed = why == escape::status::malformed;
    return give_up(in, is_malformed ? error::malformed_escape : error::lone_surrogate, at_);
  }

  // Numbers and literals

  RUNNEL_STEP state read_number(number_scanner scanner, const char* first) {
    at_ = scanner.scan(at_);
    if (static_cast<std::size_t>(at_ - first) > self_.guards_.number_bytes) [[unlikely]] {
      return give_up(state::in_number, error::runaway_number, first);
    }
    if (scanner.is_whole() && ends_a_number[static_cast<unsigned char>(*at_)]) [[likely]] {
      return deliver_number(scanner, first);
    }
    if (at_ != end_) return give_up(state::in_number, error::malformed_number, first);
    self_.number_ = scanner;
    self_.token_begin_ = offset(first);
    return suspend(state::in_number);
  }

  RUNNEL_STEP state deliver_number(const number_scanner& scanner, const char* first) {
    return after_value(to_.on_number(since(first), scanner.value({first, at_})));
  }

  RUNNEL_STEP state read_literal() {
    const char* const first = at_;
    // Which boolean comes is anyone's guess, so no branch depends on it.
    const bool is_false = *first == 'f';
    const char* const last_letters = &"truealse"[4 * is_false];
    if (std::memcmp(first + is_false, last_letters, 4) == 0) {
      at_ += 4 + is_false;
      return after_value(to_.on_boolean(since(first), !is_false));
    }
    if (std::memcmp(first, "null", 4) == 0) {
      at_ += 4;
      return after_value(to_.on_null(since(first)));
    }
    for (const std::string_view word : {"true", "false", "null"}) {
      if (word.starts_with({first, end_})) return suspend(state::value);
    }
    return give_up(state::value, error::expected_value, first);
  }

  static constexpr auto byte_set = [](std::string_view members) {
    std::array<bool, 256> table{};
    for (const char c : members) table[c] = true;
    return table;
  };
  // A table, since a branch on the sign would be mispredicted.
  static constexpr auto starts_a_number = byte_set("-0123456789");
  static constexpr auto ends_a_number = byte_set(",]} \t\r\n");

  // The cursor

  /// Returns false, with the cursor unmoved, at the end of the text or of the guard's patience.
  RUNNEL_STEP bool skip_whitespace() {
    if (static_cast<unsigned char>(*at_) > ' ') [[likely]]
      return true;
    const char* const token = find(self_.solid_, at_);
    if (token == end_ || whitespace_before(token) > self_.guards_.whitespace_bytes) return false;
    at_ = token;
    return true;
  }

  RUNNEL_STEP state no_token(state in) {
    const char* const token = find(self_.solid_, at_);
    const std::size_t whitespace = whitespace_before(token);
    if (whitespace > self_.guards_.whitespace_bytes) [[unlikely]] {
      return give_up(in, error::runaway_whitespace, token - whitespace);
    }
    at_ = token;
    return suspend(in, whitespace);
  }

  /// The length of the run that the cursor is in, earlier passes included.
  RUNNEL_STEP std::size_t whitespace_before(const char* token) const {
    return (token - at_) + (at_ == start_ ? self_.whitespace_ : 0);
  }

  /// The first byte at or after `from` that `marks` has a bit for.
  RUNNEL_STEP const char* find(const std::vector<std::uint64_t>& marks, const char* from) const {
    for (;; from += 56) {  // A load from any byte of the map shows at least 57 bits.
      const auto bit = static_cast<std::size_t>(from - start_);
      std::uint64_t ahead = 0;
      std::memcpy(&ahead, reinterpret_cast<const char*>(marks.data()) + bit / 8, sizeof ahead);
      ahead >>= bit % 8;
      if (ahead != 0) [[likely]]
        return from + std::countr_zero(ahead);
    }
  }

  RUNNEL_STEP state suspend(state in, std::size_t whitespace = 0) {
    self_.state_ = in;
    self_.position_ = offset(at_);
    self_.whitespace_ = whitespace;
    return state::suspended;
  }

  RUNNEL_STEP state halt() {
    self_.halt(self_.depth_);
    return state::halted;
  }

  RUNNEL_STEP state give_up(state in, error what, const char* where) {
    self_.state_ = in;
    self_.give_up(what, offset(where));
    return state::halted;
  }

  RUNNEL_STEP std::size_t offset(const char* place) const { return place - text_; }

  RUNNEL_STEP location since(const char* first) const {
    return {self_.path(), offset(first), offset(at_)};
  }

  assembler& self_;
  Handler& to_;
  const char* const text_;
  const char* const start_;
  const char* const end_;
  const char* at_;
};

template <handler Handler>
RUNNEL_STEP inline bool assembler::feed(const text_buffer& text, Handler& to) {
  follow(text);
  return pass<Handler>{*this, text, to}.run();
}

template <handler Handler>
bool assembler::finish(const text_buffer& text, Handler& to) {
  if (text.data() != text_) mend_views(text.data());
  return pass<Handler>{*this, text, to}.finish();
}

}  // namespace runnel::json

#undef RUNNEL_STEP
