#include <runnel/schema/calendar.hpp>

#include <algorithm>
#include <array>
#include <chrono>

namespace runnel::validation {
namespace {

constexpr std::string_view date_layout = "####-##-##";

/// Whether `text` is `layout` with a digit for each `#`.
bool fits(std::string_view text, std::string_view layout) {
  return std::ranges::equal(text, layout, [](char got, char wanted) {
    return wanted == '#' ? got >= '0' && got <= '9' : got == wanted;
  });
}

int two_digits(std::string_view text, std::size_t at) {
  return 10 * (text[at] - '0') + (text[at + 1] - '0');
}

bool is_clock(std::string_view text) {
  return fits(text, "##:##") && two_digits(text, 0) < 24 && two_digits(text, 3) < 60;
}

int minutes_of(std::string_view clock) { return 60 * two_digits(clock, 0) + two_digits(clock, 3); }

bool is_date(std::string_view text) {
  if (!fits(text, date_layout)) return false;
  const std::chrono::year year{100 * two_digits(text, 0) + two_digits(text, 2)};
  return (year / two_digits(text, 5) / two_digits(text, 8)).ok();
}

bool is_time(std::string_view text) {
  if (!is_clock(text.substr(0, 5)) || !fits(text.substr(5, 3), ":##")) return false;
  std::string_view zone = text.substr(8);
  if (zone.starts_with('.')) {
    const std::size_t end = zone.find_first_not_of("0123456789", 1);
    if (end == 1 || end == std::string_view::npos) return false;
    zone.remove_prefix(end);
  }
  int utc_minute = minutes_of(text);
  if (zone != "Z" && zone != "z") {
    if (!(zone.starts_with('+') || zone.starts_with('-')) || !is_clock(zone.substr(1)))
      return false;
    utc_minute += (zone.front() == '+' ? -1 : 1) * minutes_of(zone.substr(1));
  }
  constexpr int day = 24 * 60;
  const bool may_leap = (utc_minute + day) % day == day - 1;
  return two_digits(text, 6) <= (may_leap ? 60 : 59);
}

bool is_date_time(std::string_view text) {
  constexpr std::size_t mark = date_layout.size();
  return text.size() > mark && (text[mark] == 'T' || text[mark] == 't') &&
         is_date(text.substr(0, mark)) && is_time(text.substr(mark + 1));
}

constexpr std::array formats{
    calendar_format{"date-time", "2030-12-31T23:59:00Z", is_date_time},
    calendar_format{"date", "2030-12-31", is_date},
    calendar_format{"time", "23:59:00Z", is_time},
};

}  // namespace

const calendar_format* find_calendar_format(std::string_view name) {
  const auto* const found = std::ranges::find(formats, name, &calendar_format::name);
  return found == formats.end() ? nullptr : &*found;
}

}  // namespace runnel::validation
