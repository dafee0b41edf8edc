#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <runnel/base/expected.hpp>

namespace runnel::http2 {

struct host_port {
  std::string host{};  ///< A name, or an address without brackets.
  std::uint16_t port = 0;

  [[nodiscard]] std::string to_string() const;
  [[nodiscard]] bool is_loopback() const;
};

/// A server's base URL, taken apart. No failure repeats the URL, which may hold a secret.
struct origin {
  [[nodiscard]] static expected<origin> parse(std::string_view url);

  bool secure = true;
  host_port server{};
  std::string authority{};
  std::string path{};  ///< Encoded, and with no slash at its end.
};

/// An HTTP proxy that tunnels with CONNECT.
struct proxy {
  [[nodiscard]] static expected<proxy> parse(std::string_view url);

  [[nodiscard]] std::string connect_request(const host_port& to) const;

  host_port server{};
  std::string credentials{};  ///< For Basic authentication; empty if there are none.
};

/// Whether a list in the form of NO_PROXY names the server.
[[nodiscard]] bool is_exempt(const host_port& server, std::string_view no_proxy);

[[nodiscard]] bool is_address(const std::string& text);

/// How to reach a server.
struct route {
  http2::origin origin{};
  std::optional<http2::proxy> proxy{};
  std::vector<std::string> addresses{};  ///< In place of looking up the origin's name.
};

}  // namespace runnel::http2
