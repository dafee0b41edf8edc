#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include <runnel/json/tree.hpp>

// All of these throw a `usage_error` that names the file.
namespace runnel::cli {

/// A file to read, or standard input for `-`.
class input_file {
 public:
  explicit input_file(std::string path);
  input_file(const input_file&) = delete;
  input_file& operator=(const input_file&) = delete;
  ~input_file();

  /// What is there now, as soon as anything is. Empty at the end, or once `interrupted()`.
  [[nodiscard]] std::string_view read_some(std::span<char> buffer);

 private:
  std::string path_;
  int descriptor_;
};

inline constexpr std::size_t default_file_limit = std::size_t{256} << 20;

[[nodiscard]] std::string read_file(const std::string& path,
                                    std::size_t limit = default_file_limit);

/// UTF-8 without a byte order mark, CRs before its newlines, or a last newline.
[[nodiscard]] std::string read_text(const std::string& path);

[[nodiscard]] json::tree read_json(const std::string& path);

/// A file that is emptied on opening.
class output_file {
 public:
  explicit output_file(std::string path);
  output_file(const output_file&) = delete;
  output_file& operator=(const output_file&) = delete;
  ~output_file();

  /// Cuts the file to `offset` bytes, and appends.
  void write_at(std::size_t offset, std::string_view bytes);

 private:
  std::string path_;
  int descriptor_;
  std::size_t size_ = 0;
};

}  // namespace runnel::cli
