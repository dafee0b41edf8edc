#pragma once

#include <boost/describe/members.hpp>
#include <boost/mp11/algorithm.hpp>
#include <cstddef>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>

namespace runnel {

/// What a member's type cannot say. A bound reaches through optionals, variants and containers to
/// the values of its kind, so `max_length` on a vector of strings limits each string.
struct note {
  std::string description{};

  std::optional<double> minimum{};
  std::optional<double> maximum{};

  std::optional<std::size_t> min_length{};  ///< In characters.
  std::optional<std::size_t> max_length{};
  std::string pattern{};
  std::string format{};

  std::optional<std::size_t> min_items{};  ///< These three apply to the outermost vector.
  std::optional<std::size_t> max_items{};
  bool unique_items = false;
};

namespace detail {

template <class T>
using members_of = boost::describe::describe_members<T, boost::describe::mod_public |
                                                            boost::describe::mod_inherited>;

}  // namespace detail

/// Descriptions and bounds for a struct. To attach them, declare beside it:
///
///     inline void annotate(runnel::notes<review>& notes) {
///       notes.description = "A decision on an expense";
///       notes[&review::reason] = {.description = "One sentence", .max_length = 200};
///     }
template <class T>
class notes {
 public:
  std::string description;

  /// Throws `std::invalid_argument` if Boost.Describe does not list the member.
  template <class Member, class Owner>
  note& operator[](Member Owner::* member) {
    note* found = nullptr;
    boost::mp11::mp_for_each<detail::members_of<T>>([&](auto listed) {
      if constexpr (std::is_same_v<decltype(listed.pointer), Member Owner::* const>) {
        if (listed.pointer == member) found = &named(listed.name);
      }
    });
    if (found == nullptr) throw std::invalid_argument{"a note's member is not described"};
    return *found;
  }

  /// `name` must outlive this object.
  note& named(std::string_view name) { return members_[name]; }

 private:
  std::map<std::string_view, note> members_;
};

}  // namespace runnel
