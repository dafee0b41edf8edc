#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>

#include <runnel/base/expected.hpp>
#include <runnel/http2/message.hpp>

struct ssl_ctx_st;
struct ssl_session_st;
struct ssl_st;

namespace runnel::http2 {

struct openssl_deleter {
  void operator()(ssl_ctx_st* context) const;
  void operator()(ssl_session_st* ticket) const;
  void operator()(ssl_st* channel) const;
};

/// What the connections to one host share: whom to trust, and a ticket for resuming a session.
/// Threads may share it.
class tls_context {
 public:
  /// Trusts the system's authorities, or only those in `ca_file` if it is given.
  [[nodiscard]] static expected<std::shared_ptr<tls_context>> make(std::string host,
                                                                   const std::string& ca_file);

 private:
  friend class tls_channel;

  static int keep_ticket(ssl_st* channel, ssl_session_st* ticket);

  std::string host_;
  std::unique_ptr<ssl_ctx_st, openssl_deleter> handle_;
  std::mutex mutex_;
  std::unique_ptr<ssl_session_st, openssl_deleter> ticket_;
};

/// The client's side of TLS for HTTP/2: bytes in, bytes out. It verifies the certificate and the
/// host's name, and insists on `h2`.
///
/// Asio's `ssl::stream` completes once for each record. With this, one read from the socket is
/// one batch of work and one wake-up, however many records it holds.
class tls_channel {
 public:
  template <class T>
  using or_mishap = tl::expected<T, mishap>;

  /// The context must outlive it.
  explicit tls_channel(tls_context& context);

  /// Takes bytes from the server.
  void receive(std::string_view ciphertext);
  /// Appends the bytes for the server.
  void produce(std::string& ciphertext);

  /// Goes as far as the bytes received allow, and returns whether the handshake is over.
  [[nodiscard]] or_mishap<bool> handshake();
  [[nodiscard]] bool was_resumed() const;

  /// Decrypts one record into `buffer`. Empty if no whole record is in.
  [[nodiscard]] or_mishap<std::string_view> read(std::span<char> buffer);
  void write(std::string_view plaintext);
  void say_goodbye();

 private:
  std::unique_ptr<ssl_st, openssl_deleter> handle_;
};

}  // namespace runnel::http2
