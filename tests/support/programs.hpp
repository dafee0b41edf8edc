#pragma once

// Starts other people's servers on loopback. Shared by tests and benchmarks.

#include <arpa/inet.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <stdexcept>
#include <string>
#include <utility>

#include <support/scratch.hpp>

namespace support {

/// A loopback port that nothing else will be given. A server may still bind it, with SO_REUSEADDR.
class reserved_port {
 public:
  reserved_port() {
    const int yes = 1;
    setsockopt(socket_, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
    socklen_t size = sizeof address_;
    if (bind(socket_, address(), size) != 0) throw std::runtime_error{"no port is free"};
    getsockname(socket_, address(), &size);
  }
  reserved_port(const reserved_port&) = delete;
  reserved_port& operator=(const reserved_port&) = delete;
  ~reserved_port() { close(socket_); }

  /// The kernel then completes connections, and nobody ever answers them.
  void listen_in_silence() const { listen(socket_, 8); }

  [[nodiscard]] bool answers() {
    const int probe = socket(AF_INET, SOCK_STREAM, 0);
    const bool connected = connect(probe, address(), sizeof address_) == 0;
    close(probe);
    return connected;
  }

  [[nodiscard]] std::string number() const { return std::to_string(ntohs(address_.sin_port)); }
  [[nodiscard]] std::string host_port() const { return "127.0.0.1:" + number(); }

 private:
  sockaddr* address() { return reinterpret_cast<sockaddr*>(&address_); }

  int socket_ = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  sockaddr_in address_{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
};

/// A shell command in a directory, which ends when the test does, however that ends.
class program {
 public:
  program(const scratch_directory& folder, const std::string& command) {
    const auto script =
        "cd '" + (folder / ".").string() + "'; PATH=$PATH:/usr/sbin; exec >log 2>&1 " + command;
    id_ = fork();
    if (id_ != 0) return;
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    close_range(3, ~0U, 0);  // Or it would hold the simulator's sockets open.
    execl("/bin/sh", "sh", "-c", script.c_str(), nullptr);
    _exit(127);
  }
  program(const program&) = delete;
  program& operator=(const program&) = delete;
  ~program() {
    if (id_ <= 0) return;
    signal(SIGTERM);
    wait();
  }

  void signal(int number) const { kill(id_, number); }

  int wait() {
    int status = -1;
    waitpid(std::exchange(id_, 0), &status, 0);
    return status;
  }

 private:
  pid_t id_;
};

/// Writes the files `key` and `cert`, for 127.0.0.1.
[[nodiscard]] inline bool make_certificate(const scratch_directory& folder) {
  program openssl{folder,
                  "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes "
                  "-subj /CN=test -addext subjectAltName=IP:127.0.0.1 -keyout key -out cert"};
  return openssl.wait() == 0;
}

}  // namespace support
