#include <runnel/gemini/error_reader.hpp>

#include <algorithm>
#include <array>
#include <cmath>

#include <runnel/json/characters.hpp>
#include <runnel/json/tree.hpp>

namespace runnel::gemini {
namespace {

using json::tree;

/// The start of a body that is no Gemini error, such as a proxy's page.
std::string excerpt(std::string_view body) {
  constexpr std::size_t bytes_shown = 300;
  body = json::trimmed(body);
  if (body.size() > bytes_shown) {
    // Between words, so that a credential is either whole, and can be redacted, or absent.
    const std::size_t blank = body.find_last_of(json::whitespace, bytes_shown);
    body = body.substr(0, blank == std::string_view::npos ? 0 : blank);
  }
  return std::string{body.substr(0, json::utf8_prefix(body))};
}

/// Reads a protobuf duration, such as "0.25s".
std::optional<std::chrono::milliseconds> read_duration(std::string_view text) {
  if (!text.ends_with('s')) return std::nullopt;
  const auto seconds = json::number::parse(text.substr(0, text.size() - 1));
  if (!seconds) return std::nullopt;
  constexpr double a_year = 365.0 * 24 * 60 * 60;
  return std::chrono::milliseconds{
      std::llround(1000 * std::clamp(seconds->to_double(), 0.0, a_year))};
}

service_error from_tree(const tree& fields) {
  constexpr std::int64_t max_code = 999;
  const std::int64_t code = fields["code"].as_number().to_int64().value_or(0);
  service_error error{.code = static_cast<int>(std::clamp<std::int64_t>(code, 0, max_code)),
                      .code_name = std::string{fields["code"].as_string()},
                      .status = std::string{fields["status"].as_string()},
                      .message = std::string{fields["message"].as_string()}};
  if (fields.is(json::type::string)) error.message = fields.as_string();
  error.daily_quota = error.code_name == "quota_exceeded";
  for (const tree& detail : fields["details"].items()) {
    const std::string_view type = detail["@type"].as_string();
    if (type.ends_with(".RetryInfo"))
      error.retry_delay = read_duration(detail["retryDelay"].as_string());
    if (!type.ends_with(".QuotaFailure")) continue;
    for (const tree& violation : detail["violations"].items()) {
      error.daily_quota |=
          violation["quotaId"].as_string().find("PerDay") != std::string_view::npos;
    }
  }
  return error;
}

}  // namespace

service_error read_error(std::string_view json) {
  const auto fields = tree::parse(json);
  return fields ? from_tree(*fields) : service_error{.message = excerpt(json)};
}

service_error read_error_body(int http_status, std::string_view body) {
  // Interactions may frame even this as an SSE event.
  std::string_view json = body;
  if (const auto data = body.find("data:"); body.starts_with("event:") || data == 0) {
    json = body.substr(std::min(data, body.size()));
    json = json.substr(0, json.find_first_of("\r\n")).substr(std::min<std::size_t>(5, json.size()));
  }
  const tree root = tree::parse(json).value_or(tree{});
  const tree& fields = (root.items().empty() ? root : root.items().front())["error"];
  service_error error =
      fields.is(json::type::null) ? service_error{.message = excerpt(body)} : from_tree(fields);
  if (error.code == 0) error.code = http_status;
  return error;
}

bool is_transient(const service_error& error) {
  constexpr std::array codes{408, 429, 500, 502, 503, 504, 529};
  constexpr std::array<std::string_view, 6> names{"rate_limit_exceeded", "too_many_requests",
                                                  "api_error",           "service_unavailable",
                                                  "deadline_exceeded",   "gateway_timeout"};
  // "limit: 0" means that the plan excludes the model.
  const bool is_excluded = error.code == 429 && error.message.find("limit: 0") != std::string::npos;
  return !error.daily_quota && !is_excluded &&
         (std::ranges::count(codes, error.code) != 0 ||
          std::ranges::count(names, error.code_name) != 0);
}

}  // namespace runnel::gemini
