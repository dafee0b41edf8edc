#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include <runnel/json/characters.hpp>
#include <runnel/json/tree.hpp>
#include <runnel/schema/validator.hpp>

/// Where and why a validator stopped.
struct rejection {
  runnel::validation::violation why;
  std::string passed;  ///< The tokens that it let through, each followed by a blank.

  bool operator==(const rejection&) const = default;
};

/// Walks a tree through a validator, with strings in pieces of about `piece_bytes`.
class validation_walk {
 public:
  explicit validation_walk(runnel::validation::validator& validator,
                           std::size_t piece_bytes = SIZE_MAX / 2)
      : validator_(validator), piece_bytes_(piece_bytes) {}

  std::optional<rejection> operator()(const runnel::json::tree& document) {
    validator_.reset();
    passed_.clear();
    if (walk(document)) return std::nullopt;
    return rejection{validator_.violation(), passed_};
  }

  /// As `rejection::passed`, where a string that was not withheld shows in quotes.
  [[nodiscard]] const std::string& passed() const { return passed_; }

 private:
  bool walk(const runnel::json::tree& value) {
    using runnel::json::type;
    switch (value.type()) {
      case type::null: return pass(validator_.null(), "null");
      case type::boolean: return pass(validator_.boolean(value.as_boolean()), value.dump());
      case type::number: return pass(validator_.number(value.as_number()), value.dump());
      case type::string: return walk_string(value.as_string());
      case type::array:
        if (!pass(validator_.begin_array(), "[")) return false;
        for (const auto& item : value.items()) {
          if (!walk(item)) return false;
        }
        return pass(validator_.end(), "]");
      case type::object: break;
    }
    if (!pass(validator_.begin_object(), "{")) return false;
    for (const auto& [key, member] : value.members()) {
      if (!pass(validator_.key(key), key + ":") || !walk(member)) return false;
    }
    return pass(validator_.end(), "}");
  }

  bool walk_string(std::string_view whole) {
    if (!validator_.begin_string()) return false;
    const bool is_withheld = validator_.withholds_text();
    if (!is_withheld) passed_ += '"';
    for (std::string_view rest = whole; !rest.empty();) {
      std::size_t size = std::min(piece_bytes_, rest.size());
      while (size < rest.size() && !runnel::json::starts_character(rest[size])) ++size;
      if (is_withheld && size == rest.size()) break;
      const std::size_t admitted = validator_.admit(rest.substr(0, size));
      if (!is_withheld) passed_ += rest.substr(0, admitted);
      if (admitted < size) return false;
      rest.remove_prefix(size);
    }
    return pass(validator_.string(whole), is_withheld ? whole : "\"");
  }

  bool pass(bool is_valid, std::string_view token) {
    if (is_valid) passed_.append(token) += ' ';
    return is_valid;
  }

  runnel::validation::validator& validator_;
  std::size_t piece_bytes_;
  std::string passed_;
};
