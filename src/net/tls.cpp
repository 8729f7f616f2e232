#include "net/tls.hpp"

#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>

#include <cerrno>
#include <mutex>

#include "base/system.hpp"
#include "net/library.hpp"
#include "net/trust.hpp"

namespace wxtoken::net {
namespace {

struct OpenSsl {
  Library library{"libssl.so.3", "OpenSSL 3 (libssl3)"};
  WXTOKEN_IMPORT(ERR_clear_error);
  WXTOKEN_IMPORT(ERR_peek_error);
  WXTOKEN_IMPORT(ERR_reason_error_string);
  WXTOKEN_IMPORT(SSL_CTX_ctrl);
  WXTOKEN_IMPORT(SSL_CTX_free);
  WXTOKEN_IMPORT(SSL_CTX_new);
  WXTOKEN_IMPORT(SSL_CTX_set_default_passwd_cb);
  WXTOKEN_IMPORT(SSL_CTX_set_verify);
  WXTOKEN_IMPORT(SSL_CTX_use_PrivateKey_file);
  WXTOKEN_IMPORT(SSL_CTX_use_certificate_chain_file);
  WXTOKEN_IMPORT(SSL_connect);
  WXTOKEN_IMPORT(SSL_ctrl);
  WXTOKEN_IMPORT(SSL_free);
  WXTOKEN_IMPORT(SSL_get_error);
  WXTOKEN_IMPORT(SSL_get_verify_result);
  WXTOKEN_IMPORT(SSL_new);
  WXTOKEN_IMPORT(SSL_read_ex);
  WXTOKEN_IMPORT(SSL_set1_host);
  WXTOKEN_IMPORT(SSL_set_fd);
  WXTOKEN_IMPORT(SSL_write_ex);
  WXTOKEN_IMPORT(TLS_client_method);
  WXTOKEN_IMPORT(X509_verify_cert_error_string);

  OpenSsl() { start_openssl(); }

  // Only libssl's own errors have a text: see `start_openssl`.
  [[nodiscard]] std::string reason() const {
    const unsigned long error = ERR_peek_error();
    if (ERR_SYSTEM_ERROR(error)) return errno_text(ERR_GET_REASON(error));
    const char* text = ERR_reason_error_string(error);
    return text != nullptr ? text : fmt::format("OpenSSL's error {:08X}", error);
  }
};

const OpenSsl& openssl() {
  static const OpenSsl api;
  return api;
}

using Context = std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)>;
using Session = std::unique_ptr<SSL, decltype(&SSL_free)>;

// OpenSSL, or a certificate, that could not be opened for that reason is no mistake in the config.
void blame_descriptor_limit() {
  if (is_out_of_descriptors()) throw Outage(errno_text());
}

void require(bool succeeded, std::string_view what) {
  if (!succeeded) throw Error(Exit::config, fmt::format("cannot use {} for TLS: {}", what, openssl().reason()));
}

// For a file that OpenSSL has just failed to load.
Error bad_file(std::string_view setting, std::string_view path, std::string_view content) {
  const bool is_unreadable = ERR_SYSTEM_ERROR(openssl().ERR_peek_error());
  const std::string cause = is_unreadable ? openssl().reason() : fmt::format("it must hold {}, in PEM", content);
  return {Exit::config, fmt::format("cannot use {} {} for TLS: {}", setting, path, cause)};
}

void load_certificates(const std::string& ca_file) {
  openssl().ERR_clear_error();
  if (load_trust(ca_file, TrustRules::openssl)) return;
  blame_descriptor_limit();
  if (ca_file.empty()) throw Error(Exit::config, fmt::format("{}, or set ca_file", no_system_certificates));
  throw bad_file("ca_file", ca_file, "certificates");
}

Context make_context(const TlsOptions& options) {
  const OpenSsl& api = openssl();
  api.ERR_clear_error();
  Context context{api.SSL_CTX_new(api.TLS_client_method()), api.SSL_CTX_free};
  require(context != nullptr, "OpenSSL");
  api.SSL_CTX_ctrl(context.get(), SSL_CTRL_SET_MIN_PROTO_VERSION, TLS1_2_VERSION, nullptr);
  api.SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER, nullptr);
  // An encrypted key must fail, not prompt.
  api.SSL_CTX_set_default_passwd_cb(context.get(), [](char*, int, int, void*) { return -1; });

  set_trust(context.get(), options.ca_file, TrustRules::openssl);
  if (!options.cert_file.empty()) {
    const std::string& cert = options.cert_file;
    const std::string& key = options.key_file.empty() ? cert : options.key_file;
    if (api.SSL_CTX_use_certificate_chain_file(context.get(), cert.c_str()) != 1) {
      throw bad_file("cert_file", cert, "a certificate with a strong enough key");
    }
    if (api.SSL_CTX_use_PrivateKey_file(context.get(), key.c_str(), SSL_FILETYPE_PEM) != 1) {
      throw bad_file("key_file", key, "the key of cert_file, not encrypted");
    }
  }
  return context;
}

