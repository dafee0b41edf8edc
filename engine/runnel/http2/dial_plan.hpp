#pragma once

#include <chrono>
#include <cstddef>
#include <memory>

#include <runnel/http2/resolver.hpp>
#include <runnel/http2/route.hpp>
#include <runnel/http2/tls.hpp>

namespace runnel::http2 {

/// All that it takes to open a connection.
struct dial_plan {
  http2::route route{};
  std::shared_ptr<tls_context> tls{};  ///< Null for HTTP/2 without TLS.
  /// For opening a connection, and for the answer to a ping.
  std::chrono::milliseconds patience{};
  std::size_t stream_window = 0;
  http2::resolver resolver{};  ///< Of the first hop.
};

}  // namespace runnel::http2
