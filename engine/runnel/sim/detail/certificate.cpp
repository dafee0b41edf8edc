#include <runnel/sim/detail/certificate.hpp>

#include <arpa/inet.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <unistd.h>
#include <array>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <random>
#include <stdexcept>

namespace runnel::sim::detail {
namespace {

template <class T>
using owned = std::unique_ptr<T, void (*)(T*)>;

void require(bool succeeded, const std::string& step) {
  if (!succeeded) throw std::runtime_error{"the simulator could not " + step};
}

std::string alternative_names(const std::vector<std::string>& names) {
  std::string list;
  for (const auto& name : names) {
    in6_addr address{};
    const bool is_address = inet_pton(AF_INET, name.c_str(), &address) == 1 ||
                            inet_pton(AF_INET6, name.c_str(), &address) == 1;
    list += (list.empty() ? "" : ",") + std::string{is_address ? "IP:" : "DNS:"} + name;
  }
  return list;
}

owned<X509> issue(EVP_PKEY* key, const std::vector<std::string>& names) {
  owned<X509> issued{X509_new(), X509_free};
  const owned<X509_EXTENSION> hosts{
      X509V3_EXT_conf_nid(nullptr, nullptr, NID_subject_alt_name, alternative_names(names).c_str()),
      X509_EXTENSION_free};
  require(issued && hosts, "name its certificate's hosts");

  // A trust store looks certificates up by subject, so each gets its own.
  const auto serial = std::random_device{}();
  const std::string subject = "runnel simulator " + std::to_string(serial);
  X509_NAME* name = X509_get_subject_name(issued.get());
  X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC,
                             reinterpret_cast<const unsigned char*>(subject.c_str()), -1, -1, 0);
  X509_set_issuer_name(issued.get(), name);
  X509_set_version(issued.get(), X509_VERSION_3);
  ASN1_INTEGER_set_uint64(X509_get_serialNumber(issued.get()), serial);
  constexpr long day = 24L * 60 * 60;
  X509_gmtime_adj(X509_getm_notBefore(issued.get()), -day);
  X509_gmtime_adj(X509_getm_notAfter(issued.get()), 365 * day);
  X509_set_pubkey(issued.get(), key);
  X509_add_ext(issued.get(), hosts.get(), -1);
  require(X509_sign(issued.get(), key, EVP_sha256()) > 0, "sign its certificate");
  return issued;
}

std::string to_pem(X509* issued) {
  const owned<BIO> memory{BIO_new(BIO_s_mem()), BIO_free_all};
  require(memory && PEM_write_bio_X509(memory.get(), issued) == 1, "encode its certificate");
  char* text = nullptr;
  const auto size = BIO_get_mem_data(memory.get(), &text);
  return {text, static_cast<std::size_t>(size)};
}

int select_http2(SSL*, const unsigned char** chosen, unsigned char* chosen_size,
                 const unsigned char* offered, unsigned offered_size, void*) {
  static constexpr std::array<unsigned char, 3> http2{2, 'h', '2'};
  const int outcome = SSL_select_next_proto(const_cast<unsigned char**>(chosen), chosen_size,
                                            http2.data(), http2.size(), offered, offered_size);
  return outcome == OPENSSL_NPN_NEGOTIATED ? SSL_TLSEXT_ERR_OK : SSL_TLSEXT_ERR_ALERT_FATAL;
}

}  // namespace

certificate::certificate(ssl_ctx_st* context, const std::vector<std::string>& names) {
  const owned<EVP_PKEY> key{EVP_EC_gen("P-256"), EVP_PKEY_free};
  require(key != nullptr, "make a key");
  const auto issued = issue(key.get(), names);
  require(SSL_CTX_use_certificate(context, issued.get()) == 1 &&
              SSL_CTX_use_PrivateKey(context, key.get()) == 1,
          "use its certificate");
  SSL_CTX_set_alpn_select_cb(context, select_http2, nullptr);
  pem_ = to_pem(issued.get());

  file_ = std::filesystem::temp_directory_path() / "runnel-sim-XXXXXX.pem";
  const int descriptor = mkstemps(file_.data(), 4);
  require(descriptor >= 0, "create " + file_);
  const bool written = write(descriptor, pem_.data(), pem_.size()) == std::ssize(pem_);
  close(descriptor);
  require(written, "write " + file_);
}

certificate::~certificate() { std::remove(file_.c_str()); }

}  // namespace runnel::sim::detail
