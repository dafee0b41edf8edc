#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <runnel/base/expected.hpp>
#include <runnel/exchange/request.hpp>

namespace runnel {

enum class backend : std::uint8_t { gemini, vertex };

/// The part of a service's address that shapes paths and bodies.
struct endpoint {
  runnel::backend backend = backend::gemini;
  std::string api_version{};  ///< By default `v1beta`, or `v1beta1` on Vertex.
  std::string project{};      ///< Vertex only; empty when an API key stands for it.
  std::string location = "global";
};

/// A request as it is sent: a POST with `content-type: application/json`.
struct wire_request {
  std::string path{};  ///< With its query, to follow the base URL. Holds no credential.
  std::shared_ptr<const std::string> body{};
  /// False if the service's own tools may have effects (MCP). Such a request is never hedged,
  /// nor sent again once it may have been processed.
  bool repeatable = true;
  std::vector<std::string> warnings{};
};

/// Fails on a request that Gemini would refuse or mishandle, or that runnel could not read.
[[nodiscard]] expected<wire_request> to_wire(const request& asked, const endpoint& where = {});

}  // namespace runnel
