#include <cli/files.hpp>

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>
#include <array>
#include <cerrno>
#include <cstring>
#include <utility>

#include <cli/console.hpp>
#include <runnel/json/characters.hpp>
#include <runnel/json/text.hpp>

namespace runnel::cli {
namespace {

[[noreturn]] void fail_to(std::string_view verb, const std::string& path) {
  throw usage_error{fmt::format("cannot {} {}: {}", verb, path, std::strerror(errno))};
}

}  // namespace

input_file::input_file(std::string path)
    : path_(std::move(path)),
      descriptor_(path_ == "-" ? dup(STDIN_FILENO) : open(path_.c_str(), O_RDONLY)) {
  if (descriptor_ < 0) fail_to("read", path_);
}

input_file::~input_file() { close(descriptor_); }

std::string_view input_file::read_some(std::span<char> buffer) {
  while (!interrupted()) {
    const auto count = read(descriptor_, buffer.data(), buffer.size());
    if (count >= 0) return {buffer.data(), static_cast<std::size_t>(count)};
    if (errno != EINTR) fail_to("read", path_);
  }
  return {};
}

std::string read_file(const std::string& path, std::size_t limit) {
  input_file file{path};
  std::string bytes;
  std::array<char, std::size_t{64} << 10> buffer;
  for (std::string_view more; !(more = file.read_some(buffer)).empty();) {
    if (more.size() > limit - bytes.size()) {
      throw usage_error{fmt::format("{} is larger than the limit of {} bytes", path, limit)};
    }
    bytes += more;
  }
  return bytes;
}

std::string read_text(const std::string& path) {
  const std::string bytes = read_file(path);
  if (!json::is_utf8(bytes) || bytes.find('\0') != std::string::npos) {
    throw usage_error{
        fmt::format("{} is not UTF-8 text. Convert it with iconv, or save it as UTF-8.",
                    path == "-" ? "standard input" : path)};
  }
  std::string text;
  for (const char byte : json::without_byte_order_mark(bytes)) {
    if (byte == '\n' && text.ends_with('\r')) text.pop_back();
    text += byte;
  }
  text.erase(text.find_last_not_of('\n') + 1);
  return text;
}

json::tree read_json(const std::string& path) {
  return require(json::tree::parse(read_file(path)), path);
}

output_file::output_file(std::string path)
    : path_(std::move(path)),
      descriptor_(open(path_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_APPEND, 0666)) {
  if (descriptor_ < 0) fail_to("write", path_);
}

output_file::~output_file() { close(descriptor_); }

void output_file::write_at(std::size_t offset, std::string_view bytes) {
  if (offset < size_ && ftruncate(descriptor_, static_cast<off_t>(offset)) != 0)
    fail_to("rewind", path_);
  size_ = offset + bytes.size();
  if (!write_all(descriptor_, bytes)) fail_to("write", path_);
}

}  // namespace runnel::cli
