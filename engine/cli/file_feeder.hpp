#pragma once

#include <span>
#include <string>
#include <vector>

#include <cli/output.hpp>
#include <cli/reading.hpp>

namespace runnel::cli {

/// Streams files through a decoder or a parser, each to its own result.
class file_feeder {
 public:
  void declare(options& takes, const std::string& what_files_hold);

  /// Returns the first exit status that is not 0.
  template <class Reader>
  [[nodiscard]] int run(const reading_options& reading, Reader& through) const;

 private:
  int feed_file(const std::string& path, const reading_options& reading, auto& through,
                std::span<char> buffer) const;

  std::vector<std::string> paths_;
  std::size_t chunk_ = std::size_t{128} << 10;
  output_options output_;
};

}  // namespace runnel::cli
