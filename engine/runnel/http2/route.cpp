#include <runnel/http2/route.hpp>

#include <arpa/inet.h>
#include <fmt/core.h>
#include <openssl/evp.h>

#include <algorithm>
#include <array>
#include <boost/url/parse.hpp>
#include <charconv>

#include <runnel/http2/ascii.hpp>

namespace runnel::http2 {
namespace {

namespace urls = boost::urls;

/// An IPv6 address, or an IPv4 one mapped into it.
using address = std::array<unsigned char, 16>;
constexpr std::size_t ipv4_prefix_bits = 96;

std::optional<address> to_address(const std::string& text) {
  address bytes{};
  if (inet_pton(AF_INET6, text.c_str(), bytes.data()) == 1) return bytes;
  bytes = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};
  if (inet_pton(AF_INET, text.c_str(), &bytes[12]) == 1) return bytes;
  return std::nullopt;
}

/// `network` is an address, with or without a prefix length.
bool is_in_network(const std::string& host, std::string_view network) {
  const auto slash = network.find('/');
  const auto member = to_address(host);
  const auto base = to_address(std::string{network.substr(0, slash)});
  if (!member || !base) return false;

  std::size_t bits = 128;
  if (slash != std::string_view::npos) {
    std::from_chars(network.data() + slash + 1, network.data() + network.size(), bits);
    if (network.find(':') == std::string_view::npos) bits += ipv4_prefix_bits;
  }
  for (std::size_t bit = 0; bit < std::min<std::size_t>(bits, 128); ++bit) {
    if ((((*member)[bit / 8] ^ (*base)[bit / 8]) & (0x80 >> bit % 8)) != 0) return false;
  }
  return true;
}

bool names(std::string_view entry, const host_port& server) {
  if (entry == "*" || is_in_network(server.host, entry)) return true;
  if (const auto port = fmt::format(":{}", server.port); entry.ends_with(port)) {
    entry.remove_suffix(port.size());
  }
  if (entry.starts_with('[') && entry.ends_with(']')) entry = entry.substr(1, entry.size() - 2);
  if (is_address(server.host)) return is_in_network(server.host, entry);

  entry.remove_prefix(std::min(entry.find_first_not_of("*."), entry.size()));
  return !entry.empty() && ("." + server.host).ends_with("." + lower_case(entry));
}

expected<host_port> server_of(const urls::url_view& url, std::uint16_t default_port) {
  const auto host = lower_case(url.host_address());
  // A name's escapes are decoded, and it goes into a CONNECT request and the TLS handshake.
  if (host.empty() || host.size() > 253 ||
      host.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-._:") != std::string::npos) {
    return fail("has no valid host");
  }
  // Boost 1.81's `port_number` lets a port beyond 65535 wrap around.
  std::uint16_t port = url.has_port() ? 0 : default_port;
  std::from_chars(url.port().data(), url.port().data() + url.port().size(), port);
  if (port == 0) return fail("has no valid port");
  return host_port{host, port};
}

std::string base64(std::string_view bytes) {
  std::string text((bytes.size() + 2) / 3 * 4, '\0');
  EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()),
                  reinterpret_cast<const unsigned char*>(bytes.data()),
                  static_cast<int>(bytes.size()));
  return text;
}

}  // namespace

std::string host_port::to_string() const {
  const bool bracketed = host.find(':') != std::string::npos;
  return fmt::format("{}:{}", bracketed ? "[" + host + "]" : host, port);
}

bool host_port::is_loopback() const {
  return host == "localhost" || is_in_network(host, "127.0.0.0/8") || is_in_network(host, "::1");
}

expected<origin> origin::parse(std::string_view url) {
  const auto parsed = urls::parse_uri(url);
  if (!parsed ||
      (parsed->scheme_id() != urls::scheme::https && parsed->scheme_id() != urls::scheme::http)) {
    return fail("the base URL is not of the form https://host[:port][/path], or http://...");
  }
  if (parsed->has_userinfo() || parsed->has_query() || parsed->has_fragment()) {
    return fail("the base URL may hold no user, query or fragment; a key goes in the settings");
  }
  const bool secure = parsed->scheme_id() == urls::scheme::https;
  auto server = server_of(*parsed, secure ? 443 : 80);
  if (!server) return fail("the base URL " + server.error().message);

  std::string path{parsed->encoded_path()};
  if (path.ends_with('/')) path.pop_back();
  return origin{secure, std::move(*server), std::string{parsed->encoded_host_and_port()}, path};
}

expected<proxy> proxy::parse(std::string_view url) {
  const auto whole = fmt::format("{}{}", url.find("://") == url.npos ? "http://" : "", url);
  const auto parsed = urls::parse_uri(whole);
  if (!parsed || parsed->scheme_id() != urls::scheme::http) {
    return fail("the proxy is not of the form http://[user:password@]host[:port]");
  }
  auto server = server_of(*parsed, 80);
  if (!server) return fail("the proxy " + server.error().message);
  return proxy{std::move(*server),
               parsed->has_userinfo() ? base64(parsed->user() + ":" + parsed->password()) : ""};
}

std::string proxy::connect_request(const host_port& to) const {
  return fmt::format(
      "CONNECT {0} HTTP/1.1\r\nHost: {0}\r\n{1}\r\n", to.to_string(),
      credentials.empty() ? "" : "Proxy-Authorization: Basic " + credentials + "\r\n");
}

bool is_exempt(const host_port& server, std::string_view no_proxy) {
  while (!no_proxy.empty()) {
    const auto end = std::min(no_proxy.find_first_of(", "), no_proxy.size());
    if (names(no_proxy.substr(0, end), server)) return true;
    no_proxy.remove_prefix(std::min(end + 1, no_proxy.size()));
  }
  return false;
}

bool is_address(const std::string& text) { return to_address(text).has_value(); }

}  // namespace runnel::http2
