#include <runnel/client/history_file.hpp>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <string>
#include <system_error>

namespace runnel {
namespace {

namespace fs = std::filesystem;

struct file_closer {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using open_file = std::unique_ptr<std::FILE, file_closer>;

tl::unexpected<failure> cannot(std::string_view verb, const fs::path& file, int code) {
  return fail(fmt::format("cannot {} the history {}: {}", verb, file.string(),
                          std::generic_category().message(code)));
}

/// Unlike `fs::canonical`, this follows a link whose target does not exist yet.
fs::path behind_links(fs::path file) {
  std::error_code no_link;
  for (int hops = 0; hops < 40; ++hops) {
    const auto target = fs::read_symlink(file, no_link);
    if (no_link) break;
    file = file.parent_path() / target;
  }
  return file;
}

/// Gives a new file the text, and the owner and permissions of the one that it will replace.
bool fill(std::FILE* file, std::string_view text, const struct stat* replaced) {
  if (replaced != nullptr) {
    // Only root may give a file away, and others keep at least the group where they can. If not,
    // the group's permissions would pass to strangers.
    const bool same_group = fchown(fileno(file), replaced->st_uid, replaced->st_gid) == 0 ||
                            fchown(fileno(file), static_cast<uid_t>(-1), replaced->st_gid) == 0;
    if (fchmod(fileno(file), replaced->st_mode & (same_group ? 0777 : 0707)) != 0) return false;
  }
  return std::fwrite(text.data(), 1, text.size(), file) == text.size() && std::fflush(file) == 0 &&
         fsync(fileno(file)) == 0;
}

}  // namespace

expected<history> load_history(const fs::path& file) {
  const open_file source{std::fopen(file.c_str(), "rbe")};
  if (!source) return errno == ENOENT ? expected<history>{} : cannot("read", file, errno);

  std::string text;
  std::array<char, 16384> block{};
  while (std::feof(source.get()) == 0) {
    text.append(block.data(), std::fread(block.data(), 1, block.size(), source.get()));
    if (std::ferror(source.get()) != 0) return cannot("read", file, errno);
  }
  return history::parse(text).map_error([&](const failure& why) {
    return failure{fmt::format("{}: {}", file.string(), why.message)};
  });
}

expected<void> save_history(const fs::path& file, const history& turns) {
  const auto target = behind_links(file);
  struct stat replaced{};
  const bool exists = stat(target.c_str(), &replaced) == 0;
  if (!exists && errno != ENOENT) return cannot("save", file, errno);
  if (exists && !S_ISREG(replaced.st_mode)) {
    return fail(fmt::format("cannot save the history {}: not a regular file", file.string()));
  }
  // A rename needs no permission on the file itself.
  if (exists && access(target.c_str(), W_OK) != 0) return cannot("save", file, errno);

  const auto directory = target.has_parent_path() ? target.parent_path() : ".";
  auto draft = (directory / ".history-XXXXXX").string();
  const int descriptor = mkostemp(draft.data(), O_CLOEXEC);  // Private to its owner.
  if (descriptor < 0) return cannot("save", file, errno);
  const open_file written{fdopen(descriptor, "wb")};
  if (!written || !fill(written.get(), turns.to_json(), exists ? &replaced : nullptr) ||
      std::rename(draft.c_str(), target.c_str()) != 0) {
    const int code = errno;
    if (!written) close(descriptor);
    unlink(draft.c_str());
    return cannot("save", file, code);
  }
  // The rename lasts through a power cut once its directory is on disk.
  if (const open_file folder{std::fopen(directory.c_str(), "re")}) fsync(fileno(folder.get()));
  return {};
}

}  // namespace runnel
