#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>

#include <runnel/json/number.hpp>
#include <runnel/json/path.hpp>
#include <runnel/json/text_buffer.hpp>
#include <runnel/json/type.hpp>

namespace runnel {

enum class event_kind : std::uint8_t {
  begin,    ///< An object or array opens.
  end,      ///< It closes.
  text,     ///< More of a string has arrived, in whole characters.
  value,    ///< A scalar is finished, and will not change.
  thought,  ///< A thought summary, which is no part of the document.
  restart,  ///< The reply starts over: forget its earlier events. Only if the caller opted in.
};

[[nodiscard]] constexpr std::string_view to_string(event_kind kind) {
  constexpr std::array names{"begin", "end", "text", "value", "thought", "restart"};
  return names[static_cast<std::size_t>(kind)];
}

/// The function call whose arguments an event belongs to.
struct call_label {
  std::size_t index = 0;  ///< Its place among the calls of the turn.
  std::string id{};       ///< Empty if the model gave none.
  std::string name{};
};

namespace detail {

/// What a format fills in to make an event.
struct event_fields {
  event_kind kind = event_kind::value;
  json::type type = json::type::null;
  bool boolean = false;
  json::path path{};
  std::string_view text{};
  json::number number{};
  const call_label* call = nullptr;

  // Offsets rather than a view, so that a queued event outlives the growth of its source.
  const json::text_buffer* source = nullptr;
  std::size_t source_begin = 0;
  std::size_t source_end = 0;
};

}  // namespace detail

/// Something that a reply has decided. Events are fit to show or to start work on; only the
/// result says that the reply as a whole is good.
///
/// An event and all its views are valid until its handler returns, or until the next call of
/// `next()`. Copy out what you keep.
class event {
 public:
  explicit event(const detail::event_fields& fields) : fields_(&fields) {}

  [[nodiscard]] event_kind kind() const { return fields_->kind; }
  [[nodiscard]] json::path path() const { return fields_->path; }

  /// The type of the value or container.
  [[nodiscard]] json::type type() const { return fields_->type; }

  /// The whole string of a `value`, the new characters of a `text`, the words of a `thought`, or
  /// the reason for a `restart`. Only for those.
  [[nodiscard]] std::string_view string() const { return fields_->text; }

  /// Each only for a `value` of that type.
  [[nodiscard]] const json::number& number() const { return fields_->number; }
  [[nodiscard]] bool boolean() const { return fields_->boolean; }

  /// The JSON text of the finished scalar or container. Empty unless `is_finished()`, and for
  /// text, enum and XML replies.
  [[nodiscard]] std::string_view json() const {
    if (fields_->source == nullptr || !is_finished()) return {};
    return {fields_->source->data() + fields_->source_begin,
            fields_->source_end - fields_->source_begin};
  }

  /// Null for the reply's own document.
  [[nodiscard]] const call_label* call() const { return fields_->call; }

  /// Whether this is a `value` or an `end`.
  [[nodiscard]] bool is_finished() const {
    return kind() == event_kind::value || kind() == event_kind::end;
  }

  /// Whether this is the scalar at `pointer` in the reply's own document.
  [[nodiscard]] bool is_value_at(std::string_view pointer) const {
    return kind() == event_kind::value && call() == nullptr && path() == pointer;
  }

 private:
  friend class event_queue;

  const detail::event_fields* fields_;
};

/// What a handler may return. One that returns nothing proceeds.
enum class flow : std::uint8_t { proceed, stop };

namespace detail {

/// Calls a handler of either kind.
template <class Handler>
flow invoke_handler(Handler& handler, const event& next) {
  if constexpr (std::is_void_v<std::invoke_result_t<Handler&, const event&>>) {
    handler(next);
    return flow::proceed;
  } else {
    return handler(next);
  }
}

}  // namespace detail

/// Refers to a function or function object that takes a `const event&` and returns `flow` or
/// nothing. It does not own it: use it as a parameter only.
class event_handler {
 public:
  template <class Handler>
    requires(!std::is_same_v<std::remove_cvref_t<Handler>, event_handler> &&
             std::is_invocable_v<Handler&, const event&>)
  event_handler(Handler&& handler) noexcept
      : object_(reinterpret_cast<const void*>(std::addressof(handler))),
        call_([](const void* object, event next) {
          using pointer = std::remove_reference_t<Handler>*;
          return detail::invoke_handler(*reinterpret_cast<pointer>(const_cast<void*>(object)),
                                        next);
        }) {}

  flow operator()(const event& next) const { return call_(object_, next); }

 private:
  const void* object_;
  flow (*call_)(const void*, event);
};

/// A handler for those who want only the result.
inline constexpr auto ignore_events = [](const event&) {};

}  // namespace runnel
