#include <runnel/client/settings.hpp>

#include <cstdlib>
#include <initializer_list>
#include <string_view>

#include <runnel/http2/ascii.hpp>

namespace runnel {
namespace {

/// The first that is set, without the blanks around it. Blank counts as unset.
std::string variable(std::initializer_list<const char*> names) {
  constexpr std::string_view blanks = " \t\r\n";
  for (const char* name : names) {
    const char* found = std::getenv(name);
    const std::string_view value = found != nullptr ? found : "";
    if (const auto first = value.find_first_not_of(blanks); first != std::string_view::npos) {
      return std::string{value.substr(first, value.find_last_not_of(blanks) + 1 - first)};
    }
  }
  return {};
}

}  // namespace

settings settings::from_environment() {
  settings read;
  read.api_key = variable({"GOOGLE_API_KEY", "GEMINI_API_KEY"});
  read.proxy = variable({"https_proxy", "HTTPS_PROXY"});
  read.no_proxy = variable({"no_proxy", "NO_PROXY"});

  const bool vertex =
      http2::lower_case(variable({"GOOGLE_GENAI_USE_ENTERPRISE", "GOOGLE_GENAI_USE_VERTEXAI"})) ==
      "true";
  read.base_url = variable({vertex ? "GOOGLE_VERTEX_BASE_URL" : "GOOGLE_GEMINI_BASE_URL"});
  // `beta` is each backend's default.
  if (auto version = variable({"GOOGLE_GENAI_API_VERSION"}); version != "beta") {
    read.endpoint.api_version = std::move(version);
  }
  if (vertex) {
    read.endpoint.backend = backend::vertex;
    read.endpoint.project = variable({"GOOGLE_CLOUD_PROJECT"});
    if (auto location = variable({"GOOGLE_CLOUD_LOCATION"}); !location.empty()) {
      read.endpoint.location = std::move(location);
    }
    if (!read.endpoint.project.empty()) read.api_key.clear();
  }
  return read;
}

}  // namespace runnel
