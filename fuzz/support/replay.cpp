// Stands in for a fuzzing engine: runs a target once on each file in the named directories.

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <iterator>
#include <span>
#include <vector>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);

int main(int argc, char** argv) {
  std::size_t inputs = 0;
  for (const char* const directory : std::span{argv + 1, argv + argc}) {
    for (const auto& entry : std::filesystem::directory_iterator{directory}) {
      std::cerr << entry.path().string() << '\n';
      std::ifstream file{entry.path(), std::ios::binary};
      const std::vector<std::uint8_t> bytes(std::istreambuf_iterator<char>{file}, {});
      LLVMFuzzerTestOneInput(bytes.data(), bytes.size());
      ++inputs;
    }
  }
  return inputs != 0 ? 0 : 1;
}
