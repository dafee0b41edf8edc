#pragma once

#include <array>
#include <boost/describe/enumerators.hpp>
#include <charconv>
#include <cmath>
#include <concepts>
#include <limits>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include <runnel/json/text.hpp>
#include <runnel/typed/notes.hpp>
#include <runnel/typed/schema_writer.hpp>
#include <runnel/typed/tape.hpp>

namespace runnel::detail {

/// How a type appears in JSON: `describe` gives its schema, `read` takes it from a tape that has
/// passed that schema, and `write` appends it.
template <class T>
struct codec {
  static_assert(sizeof(T) == 0,
                "runnel cannot bind this type. Describe a struct with BOOST_DESCRIBE_STRUCT, and "
                "an enum with BOOST_DESCRIBE_ENUM");
};

template <class T>
const schema& derived_schema() {
  static const schema derived = schema_writer::derive(codec<T>::describe);
  return derived;
}

inline void write_string(std::string_view text, std::string& out) {
  if (!json::is_utf8(text)) throw std::invalid_argument{"JSON cannot hold text that is not UTF-8"};
  json::append_quoted(out, text);
}

template <class Number>
void write_number(Number value, std::string& out) {
  std::array<char, 48> digits{};
  out.append(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr);
}

/// Turns the comma after the last value, if there was one, into the closing bracket.
inline void write_closing(char bracket, std::string& out) {
  if (out.ends_with(',')) out.pop_back();
  out += bracket;
}

template <class T>
void write_member(std::string_view key, const T& value, std::string& out) {
  write_string(key, out);
  out += ':';
  codec<T>::write(value, out);
  out += ',';
}

template <class Range>
void write_items(const Range& items, std::string& out) {
  out += '[';
  for (const auto& item : items) {
    codec<typename Range::value_type>::write(item, out);
    out += ',';
  }
  write_closing(']', out);
}

template <>
struct codec<std::monostate> {
  static json::tree describe(schema_writer&) { return schema_writer::plain("null"); }
  static void read(tape& from, std::monostate&) { from.take(); }
  static void write(std::monostate, std::string& out) { out += "null"; }
};

template <>
struct codec<bool> {
  static json::tree describe(schema_writer&) { return schema_writer::plain("boolean"); }
  static void read(tape& from, bool& value) { value = from.take().value != 0; }
  static void write(bool value, std::string& out) { out += value ? "true" : "false"; }
};

template <std::integral T>
struct codec<T> {
  static json::tree describe(schema_writer& writer) {
    return writer.integer(std::numeric_limits<T>::min(), std::numeric_limits<T>::max());
  }
  static void read(tape& from, T& value) {
    if constexpr (std::is_signed_v<T>) {
      value = static_cast<T>(*from.take().number().to_int64());
    } else {
      value = static_cast<T>(*from.take().number().to_uint64());
    }
  }
  static void write(T value, std::string& out) { write_number(+value, out); }
};

template <class T>
  requires std::same_as<T, double> || std::same_as<T, float>
struct codec<T> {
  static json::tree describe(schema_writer& writer) { return writer.real(); }
  static void read(tape& from, T& value) {
    value = static_cast<T>(from.take().number().to_double());
    if (std::isinf(value)) from.reject_last("the number is too large for its member");
  }
  static void write(T value, std::string& out) {
    if (!std::isfinite(value)) throw std::invalid_argument{"JSON cannot hold infinity or NaN"};
    write_number(value, out);
  }
};

template <>
struct codec<std::string> {
  static json::tree describe(schema_writer& writer) { return writer.string(); }
  static void read(tape& from, std::string& value) { value = from.take().text(); }
  static void write(const std::string& value, std::string& out) { write_string(value, out); }
};

template <class T>
  requires boost::describe::has_describe_enumerators<T>::value
struct codec<T> {
  static constexpr auto enumerators =
      []<template <class...> class List, class... Each>(List<Each...>) {
        return std::array<std::pair<std::string_view, T>, sizeof...(Each)>{
            {{Each::name, Each::value}...}};
      }(boost::describe::describe_enumerators<T>{});

  static json::tree describe(schema_writer&) {
    std::vector<std::string_view> names;
    names.reserve(enumerators.size());
    for (const auto& each : enumerators) names.push_back(each.first);
    return schema_writer::words(names);
  }
  static void read(tape& from, T& value) {
    const std::string_view word = from.take().text();
    for (const auto& [name, enumerator] : enumerators) {
      if (name == word) value = enumerator;
    }
  }
  static void write(T value, std::string& out) {
    for (const auto& [name, enumerator] : enumerators) {
      if (enumerator == value) return json::append_quoted(out, name);
    }
    throw std::invalid_argument{"an enum holds a value that is not described"};
  }
};

/// An optional, or the pointer that lets a struct hold its own type.
template <class Holder, class T>
struct nullable_codec {
  static constexpr bool is_optional = true;

