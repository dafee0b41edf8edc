#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <runnel/json/decimal.hpp>
#include <runnel/schema/token.hpp>
#include <runnel/schema/word_table.hpp>

namespace runnel::validation {

/// Spells values as they stream by, so that two are equal in JSON Schema's sense exactly when
/// their spellings are. A container is spelled with a number for each of its parts, so the work is
/// linear however deeply they nest. A spelling is valid until the next one is made.
class speller {
 public:
  /// Parts that `known` holds keep its numbers.
  explicit speller(const word_table& known) : known_(&known) {}

  [[nodiscard]] std::string_view spell(const token& scalar);

  /// Begins a container. `add` gives it items, or keys and values in turn; `close` spells it.
  void open();
  void add(std::string_view spelling);
  [[nodiscard]] std::string_view close(json::type container);

  /// Whether the item just added equals an earlier one. Ask after each item, or never.
  [[nodiscard]] bool last_item_repeats();

  /// Forgets all parts, and keeps the memory.
  void clear();

  [[nodiscard]] word_table take_parts() && { return std::move(parts_); }

 private:
  struct open_container {
    std::size_t first_part;
    std::uint32_t serial;
  };

  const word_table* known_;
  word_table parts_;
  word_table memberships_;  ///< Pairs of an array's serial and an item's number.
  std::vector<std::uint32_t> open_parts_;
  std::vector<open_container> open_;
  std::vector<std::uint64_t> members_;
  std::uint32_t serials_ = 0;
  json::decimal decimal_;
  std::string spelling_;
};

}  // namespace runnel::validation