class TlsStream final : public Stream {
 public:
  TlsStream(Fd socket, std::string name, SSL_CTX* context, const std::string& ca_file, LocalTime deadline)
      : socket_(std::move(socket)), name_(std::move(name)), session_(api_.SSL_new(context), api_.SSL_free) {
    require(session_ && api_.SSL_set_fd(session_.get(), socket_.get()) == 1, "the socket");
    require(api_.SSL_set1_host(session_.get(), name_.c_str()) == 1, "the name " + name_);
    if (!is_ip_literal(name_)) {
      api_.SSL_ctrl(session_.get(), SSL_CTRL_SET_TLSEXT_HOSTNAME, TLSEXT_NAMETYPE_host_name, name_.data());
    }
    shake_hands(ca_file, deadline);
  }

  void write(std::string_view bytes, LocalTime deadline) override {
    std::size_t count = 0;
    try {
      if (complete([&] { return api_.SSL_write_ex(session_.get(), bytes.data(), bytes.size(), &count); }, deadline)) {
        return;
      }
    } catch (const Outage&) {
      // Under TLS 1.3 a server refuses our certificate after the handshake. Its alert says more than the broken pipe.
      char byte = 0;
      read({&byte, 1}, LocalTime{});
      throw;
    }
    time_out();
  }

  std::size_t read(std::span<char> buffer, LocalTime deadline) override {
    std::size_t count = 0;
    complete([&] { return api_.SSL_read_ex(session_.get(), buffer.data(), buffer.size(), &count); }, deadline);
    return count;
  }

 private:
  void shake_hands(const std::string& ca_file, LocalTime deadline) {
    const auto step = [&] { return api_.SSL_connect(session_.get()); };
    try {
      if (complete(step, /*without waiting*/ LocalTime{})) return;
    } catch (const Error&) {
      load_certificates(ca_file);  // which may be the real cause
      throw;
    }
    // While the server works on our hello. That time does not count against it.
    const LocalTime began = real_system().now();
    load_certificates(ca_file);
    if (!complete(step, deadline + (real_system().now() - began))) throw Outage("the TLS handshake timed out");
  }

  // Repeats an OpenSSL call until it is through. False if the deadline passes first.
  template <class Call>
  bool complete(const Call& call, LocalTime deadline) {
    while (true) {
      api_.ERR_clear_error();
      const int result = call();
      if (result == 1) return true;
      const int error = api_.SSL_get_error(session_.get(), result);
      if (error != SSL_ERROR_WANT_READ && error != SSL_ERROR_WANT_WRITE) fail(error);
      if (!ready(socket_.get(), error == SSL_ERROR_WANT_READ ? POLLIN : POLLOUT, deadline)) return false;
    }
  }

  [[noreturn]] void fail(int error) const {
    if (const long verdict = api_.SSL_get_verify_result(session_.get()); verdict != X509_V_OK) {
      blame_descriptor_limit();
      throw Error(Exit::config, fmt::format("its certificate is not trusted for {} ({}): check ca_file and server_name",
                                            name_, api_.X509_verify_cert_error_string(verdict)));
    }
    if (error != SSL_ERROR_SSL) throw Outage("the connection was closed");
    // Any alert is a refusal, but for the one that a busy or failing server sends.
    const unsigned long cause = api_.ERR_peek_error();
    const int alert = ERR_SYSTEM_ERROR(cause) ? 0 : ERR_GET_REASON(cause) - SSL_AD_REASON_OFFSET;
    if (alert > 0 && alert != SSL_AD_INTERNAL_ERROR) {
      throw Error(Exit::config,
                  fmt::format("it refused the TLS handshake ({}): check cert_file and key_file", api_.reason()));
    }
    throw Outage("TLS: " + api_.reason());
  }

  const OpenSsl& api_ = openssl();
  Fd socket_;
  std::string name_;
  Session session_;
};

}  // namespace

struct TlsClient::State {
  TlsOptions options;
  std::mutex mutex;
  Context context{nullptr, nullptr};
};

TlsClient::TlsClient(TlsOptions options) : state_(std::make_shared<State>()) { state_->options = std::move(options); }

void TlsClient::prepare() const {
  const std::scoped_lock lock(state_->mutex);
  try {
    if (!state_->context) state_->context = make_context(state_->options);
  } catch (const Error&) {
    blame_descriptor_limit();
    throw;
  }
}

std::unique_ptr<Stream> TlsClient::connect(Fd socket, const std::string& host, LocalTime deadline) const {
  prepare();
  const std::string& name = state_->options.server_name.empty() ? host : state_->options.server_name;
  return std::make_unique<TlsStream>(std::move(socket), name, state_->context.get(), state_->options.ca_file, deadline);
}

}  // namespace wxtoken::net
