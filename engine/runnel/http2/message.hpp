#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace runnel::http2 {

struct header {
  std::string name{};  ///< In lower case.
  std::string value{};
  bool secret = false;  ///< Kept out of HPACK's table, where its length could be probed.
};

/// A POST.
struct request {
  std::string path{};
  /// All but `:method`, `:path` and `content-length`, pseudo-headers first. Requests share them.
  std::shared_ptr<const std::vector<header>> headers{};
  std::shared_ptr<const std::string> body{};
};

struct response_head {
  int status = 0;
  std::string retry_after{};
};

/// Why a stream or a connection ended before its time.
struct mishap {
  enum class kind : std::uint8_t {
    broken,       ///< The server may have acted on the request.
    unprocessed,  ///< It has not.
    unreachable,  ///< No connection could be opened.
    timed_out,    ///< None was open by the deadline.
    unusable,     ///< No try will pass until somebody changes a setting or the server.
  };

  kind what = kind::broken;
  std::string message{};
};

/// Gets a head and any data, and then exactly one of `on_end` and `on_mishap`. A mishap can come
/// at any point. Each call may cancel streams, its own included, and submit others.
class response_listener {
 public:
  virtual ~response_listener() = default;

  virtual void on_head(const response_head& head) = 0;
  virtual void on_data(std::string_view bytes) = 0;
  virtual void on_end() = 0;
  virtual void on_mishap(const mishap& why) = 0;
};

}  // namespace runnel::http2
