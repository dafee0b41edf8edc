#include <runnel/http2/tls.hpp>

#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <new>
#include <system_error>
#include <utility>

namespace runnel::http2 {
namespace {

constexpr std::string_view offered_protocols = "\x02h2";

/// Empties this thread's queue of errors, and returns the first.
unsigned long take_error() {
  const auto code = ERR_get_error();
  ERR_clear_error();
  return code;
}

std::string describe(unsigned long code) {
  if (ERR_SYSTEM_ERROR(code)) return std::generic_category().message(ERR_GET_REASON(code));
  const char* reason = ERR_reason_error_string(code);
  return reason != nullptr ? reason : "no reason given";
}

tl::unexpected<mishap> unusable(std::string message) {
  return tl::unexpected{mishap{mishap::kind::unusable, std::move(message)}};
}

tl::unexpected<mishap> no_http2() {
  return unusable("the server does not speak HTTP/2: it did not accept h2 in the TLS handshake");
}

}  // namespace

void openssl_deleter::operator()(SSL_CTX* context) const { SSL_CTX_free(context); }
void openssl_deleter::operator()(SSL_SESSION* ticket) const { SSL_SESSION_free(ticket); }
void openssl_deleter::operator()(SSL* channel) const { SSL_free(channel); }

expected<std::shared_ptr<tls_context>> tls_context::make(std::string host,
                                                         const std::string& ca_file) {
  auto made = std::make_shared<tls_context>();
  made->host_ = std::move(host);
  made->handle_.reset(SSL_CTX_new(TLS_client_method()));
  SSL_CTX* handle = made->handle_.get();
  if (handle == nullptr) return fail("cannot set up TLS: " + describe(take_error()));

  if ((ca_file.empty() ? SSL_CTX_set_default_verify_paths(handle)
                       : SSL_CTX_load_verify_file(handle, ca_file.c_str())) != 1) {
    return fail(fmt::format("cannot read the certificates in {}: {}",
                            ca_file.empty() ? "the system's store" : ca_file,
                            describe(take_error())));
  }
  SSL_CTX_set_verify(handle, SSL_VERIFY_PEER, nullptr);
  SSL_CTX_set_min_proto_version(handle, TLS1_2_VERSION);
  SSL_CTX_set_options(handle, SSL_OP_NO_RENEGOTIATION);
  SSL_CTX_set_read_ahead(handle, 1);
  SSL_CTX_set_alpn_protos(handle, reinterpret_cast<const unsigned char*>(offered_protocols.data()),
                          offered_protocols.size());
  SSL_CTX_set_session_cache_mode(handle, SSL_SESS_CACHE_CLIENT | SSL_SESS_CACHE_NO_INTERNAL_STORE);
  SSL_CTX_set_app_data(handle, made.get());
  SSL_CTX_sess_set_new_cb(handle, keep_ticket);
  return made;
}

// Tickets are copied in and out, since OpenSSL spoils the session of a connection that breaks.
int tls_context::keep_ticket(SSL* channel, SSL_SESSION* ticket) {
  auto& self = *static_cast<tls_context*>(SSL_CTX_get_app_data(SSL_get_SSL_CTX(channel)));
  const std::lock_guard lock{self.mutex_};
  self.ticket_.reset(SSL_SESSION_dup(ticket));
  return 0;
}

tls_channel::tls_channel(tls_context& context) : handle_(SSL_new(context.handle_.get())) {
  SSL* handle = handle_.get();
  if (handle == nullptr) throw std::bad_alloc{};
  SSL_set_bio(handle, BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
  SSL_set_connect_state(handle);

  const char* host = context.host_.c_str();
  const bool is_address = X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(handle), host) == 1;
  const bool named = is_address || (SSL_set1_host(handle, host) == 1 &&
                                    SSL_set_tlsext_host_name(handle, host) == 1);
  if (!named || SSL_get_rbio(handle) == nullptr || SSL_get_wbio(handle) == nullptr) {
    throw std::bad_alloc{};
  }

  const std::lock_guard lock{context.mutex_};
  if (context.ticket_) {
    const decltype(context.ticket_) copy{SSL_SESSION_dup(context.ticket_.get())};
    SSL_set_session(handle, copy.get());
  }
}

void tls_channel::receive(std::string_view ciphertext) {
  // `SSL_get_error` would believe what other code has left on this thread.
  if (ERR_peek_error() != 0) ERR_clear_error();
  BIO_write(SSL_get_rbio(handle_.get()), ciphertext.data(), static_cast<int>(ciphertext.size()));
}

void tls_channel::produce(std::string& ciphertext) {
  BIO* pending = SSL_get_wbio(handle_.get());
  const std::size_t size = BIO_ctrl_pending(pending);
  if (size == 0) return;
  ciphertext.resize(ciphertext.size() + size);
  BIO_read(pending, ciphertext.data() + ciphertext.size() - size, static_cast<int>(size));
}

tls_channel::or_mishap<bool> tls_channel::handshake() {
  SSL* handle = handle_.get();
  ERR_clear_error();
  const int step = SSL_do_handshake(handle);
  if (step == 1) {
    const unsigned char* protocol = nullptr;
    unsigned size = 0;
    SSL_get0_alpn_selected(handle, &protocol, &size);
    if (std::string_view{reinterpret_cast<const char*>(protocol), size} != "h2") return no_http2();
    return true;
  }
  if (SSL_get_error(handle, step) == SSL_ERROR_WANT_READ) return false;

  const auto code = take_error();
  if (const auto verdict = SSL_get_verify_result(handle); verdict != X509_V_OK) {
    return unusable(fmt::format("the server's certificate is not trusted: {}",
                                X509_verify_cert_error_string(verdict)));
  }
  switch (ERR_GET_REASON(code)) {
    case SSL_R_TLSV1_ALERT_NO_APPLICATION_PROTOCOL: return no_http2();
    case SSL_R_WRONG_VERSION_NUMBER: return unusable("the server does not speak TLS");
    default:
      return tl::unexpected{
          mishap{mishap::kind::unreachable, "the TLS handshake failed: " + describe(code)}};
  }
}

bool tls_channel::was_resumed() const { return SSL_session_reused(handle_.get()) == 1; }

tls_channel::or_mishap<std::string_view> tls_channel::read(std::span<char> buffer) {
  SSL* handle = handle_.get();
  if (SSL_has_pending(handle) == 0 && BIO_ctrl_pending(SSL_get_rbio(handle)) == 0) return {};
  std::size_t size = 0;
  if (SSL_read_ex(handle, buffer.data(), buffer.size(), &size) == 1) {
    return std::string_view{buffer.data(), size};
  }
  if (SSL_get_error(handle, 0) == SSL_ERROR_WANT_READ) return {};
  const auto code = take_error();
  return tl::unexpected{mishap{mishap::kind::broken, code == 0 ? "the server closed the connection"
                                                               : "TLS failed: " + describe(code)}};
}

// Writing to memory fails only once the channel has, which `read` reports.
void tls_channel::write(std::string_view plaintext) {
  std::size_t written = 0;
  if (SSL_write_ex(handle_.get(), plaintext.data(), plaintext.size(), &written) != 1) take_error();
}

void tls_channel::say_goodbye() {
  if (SSL_shutdown(handle_.get()) < 0) take_error();
}

}  // namespace runnel::http2
