#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include <runnel/json/number.hpp>
#include <runnel/schema/rule.hpp>
#include <runnel/schema/schema.hpp>
#include <runnel/schema/violation.hpp>

namespace runnel::validation {

struct breach;
struct token;

/// Checks one document against a schema, token by token.
///
/// - Each call returns false once the document can no longer satisfy the schema. `violation()`
///   then says why, and only `reset` may follow.
/// - The verdict and the violation are the same wherever a string was cut into pieces.
/// - Tokens nest properly, text is unescaped UTF-8, and no key repeats. Views need last only for
///   the call.
/// - Once warm, it allocates nothing for a valid document.
///
/// Where one node governs a value, which is nearly everywhere, the checks are inline. A subtree
/// with several live branches is handed to `branches`.
class validator {
 public:
  explicit validator(schema compiled);
  validator(validator&&) noexcept;
  validator& operator=(validator&&) noexcept;
  ~validator();

  /// Readies it for another document, keeping its memory.
  void reset();

  [[nodiscard, gnu::always_inline]] bool begin_object() {
    return begin(next_->object, json::type::object);
  }
  [[nodiscard, gnu::always_inline]] bool begin_array() {
    return begin(next_->array, json::type::array);
  }

  [[nodiscard, gnu::always_inline]] bool key(std::string_view name) {
    const slot& predicted = *top_->predicted;
    if (fingerprint{name} == predicted.print) [[likely]] {
      enter(predicted);
      return true;
    }
    return unpredicted_key(name);
  }

  [[nodiscard, gnu::always_inline]] bool end() {
    if (top_->missing != 0 || top_->room > top_->container->slack) [[unlikely]] {
      return doubtful_end();
    }
    pop();
    return true;
  }

  [[nodiscard, gnu::always_inline]] bool begin_string() {
    characters_ = 0;
    if (take_room() && next_->opens_strings) [[likely]] {
      return true;
    }
    return doubtful_opening(json::type::string);
  }

  /// Whether a live branch limits the string that just began to an `enum` or `const`.
  [[nodiscard]] bool withholds_text() const { return next_->withholds_text; }

  /// Offers the next piece of the string, and returns how many of its bytes can still be valid.
  /// Fewer than all is a failure. The last pieces need not be offered.
  [[nodiscard, gnu::always_inline]] std::size_t admit(std::string_view piece) {
    if (next_->max_characters == unlimited) [[likely]] {
      return piece.size();
    }
    return count_piece(piece);
  }

  /// Ends the string that `begin_string` began.
  [[nodiscard, gnu::always_inline]] bool string(std::string_view whole) {
    if (is_free(json::type::string) ||
        (next_->words != nullptr && next_->words->surely_contains(whole))) [[likely]] {
      return true;
    }
    return doubtful_string(whole);
  }

  [[nodiscard, gnu::always_inline]] bool number(const json::number& value) {
    if (take_room() && (is_free(json::type::number) || next_->numbers.contains(value))) [[likely]] {
      return true;
    }
    return doubtful_number(value.digits(), value.significand(), value.scale());
  }

  [[nodiscard, gnu::always_inline]] bool boolean(bool value) {
    if (take_room() && is_free(json::type::boolean)) [[likely]] {
      return true;
    }
    return doubtful_literal(json::type::boolean, value ? "true" : "false");
  }

  [[nodiscard, gnu::always_inline]] bool null() {
    if (take_room() && is_free(json::type::null)) [[likely]] {
      return true;
    }
    return doubtful_literal(json::type::null, "null");
  }

  [[nodiscard]] const validation::violation& violation() const;

 private:
  /// An open container. The first frame holds the root, and `branches` works inside the last.
  struct frame {
    const shape* container;
    const slot* predicted;
    std::uint64_t missing;  ///< The required keys that have not come.
    std::int64_t room;      ///< For more values; negative once there are too many.
    const rule* resume;     ///< The rule of the container itself, and so of the item after it.
  };
  struct workshop;

  [[nodiscard]] bool take_room() { return --top_->room >= 0; }
  [[nodiscard]] bool is_free(json::type type) const { return (next_->free & bit(type)) != 0; }

  [[nodiscard, gnu::always_inline]] bool begin(const shape* container, json::type type) {
    if (!take_room() || container == nullptr) [[unlikely]] {
      return doubtful_opening(type);
    }
    push(*container);
    return true;
  }

  [[gnu::always_inline]] void push(const shape& container) {
    if (top_ == last_frame_) [[unlikely]] {
      grow();
    }
    *++top_ = {&container, container.slots.data(), container.required, container.most, next_};
    next_ = container.others;
  }

  void pop() {
    next_ = top_->resume;
    --top_;
  }

  void enter(const slot& member) {
    top_->missing &= ~member.required_bit;
    top_->predicted = &member + 1;
    next_ = member.value;
  }

  // What the inline paths could not pass. It may yet be valid.
  bool unpredicted_key(std::string_view name);
  bool doubtful_end();
  bool doubtful_opening(json::type of);
  bool doubtful_string(std::string_view whole);
  bool doubtful_number(std::string_view digits, std::int64_t significand, int scale);
  bool doubtful_literal(json::type of, std::string_view text);
  bool doubtful_scalar(const token& scalar);
  std::size_t count_piece(std::string_view piece);

  [[nodiscard]] bool is_delegating() const;
  bool delegate(const token& first);
  bool resume_if_finished();
  bool judge(const node& decider, const token& scalar);
  bool overflow(const token& got);
  bool refuse(const breach& broken, const token& got);
  void grow();

  const rule* next_ = nullptr;  ///< For the value that comes next, or the string that is open.
  frame* top_ = nullptr;
  frame* last_frame_ = nullptr;
  std::int64_t characters_ = 0;
  std::vector<frame> frames_;
  std::unique_ptr<workshop> workshop_;
};

}  // namespace runnel::validation
