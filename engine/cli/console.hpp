#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include <runnel/base/expected.hpp>
#include <runnel/reply/result.hpp>

namespace runnel::cli {

inline constexpr int usage_status = 2;
inline constexpr int interrupted_status = 130;

[[nodiscard]] int exit_status(const result& reply);

/// Something that the user supplied cannot be used. It ends the command with `usage_status`.
struct usage_error : std::runtime_error {
  using runtime_error::runtime_error;
};

/// The value, or a `usage_error`. `about` names the file or option that it came from.
template <class T>
T require(expected<T> attempt, const std::string& about = {}) {
  if (!attempt) throw usage_error{(about.empty() ? "" : about + ": ") + attempt.error().message};
  if constexpr (!std::is_void_v<T>) return std::move(*attempt);
}

/// Text that cannot steer a terminal: control characters other than newline and tab become `\u`
/// escapes, as do those that reorder text, and bytes that are not UTF-8 become U+FFFD.
[[nodiscard]] std::string printable(std::string_view text);

/// The size of the UTF-8 character that starts `text`, and its code; U+FFFD for a bad byte.
[[nodiscard]] std::pair<std::size_t, char32_t> first_character(std::string_view text);

/// Returns false, with `errno` set, if it could not.
bool write_all(int descriptor, std::string_view bytes);

/// Writes to standard output at once. If its reader has left, the process ends without a word.
void write_output(std::string_view bytes);
void write_error(std::string_view bytes);

/// One `printable` message on standard error.
void complain(std::string_view message);

[[nodiscard]] bool is_terminal(int descriptor);

/// While it lives, standard output's terminal does not echo keys, which would move the cursor
/// away from the rows that are being redrawn. What is typed still reaches the shell.
class muted_keys {
 public:
  muted_keys();
  muted_keys(const muted_keys&) = delete;
  muted_keys& operator=(const muted_keys&) = delete;
  ~muted_keys();

 private:
  bool was_echoing_;
};

/// From now on the first SIGINT or SIGTERM only sets `interrupted()` and breaks a blocked read.
void catch_interrupts();
[[nodiscard]] bool interrupted();

}  // namespace runnel::cli
