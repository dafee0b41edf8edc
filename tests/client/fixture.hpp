#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

#include <support/catch.hpp>
#include <support/live.hpp>
#include <support/observed.hpp>

CATCH_REGISTER_ENUM(runnel::outcome, runnel::outcome::complete, runnel::outcome::truncated,
                    runnel::outcome::invalid, runnel::outcome::blocked,
                    runnel::outcome::interrupted, runnel::outcome::error,
                    runnel::outcome::requires_action, runnel::outcome::cancelled)

/// Checks how a reply ended, and shows its message if it ended otherwise.
#define CHECK_ENDED(reply, as, why)                                 \
  do {                                                              \
    const runnel::result checked_reply = (reply);                   \
    CAPTURE(checked_reply.message, to_string(checked_reply.cause)); \
    CHECK(checked_reply.outcome == runnel::outcome::as);            \
    CHECK(checked_reply.cause == runnel::cause::why);               \
  } while (false)

namespace support {

class scratch_directory {
 public:
  scratch_directory() {
    auto name = (std::filesystem::temp_directory_path() / "runnel-XXXXXX").string();
    REQUIRE(mkdtemp(name.data()) != nullptr);
    path_ = name;
  }
  scratch_directory(const scratch_directory&) = delete;
  scratch_directory& operator=(const scratch_directory&) = delete;
  ~scratch_directory() { std::filesystem::remove_all(path_); }

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::string operator/(const std::string& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

inline std::string read_file(const std::string& file) {
  return (std::ostringstream{} << std::ifstream{file}.rdbuf()).str();
}

inline bool has_held(const runnel::sim::server& server, std::size_t count) {
  return server.wait_until([=](const auto& seen) { return seen.held == count; });
}

inline bool has_no_streams(const runnel::sim::server& server) {
  return server.wait_until([](const auto& seen) { return seen.open_streams == 0; });
}

}  // namespace support
