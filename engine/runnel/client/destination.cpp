#include <runnel/client/destination.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include <runnel/http2/ascii.hpp>

namespace runnel::detail {
namespace {

using namespace std::literals;

expected<void> check_numbers(const settings& chosen) {
  const auto& [connect, first_event, idle, reply] = chosen.deadlines;
  if (std::min({connect, first_event, idle, reply, chosen.pool.idle_check}) <= 0ms) {
    return fail("each deadline, and pool.idle_check, must be above zero");
  }
  if (chosen.hedge_after && *chosen.hedge_after <= 0ms)
    return fail("hedge_after must be above zero");
  if (chosen.io_threads < 1 || chosen.io_threads > 1024 || chosen.workers > 1024) {
    return fail("io_threads must be from 1 to 1024, and workers from 0 to 1024");
  }
  if (chosen.pool.max_connections < chosen.io_threads || chosen.pool.max_waiting < 1) {
    return fail("the pool needs a connection for each I/O thread, and room for a request to wait");
  }
  if (chosen.pool.stream_window < 1024 || chosen.pool.stream_window > (std::size_t{1} << 30)) {
    return fail("pool.stream_window must be from 1 KiB to 1 GiB");
  }
  return {};
}

expected<http2::route> route_of(const settings& chosen) {
  auto origin = base_url_of(chosen).and_then(http2::origin::parse);
  if (!origin) return tl::unexpected{origin.error()};
  if (!std::ranges::all_of(chosen.addresses, http2::is_address)) {
    return fail("each of the settings' addresses must be an IPv4 or IPv6 address");
  }
  http2::route route{.origin = std::move(*origin), .addresses = chosen.addresses};
  const auto& server = route.origin.server;

  if (!route.origin.secure) {
    const auto is_loopback = [](const auto& host) { return http2::host_port{host}.is_loopback(); };
    const bool stays_here = route.addresses.empty()
                                ? server.is_loopback()
                                : std::ranges::all_of(route.addresses, is_loopback);
    if (!stays_here && !chosen.allow_cleartext) {
      return fail(fmt::format(
          "credentials and prompts would go to {} without TLS; use https://, or allow cleartext",
          server.host));
    }
  } else if (!chosen.proxy.empty() && !http2::is_exempt(server, chosen.no_proxy)) {
    auto proxy = http2::proxy::parse(chosen.proxy);
    if (!proxy) return tl::unexpected{proxy.error()};
    route.proxy = std::move(*proxy);
  }
  return route;
}

bool names_a_secret(std::string_view name) {
  // These only sound secret, and masking a value that a reply may rightly hold would damage it.
  if (name.ends_with("author") || name.ends_with("idempotency-key")) return false;
  return std::ranges::any_of(std::array{"auth", "key", "token", "secret", "cookie"},
                             [&](const char* word) { return name.find(word) != name.npos; });
}

bool is_reserved(std::string_view name, const settings& chosen) {
  // HTTP/2 forbids most of these, and a compressed body could not be read.
  constexpr std::array reserved{
      "host"sv,         "connection"sv,        "keep-alive"sv,     "te"sv,
      "upgrade"sv,      "transfer-encoding"sv, "content-length"sv, "proxy-connection"sv,
      "content-type"sv, "accept-encoding"sv};
  if (chosen.token_provider ? name == "authorization"
                            : !chosen.api_key.empty() && name == "x-goog-api-key") {
    return true;
  }
  return std::ranges::find(reserved, name) != reserved.end();
}

expected<std::vector<http2::header>> headers_of(const settings& chosen, const http2::origin& to) {
  std::vector<http2::header> headers{{":scheme", to.secure ? "https" : "http"},
                                     {":authority", to.authority},
                                     {"content-type", "application/json"}};
  if (!chosen.token_provider && !chosen.api_key.empty()) {
    if (!http2::is_header_value(chosen.api_key)) {
      return fail("the API key has a blank at one end, or a character that is not printable ASCII");
    }
    headers.push_back({"x-goog-api-key", chosen.api_key, true});
  }
  for (const auto& [written, value] : chosen.headers) {
    auto name = http2::lower_case(written);
    if (!http2::is_header_name(name)) return fail("a header's name is not an HTTP token");
    if (is_reserved(name, chosen)) return fail(fmt::format("the header {} cannot be set", name));
    if (!http2::is_header_value(value)) {
      return fail(fmt::format(
          "the header {} has a blank at one end, or a character that is not printable ASCII",
          name));
    }
    headers.push_back({name, value, names_a_secret(name)});
  }
  if (std::ranges::find(headers, "user-agent", &http2::header::name) == headers.end()) {
    headers.push_back({"user-agent", "runnel/" RUNNEL_VERSION});
  }

  // A gateway of the user's own may add the credential.
  if (chosen.base_url.empty() && !chosen.token_provider &&
      std::ranges::none_of(headers, &http2::header::secret)) {
    return fail(chosen.endpoint.project.empty()
                    ? "there is no API key; set GEMINI_API_KEY"
                    : "a Vertex AI project needs a bearer token; set a token provider");
  }
  return headers;
}

}  // namespace

expected<std::string> base_url_of(const settings& chosen) {
  if (!chosen.base_url.empty()) return chosen.base_url;
  if (chosen.endpoint.backend == backend::gemini)
    return "https://generativelanguage.googleapis.com";

  const auto& location = chosen.endpoint.location;
  if (chosen.endpoint.project.empty() || location == "global") {
    return "https://aiplatform.googleapis.com";
  }
  if (location.empty() ||
      location.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") != std::string::npos) {
    return fail("the Vertex AI location is not a name such as global or europe-west4");
  }
  if (location == "us" || location == "eu") {
    return fmt::format("https://aiplatform.{}.rep.googleapis.com", location);
  }
  return fmt::format("https://{}-aiplatform.googleapis.com", location);
}

expected<destination> destination::of(const settings& chosen) {
  auto route = check_numbers(chosen).and_then([&] { return route_of(chosen); });
  if (!route) return tl::unexpected{route.error()};
  auto headers = headers_of(chosen, route->origin);
  if (!headers) return tl::unexpected{headers.error()};

  http2::dial_plan plan{.route = std::move(*route),
                        .patience = chosen.deadlines.connect,
                        .stream_window = chosen.pool.stream_window};
  if (plan.route.origin.secure) {
    auto tls = http2::tls_context::make(plan.route.origin.server.host, chosen.ca_file);
    if (!tls) return tl::unexpected{tls.error()};
    plan.tls = std::move(*tls);
  }
  return destination{std::make_shared<const http2::dial_plan>(std::move(plan)),
                     std::move(*headers)};
}

}  // namespace runnel::detail