  static json::tree describe(schema_writer& writer) {
    return writer.any_of({codec<T>::describe, codec<std::monostate>::describe});
  }
  static void read(tape& from, Holder& value) {
    if (from.peek().what == tape::kind::null) {
      from.take();
      value.reset();
    } else if constexpr (std::same_as<Holder, std::optional<T>>) {
      codec<T>::read(from, value.emplace());
    } else {
      codec<T>::read(from, *(value = std::make_unique<T>()));
    }
  }
  static void write(const Holder& value, std::string& out) {
    if (value) return codec<T>::write(*value, out);
    out += "null";
  }
};

template <class T>
struct codec<std::optional<T>> : nullable_codec<std::optional<T>, T> {};

template <class T>
struct codec<std::unique_ptr<T>> : nullable_codec<std::unique_ptr<T>, T> {};

template <class T>
struct codec<std::vector<T>> {
  static constexpr bool is_collection = true;

  static json::tree describe(schema_writer& writer) { return writer.array(codec<T>::describe); }
  static void read(tape& from, std::vector<T>& items) {
    items.clear();
    items.reserve(from.take().size);
    while (!from.take_end()) {
      if constexpr (std::same_as<T, bool>) {
        items.push_back(from.take().value != 0);
      } else {
        codec<T>::read(from, items.emplace_back());
      }
    }
  }
  static void write(const std::vector<T>& items, std::string& out) { write_items(items, out); }
};

template <class T, std::size_t size>
struct codec<std::array<T, size>> {
  static json::tree describe(schema_writer& writer) {
    return writer.array(codec<T>::describe, size);
  }
  static void read(tape& from, std::array<T, size>& items) {
    from.take();
    for (T& item : items) codec<T>::read(from, item);
    from.take();
  }
  static void write(const std::array<T, size>& items, std::string& out) { write_items(items, out); }
};

template <class Map>
  requires std::same_as<typename Map::key_type, std::string> &&
           requires(Map map) { map[std::string{}]; }
struct codec<Map> {
  using mapped = codec<typename Map::mapped_type>;
  static constexpr bool is_collection = true;

  static json::tree describe(schema_writer& writer) { return writer.map(mapped::describe); }
  static void read(tape& from, Map& map) {
    map.clear();
    from.take();
    while (!from.take_end()) mapped::read(from, map[std::string{from.take().text()}]);
  }
  static void write(const Map& map, std::string& out) {
    out += '{';
    for (const auto& [key, value] : map) write_member(key, value, out);
    write_closing('}', out);
  }
};

template <class... Each>
struct codec<std::variant<Each...>> {
  using variant = std::variant<Each...>;

  static json::tree describe(schema_writer& writer) {
    return writer.any_of({codec<Each>::describe...});
  }
  static void read(tape& from, variant& value) {
    static const std::array alternatives{&derived_schema<Each>()...};
    boost::mp11::mp_with_index<sizeof...(Each)>(from.choose(alternatives), [&](auto index) {
      codec<std::variant_alternative_t<index, variant>>::read(from,
                                                              value.template emplace<index>());
    });
  }
  static void write(const variant& value, std::string& out) {
    std::visit([&]<class Held>(const Held& held) { codec<Held>::write(held, out); }, value);
  }
};

template <class Codec>
concept optional_codec = Codec::is_optional;

template <class Codec>
concept collection_codec = Codec::is_collection;

template <class T>
  requires boost::describe::has_describe_members<T>::value
struct codec<T> {
  template <class Listed>
  using member_codec = codec<std::remove_cvref_t<decltype(std::declval<T&>().*Listed::pointer)>>;

  static json::tree describe(schema_writer& writer) {
    notes<T> attached;
    if constexpr (requires { annotate(attached); }) annotate(attached);
    std::vector<schema_writer::member> members;
    boost::mp11::mp_for_each<members_of<T>>([&]<class Listed>(Listed) {
      members.push_back({.name = Listed::name,
                         .describe = member_codec<Listed>::describe,
                         .is_optional = optional_codec<member_codec<Listed>>,
                         .is_collection = collection_codec<member_codec<Listed>>,
                         .note = attached.named(Listed::name)});
    });
    return writer.record(typeid(T), attached.description, members);
  }
  static void read(tape& from, T& value) {
    from.take();
    // Keys nearly always come in the members' order, and then one round reads them all.
    while (!from.take_end()) {
      boost::mp11::mp_for_each<members_of<T>>([&]<class Listed>(Listed) {
        if (from.take_key(Listed::name)) member_codec<Listed>::read(from, value.*Listed::pointer);
      });
    }
  }
  static void write(const T& value, std::string& out) {
    out += '{';
    boost::mp11::mp_for_each<members_of<T>>(
        [&]<class Listed>(Listed) { write_member(Listed::name, value.*Listed::pointer, out); });
    write_closing('}', out);
  }
};

}  // namespace runnel::detail
