#pragma once

// What both APIs' readers need of simdjson. Private to runnel::core.

#include <simdjson.h>

#include <cstring>
#include <string>
#include <string_view>

#include <runnel/gemini/envelope_reader.hpp>
#include <runnel/json/characters.hpp>
#include <runnel/json/tree.hpp>

namespace runnel::gemini {

namespace od = simdjson::ondemand;

/// A string as it stands in a message. simdjson never decodes one: it would refuse half a
/// surrogate pair, and one unescaper must serve both it and the template.
struct raw_string {
  const char* content = nullptr;  ///< After the opening quote; null if the member was absent.
  const char* limit = nullptr;    ///< The end of the padding after the message.

  explicit operator bool() const { return content != nullptr; }

  /// Whether it is `word`, written without escapes.
  template <std::size_t Size>
  [[nodiscard]] bool is(const char (&word)[Size]) const {
    return std::memcmp(content, word, Size - 1) == 0 && content[Size - 1] == '"';
  }

  /// Appends its characters to `out`. Returns it as it is written, between its quotes.
  std::string_view append_to(json::text_buffer& out, json::unescaper& continuing) const;

  /// For a string that stands alone. The view is of `scratch`, and empty if it is absent.
  [[nodiscard]] std::string_view decode(json::text_buffer& scratch) const {
    return content != nullptr ? decode_present(scratch) : std::string_view{};
  }
  [[nodiscard]] std::string_view decode_present(json::text_buffer& scratch) const;
};

/// One pass over one message. The parser belongs to the thread, so that a stream owns none: no
/// caller's code may run while a walk is alive.
class message_walk {
 public:
  explicit message_walk(std::string_view message);
  message_walk(const message_walk&) = delete;
  message_walk& operator=(const message_walk&) = delete;
  ~message_walk();

  /// Calls `visit(key, value)` for each member of the root that is not null.
  template <class Visit>
  void root(Visit visit) {
    try {
      members(document_.get_object(), visit);
    } catch (const simdjson::simdjson_error& error) {
      throw unreadable{error.what()};
    }
    if (document_.current_location().error() != simdjson::OUT_OF_BOUNDS) {
      throw unreadable{"something follows the message's object"};
    }
  }

  /// The same for another object. `visit` returns whether it knew the key.
  template <class Visit>
  void members(od::object object, Visit visit) {
    for (od::field field : object) {
      const raw_string key = from(field.key());
      od::value& value = field.value();
      if (value.type() != od::json_type::null && !visit(key, value)) refuse_escapes(key);
    }
  }

  [[nodiscard]] raw_string string(od::value& value) const {
    return from(value.get_raw_json_string());
  }

  /// The JSON text of a value, which may be malformed inside.
  [[nodiscard]] std::string_view text(od::value& value) const {
    return text_from(value.raw_json_token());
  }

  /// Where the next token starts.
  [[nodiscard]] const char* position() { return document_.current_location(); }

  /// Reads a token count into `counts.*field`, unless `field` is null, and notes its place.
  static void count(od::value& value, std::int64_t usage::* field, usage& counts,
                    envelope_layout& layout) {
    const std::string_view token = value.raw_json_token();
    constexpr std::ptrdiff_t max_digits = 12;  // Far from overflow, however many are added up.
    const char* end = token.data();
    std::int64_t tokens = 0;
    for (; *end >= '0' && *end <= '9' && end - token.data() < max_digits; ++end) {
      tokens = 10 * tokens + (*end - '0');
    }
    const std::string_view digits = token.substr(0, end - token.data());
    if (digits.empty() || (digits.size() != token.size() && digits != json::trimmed(token))) {
      throw unreadable{"a token count is not a whole number"};
    }
    if (field != nullptr) counts.*field = tokens;
    envelope_layout::count& noted = layout.counts.emplace_back();
    noted.digits = digits;
    noted.field = field;
  }

 private:
  // It takes a token, since a value whose address is taken is copied through memory, slowly.
  [[nodiscard]] std::string_view text_from(std::string_view token) const;

  /// simdjson has seen its closing quote, so whole blocks may be read up to there.
  [[nodiscard]] raw_string from(od::raw_json_string found) const {
    return {found.raw(), end_ + simdjson::SIMDJSON_PADDING};
  }

  /// Keys are compared as written, so one with an escape could hide a member that matters.
  static void refuse_escapes(raw_string key) {
    for (const char* at = key.content; *at != '"'; ++at) {
      if (*at == '\\') throw unreadable{"a key is written with an escape"};
    }
  }

  od::document document_;
  const char* end_;
};

/// For the parts of a message that are rare enough to be read as a tree.
[[nodiscard]] json::tree parse_part(std::string_view text);

}  // namespace runnel::gemini
