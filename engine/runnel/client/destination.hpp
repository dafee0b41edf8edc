#pragma once

#include <memory>
#include <string>
#include <vector>

#include <runnel/base/expected.hpp>
#include <runnel/client/settings.hpp>
#include <runnel/http2/dial_plan.hpp>
#include <runnel/http2/message.hpp>

namespace runnel::detail {

/// Where a client's requests go, and what they all carry.
struct destination {
  /// Checks every setting. No failure repeats a value that could be a secret.
  [[nodiscard]] static expected<destination> of(const settings& chosen);

  std::shared_ptr<const http2::dial_plan> plan{};
  std::vector<http2::header> headers{};  ///< With the API key, but with no bearer token.
};

/// The settings' base URL, or else Google's for their endpoint.
[[nodiscard]] expected<std::string> base_url_of(const settings& chosen);

}  // namespace runnel::detail
