// Which certificates are trusted, for Redis and for HTTPS.
#pragma once

#include <string>
#include <string_view>

struct ssl_ctx_st;  // NOLINT(readability-identifier-naming): OpenSSL's SSL_CTX

namespace wxtoken::net {

// Loads and starts OpenSSL, which reads its config file only if $OPENSSL_CONF names one. Otherwise it also goes without
// libcrypto's error texts. Must come before any other use of OpenSSL, also by libcurl.
void start_openssl();

constexpr std::string_view no_system_certificates = "this host has no CA certificates: install ca-certificates";

enum class TrustRules {
  openssl,  // as in redis-cli: $SSL_CERT_FILE and $SSL_CERT_DIR apply, and a chain must end in a root
  libcurl,  // the environment is ignored, and a chain may end in any trusted certificate
};

// Has the connections of `context` trust the certificates in `ca_file`, or the system's if that is empty.
void set_trust(ssl_ctx_st* context, const std::string& ca_file, TrustRules rules);

// Reads them now, and not when the first server is checked. False if the system has none, or if `ca_file` cannot be
// loaded; then OpenSSL's error queue says why.
[[nodiscard]] bool load_trust(const std::string& ca_file, TrustRules rules);

}  // namespace wxtoken::net
