#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace runnel::cli {

enum class style : std::uint8_t { plain, key, string, number, literal, faint, good, warning, bad };

/// What standard output can show.
struct screen {
  bool redraws = false;  ///< It is a terminal that can move its cursor.
  bool coloured = false;
  std::size_t columns = 100;
  std::size_t rows = 24;

  /// As of now, so that a resized window is followed.
  [[nodiscard]] static screen measure();
};

/// Breaks styled text into rows that fit a screen, between words where it can. Whatever it is
/// given is made `printable`.
class page {
 public:
  explicit page(const screen& target) : screen_(target) {}

  void resize(const screen& target) { screen_ = target; }

  /// Ends the open row, unless it is empty. Rows that the next line wraps into start at `hanging`.
  void start_line(std::size_t indent = 0, std::size_t hanging = 0);

  void put(std::string_view text, style look = style::plain);

  /// The rows that will not change any more, each with its newline.
  [[nodiscard]] std::string take_finished();

  /// The row that is still growing, with a newline; empty if there is none.
  [[nodiscard]] std::string open_row() const;

 private:
  struct cell {
    std::string glyph;
    std::size_t width;
    style look;
  };

  void add(cell next);
  void wrap();
  void finish_row(std::size_t cells);
  [[nodiscard]] std::string render(std::size_t cells) const;
  [[nodiscard]] std::size_t margin() const;

  screen screen_;
  std::string finished_;
  std::vector<cell> row_;
  std::size_t row_width_ = 0;
  std::size_t indent_ = 0;
  std::size_t hanging_ = 0;
};

}  // namespace runnel::cli
