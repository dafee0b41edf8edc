#include <runnel/json/path.hpp>

#include <algorithm>
#include <array>
#include <charconv>

namespace runnel::json {
namespace {

/// Passes the pieces of a path's JSON Pointer to `take` until it returns false.
template <class Take>
bool spell(path steps, Take take) {
  for (const path_step& step : steps) {
    if (!take("/")) return false;
    if (step.is_index()) {
      std::array<char, 20> digits{};
      const char* const end = std::to_chars(digits.begin(), digits.end(), step.index()).ptr;
      if (!take({digits.data(), end})) return false;
      continue;
    }
    for (std::string_view key = step.key(); !key.empty();) {
      const auto special = std::ranges::find_if(key, [](char c) { return c == '~' || c == '/'; });
      if (!take({key.begin(), special})) return false;
      if (special == key.end()) break;
      if (!take(*special == '~' ? "~0" : "~1")) return false;
      key = {special + 1, key.end()};
    }
  }
  return true;
}

std::size_t as_index(std::string_view key) {
  std::size_t index = SIZE_MAX;
  std::from_chars(key.data(), key.data() + key.size(), index);
  return std::to_string(index) == key ? index : SIZE_MAX;
}

}  // namespace

std::string path::to_string() const {
  std::string pointer;
  append_to(pointer);
  return pointer;
}

void path::append_to(std::string& pointer) const {
  spell(*this, [&](std::string_view piece) {
    pointer += piece;
    return true;
  });
}

bool path::operator==(std::string_view pointer) const {
  const auto consume = [&](std::string_view piece) {
    if (!pointer.starts_with(piece)) return false;
    pointer.remove_prefix(piece.size());
    return true;
  };
  return spell(*this, consume) && pointer.empty();
}

expected<path_pattern> path_pattern::parse(std::string_view pointer) {
  const auto refuse = [&](std::string_view why) {
    return fail("'" + std::string{pointer} + "' is not a JSON Pointer: " + std::string{why});
  };
  if (!pointer.empty() && !pointer.starts_with('/')) return refuse("it must start with '/'");

  path_pattern pattern;
  for (std::string_view rest = pointer; !rest.empty();) {
    const std::string_view written = rest.substr(1, rest.find('/', 1) - 1);
    rest.remove_prefix(written.size() + 1);
    std::string key;
    for (std::size_t at = 0; at < written.size(); ++at) {
      if (written[at] != '~') {
        key += written[at];
      } else if (at + 1 < written.size() && written[at + 1] >= '0' && written[at + 1] <= '2') {
        key += "~/*"[written[++at] - '0'];
      } else {
        return refuse("write '~' as '~0'");
      }
    }
    const std::size_t index = as_index(key);
    pattern.steps_.push_back({std::move(key), index, written == "*"});
  }
  return pattern;
}

bool path_pattern::matches_steps(path candidate) const {
  // Siblings differ in their last step, so start there.
  return std::equal(steps_.rbegin(), steps_.rend(), candidate.rbegin(),
                    [](const step& wanted, const path_step& found) {
                      if (wanted.is_wildcard) return true;
                      return found.is_index() ? wanted.index == found.index()
                                              : wanted.key == found.key();
                    });
}

}  // namespace runnel::json
