#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <runnel/json/key_stack.hpp>
#include <runnel/json/limits.hpp>
#include <runnel/json/number_scanner.hpp>
#include <runnel/json/path.hpp>
#include <runnel/json/syntax_error.hpp>
#include <runnel/json/text_buffer.hpp>
#include <runnel/json/type.hpp>

namespace runnel::json {

/// A handler's answer. Both `stop` and `refuse` halt the assembler for good; a refused token
/// counts as undelivered, and stays out of the partial.
enum class verdict : std::uint8_t { proceed, stop, refuse };

/// Where a token is: in the document, and as `[begin, end)` in the text. For a container that
/// closes, the range is the whole container.
struct location {
  json::path path;
  std::size_t begin;
  std::size_t end;
};

/// Views that a handler gets last only for the call. A string comes as `on_string_begin`, then
/// `on_text` for each piece that is not empty, then `on_string`.
template <class H>
concept handler = requires(H& h, const location& at, std::string_view text, const number& n) {
  { h.on_begin(at, type::object) } -> std::same_as<verdict>;
  { h.on_end(at, type::object) } -> std::same_as<verdict>;
  { h.on_key(at, text) } -> std::same_as<verdict>;
  { h.on_string_begin(at) } -> std::same_as<verdict>;
  { h.on_text(at, text, /*is_last=*/true) } -> std::same_as<verdict>;
  { h.on_string(at, text) } -> std::same_as<verdict>;
  { h.on_number(at, n) } -> std::same_as<verdict>;
  { h.on_boolean(at, true) } -> std::same_as<verdict>;
  { h.on_null(at) } -> std::same_as<verdict>;
};

/// Accepts everything. Derive from it, and hide the calls that matter.
struct default_handler {
  static verdict on_begin(const location&, type) { return verdict::proceed; }
  static verdict on_end(const location&, type) { return verdict::proceed; }
  static verdict on_key(const location&, std::string_view) { return verdict::proceed; }
  static verdict on_string_begin(const location&) { return verdict::proceed; }
  static verdict on_text(const location&, std::string_view, bool) { return verdict::proceed; }
  static verdict on_string(const location&, std::string_view) { return verdict::proceed; }
  static verdict on_number(const location&, const number&) { return verdict::proceed; }
  static verdict on_boolean(const location&, bool) { return verdict::proceed; }
  static verdict on_null(const location&) { return verdict::proceed; }
};

/// Parses one JSON document while its text grows, in place and without recursion.
///
/// - The text must be valid UTF-8 that grows by whole characters, in the same buffer.
/// - A token is delivered by the call that supplies the byte deciding it, and is final.
/// - Apart from where a string's pieces divide, nothing depends on how the text was cut.
/// - Work is linear: only an escape or a literal that was cut is looked at again.
/// - After a call has returned false, only `reset` revives it.
///
/// To call `feed` or `finish`, include <runnel/json/assembler_pass.hpp>.
class assembler {
 public:
  explicit assembler(const limits& bounds = {}, const guards& watch = {})
      : limits_(bounds), guards_(watch) {}

  /// Reads what was added to `text`. Returns false on an error, or when the handler halts it.
  template <handler Handler>
  [[nodiscard]] bool feed(const text_buffer& text, Handler& to);

  /// Declares that all the text has been fed. Fails unless the document is whole.
  template <handler Handler>
  [[nodiscard]] bool finish(const text_buffer& text, Handler& to);

  /// Readies it for a document that starts at `offset`, keeping its memory.
  void reset(std::size_t offset = 0);

  [[nodiscard]] const std::optional<syntax_error>& error() const { return error_; }
  [[nodiscard]] std::string error_message(const text_buffer& text) const;

  /// Where it halted, as a JSON Pointer.
  [[nodiscard]] const std::string& halted_at() const { return halted_at_; }

  [[nodiscard]] bool is_whole() const { return depth_ == 0 && delivered_ != 0; }

  /// The document's text, through the last delivered token.
  [[nodiscard]] std::string_view delivered(const text_buffer& text) const;

  /// That text with its open containers closed; empty if nothing was delivered.
  [[nodiscard]] std::string partial(const text_buffer& text) const;

 private:
  template <class Handler>
  class pass;

  /// What comes next. The last two are no places to resume at: they end a pass.
  enum class state : std::uint8_t {
    value,
    first_item,
    first_key,
    key,
    colon,
    separator,
    trailing,
    in_key,
    in_string,
    in_number,
    suspended,
    halted,
  };

  struct container {
    std::size_t begin;
    key_stack::scope keys;
  };

  [[nodiscard]] json::path path() const { return {steps_.data(), depth_}; }

  void follow(const text_buffer& text);
  void mend_views(const char* moved_to);
  [[nodiscard]] bool deepen();
  [[gnu::cold]] void halt(std::size_t depth);
  [[gnu::cold]] void give_up(syntax_error::kind what, std::size_t offset);

  limits limits_;
  guards guards_;

  state state_ = state::value;
  std::size_t start_ = 0;
  std::size_t position_ = 0;
  std::size_t delivered_ = 0;
  const char* text_ = nullptr;  ///< As of the last pass, to notice that it moved.

  // The token that the end of the text cut.
  std::size_t token_begin_ = 0;
  std::size_t whitespace_ = 0;
  number_scanner number_;
  text_buffer unescaped_;  ///< The string so far, once it has had an escape.
  bool has_escape_ = false;

  // One entry for each open container, in vectors that only grow.
  std::size_t depth_ = 0;
  std::vector<path_step> steps_;
  std::vector<container> containers_;
  key_stack keys_;

  // One bit for each byte from `position_` on.
  std::vector<std::uint64_t> string_stops_;
  std::vector<std::uint64_t> solid_;

  std::optional<syntax_error> error_;
  std::string halted_at_;
};

}  // namespace runnel::json
