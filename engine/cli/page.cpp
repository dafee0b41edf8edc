#include <cli/page.hpp>

#include <sys/ioctl.h>
#include <unistd.h>
#include <algorithm>
#include <array>
#include <clocale>
#include <cstdlib>
#include <cwchar>
#include <utility>

#include <cli/console.hpp>

namespace runnel::cli {
namespace {

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string_view escape_for(style look) {
  constexpr std::array escapes{"\x1b[0m",      "\x1b[0;36m",   "\x1b[0;32m",
                               "\x1b[0;33m",   "\x1b[0;35m",   "\x1b[0;2m",
                               "\x1b[0;1;32m", "\x1b[0;1;33m", "\x1b[0;1;31m"};
  return escapes[static_cast<std::size_t>(look)];
}

/// A character that the C library does not know counts as wide, so that a row never overflows.
std::size_t width_of(char32_t code) {
  if (code < 0x80) return 1;
  [[maybe_unused]] static const char* const unicode = std::setlocale(LC_CTYPE, "C.UTF-8");
  const int width = wcwidth(static_cast<wchar_t>(code));
  return width < 0 ? 2 : static_cast<std::size_t>(width);
}

}  // namespace

screen screen::measure() {
  screen found;
  found.redraws = is_terminal(STDOUT_FILENO) && variable("TERM") != "dumb";
  found.coloured = found.redraws && variable("NO_COLOR").empty();
  if (winsize size{}; ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0) {
    found.columns = size.ws_col;
    found.rows = size.ws_row;
  }
  return found;
}

void page::start_line(std::size_t indent, std::size_t hanging) {
  if (!row_.empty()) finish_row(row_.size());
  indent_ = indent;
  hanging_ = hanging;
}

void page::put(std::string_view text, style look) {
  const std::string shown = printable(text);
  for (std::string_view rest = shown; !rest.empty();) {
    const auto [size, code] = first_character(rest);
    if (code == '\n') {
      finish_row(row_.size());
    } else if (code == '\t') {
      put("    ", look);
    } else {
      add({std::string{rest.substr(0, size)}, width_of(code), look});
    }
    rest.remove_prefix(size);
  }
}

std::string page::take_finished() { return std::exchange(finished_, {}); }

std::string page::open_row() const { return row_.empty() ? "" : render(row_.size()); }

void page::add(cell next) {
  // The last column stays free: terminals disagree on where the cursor goes once it is filled.
  while (!row_.empty() && margin() + row_width_ + next.width >= screen_.columns) wrap();
  row_width_ += next.width;
  row_.push_back(std::move(next));
}

void page::wrap() {
  std::size_t cut = row_.size();
  while (cut > row_.size() / 2 && row_[cut - 1].glyph != " ") --cut;
  finish_row(cut > row_.size() / 2 ? cut : row_.size());
}

void page::finish_row(std::size_t cells) {
  finished_ += render(cells);
  for (std::size_t at = 0; at < cells; ++at) row_width_ -= row_[at].width;
  row_.erase(row_.begin(), row_.begin() + static_cast<std::ptrdiff_t>(cells));
  indent_ = hanging_;
}

std::string page::render(std::size_t cells) const {
  std::string row(margin(), ' ');
  style current = style::plain;
  const auto change_to = [&](style look) {
    if (screen_.coloured && std::exchange(current, look) != look) row += escape_for(look);
  };
  for (std::size_t at = 0; at < cells; ++at) {
    change_to(row_[at].look);
    row += row_[at].glyph;
  }
  change_to(style::plain);
  return row + '\n';
}

std::size_t page::margin() const { return std::min(indent_, screen_.columns / 2); }

}  // namespace runnel::cli
