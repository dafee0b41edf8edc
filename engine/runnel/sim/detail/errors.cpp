#include <runnel/sim/detail/errors.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <algorithm>
#include <array>

#include <runnel/json/text.hpp>

namespace runnel::sim::detail {
namespace {

struct wording {
  int http_status;
  std::string_view status;
  std::string_view code;
  std::string_view message;
};

constexpr auto wordings = std::to_array<wording>({
    {400, "INVALID_ARGUMENT", "invalid_request", "Request contains an invalid argument."},
    {401, "UNAUTHENTICATED", "authentication", "Request had invalid authentication credentials."},
    {403, "PERMISSION_DENIED", "permission_denied", "The caller does not have permission."},
    {404, "NOT_FOUND", "not_found", "Requested entity was not found."},
    {429, "RESOURCE_EXHAUSTED", "rate_limit_exceeded", "You exceeded your current quota."},
    {499, "CANCELLED", "cancelled", "The operation was cancelled."},
    {500, "INTERNAL", "api_error", "An internal error has occurred."},
    {503, "UNAVAILABLE", "service_unavailable", "The model is overloaded. Please try again later."},
    {504, "DEADLINE_EXCEEDED", "deadline_exceeded", "The request timed out."},
});

wording wording_for(int http_status) {
  const auto found = std::ranges::find(wordings, http_status, &wording::http_status);
  if (found != wordings.end()) return *found;
  return {http_status, "UNKNOWN", http_status < 500 ? "invalid_request" : "api_error",
          "The request failed."};
}

std::vector<std::string> details_of(const fault& error, std::string_view message) {
  std::vector<std::string> details;
  const auto add = [&](std::string_view type, std::string_view members) {
    details.push_back(
        fmt::format(R"({{"@type":"type.googleapis.com/google.rpc.{}",{}}})", type, members));
  };
  if (error.status == 429) {
    add("QuotaFailure",
        fmt::format(R"("violations":[{{"quotaId":"GenerateRequestsPer{}PerProjectPerModel"}}])",
                    error.daily_quota ? "Day" : "Minute"));
  }
  if (error.retry_delay) {
    add("RetryInfo", fmt::format(R"("retryDelay":"{}s")",
                                 std::chrono::duration<double>{*error.retry_delay}.count()));
  }
  if (error.repeats_key) add("DebugInfo", R"("detail":)" + json::quote(message));
  return details;
}

}  // namespace

json::tree error_object(const fault& error, const request& asked) {
  const wording typical = wording_for(error.status);
  std::string message = error.message.empty() ? std::string{typical.message} : error.message;
  if (error.repeats_key) message += fmt::format(" Credential: {}", asked.credential());
  if (!json::is_utf8(message)) message = typical.message;

  const auto details = details_of(error, message);
  const std::string text =
      asked.api == api::interactions
          ? fmt::format(R"({{"error":{{"code":"{}","message":{}}}}})",
                        error.daily_quota ? "quota_exceeded" : typical.code, json::quote(message))
          : fmt::format(
                R"({{"error":{{"code":{},"message":{},"status":"{}"{}}}}})", error.status,
                json::quote(message), typical.status,
                details.empty() ? "" : fmt::format(R"(,"details":[{}])", fmt::join(details, ",")));
  return json::tree::parse(text).value();
}

}  // namespace runnel::sim::detail
