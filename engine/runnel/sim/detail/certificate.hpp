#pragma once

#include <string>
#include <vector>

struct ssl_ctx_st;

namespace runnel::sim::detail {

/// A fresh self-signed certificate, kept in a temporary file. Its key never leaves memory.
class certificate {
 public:
  /// Makes `context` present it, and offer HTTP/2 by ALPN. Throws `std::runtime_error`.
  certificate(ssl_ctx_st* context, const std::vector<std::string>& names);
  certificate(const certificate&) = delete;
  certificate& operator=(const certificate&) = delete;
  ~certificate();

  [[nodiscard]] const std::string& pem() const { return pem_; }
  [[nodiscard]] const std::string& file() const { return file_; }

 private:
  std::string pem_;
  std::string file_;
};

}  // namespace runnel::sim::detail
