#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string_view>
#include <typeindex>
#include <vector>

#include <runnel/json/tree.hpp>
#include <runnel/schema/schema.hpp>
#include <runnel/typed/notes.hpp>

namespace runnel::detail {

/// Writes the JSON Schema of a C++ type. The codecs tell it the type's structure; all that needs
/// no template is here. A mistake in a note throws `std::invalid_argument`.
class schema_writer {
 public:
  using describer = json::tree (*)(schema_writer&);

  struct member {
    std::string_view name;
    describer describe;
    bool is_optional;
    bool is_collection;
    runnel::note note;
  };

  [[nodiscard]] static schema derive(describer root);

  [[nodiscard]] static json::tree plain(std::string_view type);
  [[nodiscard]] static json::tree words(const std::vector<std::string_view>& names);
  [[nodiscard]] json::tree integer(std::int64_t lowest, std::uint64_t highest);
  [[nodiscard]] json::tree real();
  [[nodiscard]] json::tree string();
  [[nodiscard]] json::tree array(describer item, std::optional<std::size_t> fixed_size = {});
  [[nodiscard]] json::tree map(describer value);
  [[nodiscard]] json::tree any_of(const std::vector<describer>& alternatives);

  /// A closed object. A struct that contains itself goes into `$defs`.
  [[nodiscard]] json::tree record(std::type_index type, std::string_view description,
                                  const std::vector<member>& members);

 private:
  struct record_state {
    bool is_open = false;
    std::string name{};  ///< In `$defs`; empty unless it contains itself.
  };

  [[nodiscard]] json::tree write_member(const member& each);
  [[nodiscard]] static bool leads_to(describer start, std::type_index type);

  std::map<std::type_index, record_state> records_;
  json::tree definitions_ = json::tree::object();
  bool is_probing_ = false;  ///< It only finds out which structs it meets.

  note note_;  ///< Of the member being written.
  struct {
    bool numbers = false;
    bool strings = false;
    bool arrays = false;
  } met_;  ///< The kinds of value that `note_` has reached.
};

}  // namespace runnel::detail
