#include <cli/console.hpp>

#include <fmt/core.h>
#include <termios.h>
#include <unistd.h>
#include <atomic>
#include <bit>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>

#include <runnel/json/text.hpp>

namespace runnel::cli {
namespace {

constexpr char32_t replacement = 0xfffd;

std::atomic<bool> was_interrupted{false};

bool steers_a_terminal(char32_t code) {
  if (code < 0x20) return code != '\n' && code != '\t';
  return (code >= 0x7f && code <= 0x9f) || (code >= 0x202a && code <= 0x202e) ||
         (code >= 0x2066 && code <= 0x2069);
}

/// Returns whether that changed it. A background job leaves it alone, or it would be stopped.
bool set_echo(bool on) {
  const pid_t foreground = tcgetpgrp(STDOUT_FILENO);
  termios modes{};
  if ((foreground > 0 && foreground != getpgrp()) || tcgetattr(STDOUT_FILENO, &modes) != 0 ||
      ((modes.c_lflag & ECHO) != 0) == on) {
    return false;
  }
  modes.c_lflag ^= ECHO;
  return tcsetattr(STDOUT_FILENO, TCSANOW, &modes) == 0;
}

}  // namespace

int exit_status(const result& reply) {
  switch (reply.outcome) {
    case outcome::complete: return 0;
    case outcome::truncated: return 3;
    case outcome::invalid: return 4;
    case outcome::blocked: return 5;
    case outcome::interrupted: return 6;
    case outcome::error: return reply.cause == cause::request_refused ? usage_status : 7;
    case outcome::requires_action: return 8;
    case outcome::cancelled: break;
  }
  return reply.cause == cause::fields_received ? 0 : interrupted_status;
}

std::pair<std::size_t, char32_t> first_character(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  if (lead < 0x80) return {1, lead};
  const auto size = static_cast<std::size_t>(std::countl_one(lead));
  if (!json::is_utf8(text.substr(0, size))) return {1, replacement};
  char32_t code = lead & (0x7fU >> size);
  for (const char byte : text.substr(1, size - 1)) code = code << 6 | (byte & 0x3fU);
  return {size, code};
}

std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const auto [size, code] = first_character(text);
    if (steers_a_terminal(code)) {
      shown += fmt::format("\\u{:04x}", static_cast<unsigned>(code));
    } else {
      shown += code == replacement ? "\ufffd" : text.substr(0, size);
    }
    text.remove_prefix(size);
  }
  return shown;
}

bool write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const auto count = write(descriptor, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) bytes.remove_prefix(static_cast<std::size_t>(count));
  }
  return true;
}

void write_output(std::string_view bytes) {
  if (write_all(STDOUT_FILENO, bytes)) return;
  if (errno == EPIPE) std::_Exit(128 + SIGPIPE);
  complain(fmt::format("cannot write the output: {}", std::strerror(errno)));
  std::_Exit(usage_status);
}

void write_error(std::string_view bytes) { write_all(STDERR_FILENO, bytes); }

void complain(std::string_view message) { write_error("runnel: " + printable(message) + '\n'); }

bool is_terminal(int descriptor) { return isatty(descriptor) == 1; }

muted_keys::muted_keys() : was_echoing_(set_echo(false)) {}

muted_keys::~muted_keys() {
  if (was_echoing_) set_echo(true);
}

void catch_interrupts() {
  struct sigaction action{};
  action.sa_handler = [](int) { was_interrupted = true; };
  action.sa_flags = SA_RESETHAND;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
}

bool interrupted() { return was_interrupted; }

}  // namespace runnel::cli
