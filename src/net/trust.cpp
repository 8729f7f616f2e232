#include "net/trust.hpp"

#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "base/file.hpp"
#include "base/system.hpp"
#include "net/bundle.hpp"
#include "net/library.hpp"

namespace wxtoken::net {
namespace {

// A system keeps its certificates in one file, the bundle. Some also have a directory with a file for each of them,
// named by a hash of its subject. The first of each list that exists is used.
constexpr std::array bundles{
    "/etc/ssl/certs/ca-certificates.crt",                 // Debian, Ubuntu, Alpine, Arch
    "/etc/pki/tls/certs/ca-bundle.crt",                   // RHEL and its relatives
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",  // what that one links to
    "/etc/ssl/ca-bundle.pem",                             // SUSE
    "/etc/ssl/cert.pem",                                  // Alpine without its ca-certificates package
};
constexpr std::array directories{"/etc/ssl/certs", "/etc/pki/tls/certs"};
constexpr std::size_t max_bundle_bytes = std::size_t{16} * 1024 * 1024;

struct OpenSsl {
  Library library{"libssl.so.3", "OpenSSL 3 (libssl3)"};
  WXTOKEN_IMPORT(BIO_free_all);
  WXTOKEN_IMPORT(BIO_new_mem_buf);
  WXTOKEN_IMPORT(ERR_clear_error);
  WXTOKEN_IMPORT(EVP_EncodeBlock);
  WXTOKEN_IMPORT(OPENSSL_init_ssl);
  WXTOKEN_IMPORT(OPENSSL_sk_num);
  WXTOKEN_IMPORT(OPENSSL_sk_value);
  WXTOKEN_IMPORT(PEM_read_bio_X509_AUX);
  WXTOKEN_IMPORT(SSL_CTX_ctrl);
  WXTOKEN_IMPORT(SSL_CTX_set_cert_verify_callback);
  WXTOKEN_IMPORT(X509_NAME_get0_der);
  WXTOKEN_IMPORT(X509_STORE_CTX_free);
  WXTOKEN_IMPORT(X509_STORE_CTX_get0_cert);
  WXTOKEN_IMPORT(X509_STORE_CTX_get0_param);
  WXTOKEN_IMPORT(X509_STORE_CTX_get0_untrusted);
  WXTOKEN_IMPORT(X509_STORE_CTX_get_error);
  WXTOKEN_IMPORT(X509_STORE_CTX_init);
  WXTOKEN_IMPORT(X509_STORE_CTX_new);
  WXTOKEN_IMPORT(X509_STORE_CTX_set_error);
  WXTOKEN_IMPORT(X509_STORE_add_cert);
  WXTOKEN_IMPORT(X509_STORE_free);
  WXTOKEN_IMPORT(X509_STORE_load_file);
  WXTOKEN_IMPORT(X509_STORE_load_path);
  WXTOKEN_IMPORT(X509_STORE_new);
  WXTOKEN_IMPORT(X509_STORE_set_flags);
  WXTOKEN_IMPORT(X509_VERIFY_PARAM_set1);
  WXTOKEN_IMPORT(X509_free);
  WXTOKEN_IMPORT(X509_get_issuer_name);
  WXTOKEN_IMPORT(X509_verify_cert);

  OpenSsl() {
    // Filling the tables of old cipher names and of error texts, and freeing them at the end, is a tenth of a `get`.
    constexpr auto lean =
        OPENSSL_INIT_NO_LOAD_CONFIG | OPENSSL_INIT_NO_ADD_ALL_CIPHERS | OPENSSL_INIT_NO_LOAD_CRYPTO_STRINGS;
    const bool configured = !environment("OPENSSL_CONF").value_or("").empty();
    OPENSSL_init_ssl(OPENSSL_INIT_NO_ATEXIT | (configured ? OPENSSL_INIT_LOAD_CONFIG : lean), nullptr);
  }
};

const OpenSsl& openssl() {
  static const OpenSsl api;
  return api;
}

template <class Object>
using Owned = std::unique_ptr<Object, void (*)(Object*)>;

std::string system_path(std::span<const char* const> usual, const char* variable, TrustRules rules) {
  if (auto named = environment(variable); named && rules == TrustRules::openssl) return std::move(*named);
  const auto found = std::ranges::find_if(usual, [](const char* path) { return ::access(path, F_OK) == 0; });
  return found == usual.end() ? "" : *found;
}

std::string_view as_text(const unsigned char* bytes, std::size_t size) {
  return {reinterpret_cast<const char*>(bytes), size};
}

// The encoded name of the one who signed it.
std::string issuer_of(const X509* certificate) {
  const unsigned char* bytes = nullptr;
  std::size_t size = 0;
  openssl().X509_NAME_get0_der(openssl().X509_get_issuer_name(certificate), &bytes, &size);
  return std::string(as_text(bytes, size));
}

// The same for each certificate that a server sent.
std::vector<std::string> issuers_in(X509_STORE_CTX* check) {
  const OpenSsl& api = openssl();
  const auto* chain = reinterpret_cast<const OPENSSL_STACK*>(api.X509_STORE_CTX_get0_untrusted(check));
  std::vector<std::string> names;
  names.reserve(static_cast<std::size_t>(std::max(api.OPENSSL_sk_num(chain), 0)));
  for (int i = 0; i < api.OPENSSL_sk_num(chain); ++i) {
    names.push_back(issuer_of(static_cast<X509*>(api.OPENSSL_sk_value(chain, i))));
  }
  return names;
}

// Base64 takes three bytes at a time, so each name can appear in it in three ways. A byte or two at its ends are cut.
std::vector<std::string> base64_forms(const std::vector<std::string>& names) {
  std::vector<std::string> forms;
  for (std::string_view name : names) {
    for (int start = 0; start < 3 && !name.empty(); ++start, name.remove_prefix(1)) {
      std::vector<unsigned char> form((2 * name.size()) + 1);
      const int size = openssl().EVP_EncodeBlock(form.data(), reinterpret_cast<const unsigned char*>(name.data()),
                                                 static_cast<int>(name.size() - (name.size() % 3)));
      forms.emplace_back(as_text(form.data(), static_cast<std::size_t>(size)));
    }
  }
  return forms;
}

// One that cannot be read is empty.
Bundle read_bundle(const std::string& path) {
  std::string text;
  best_effort([&] { text = read_file(path, max_bundle_bytes, Exit::config); });
  return Bundle(std::move(text));
}

// Parsing a system's bundle takes several times as long as a handshake. So only the certificates in it that have a name
// from the server's chain are parsed, and all of them if that was not enough. As in OpenSSL's own search, the bundle
// comes before the hashed directory, so it can also distrust a CA.
class TrustStore {
 public:
  TrustStore(std::string ca_file, TrustRules rules) : ca_file_(std::move(ca_file)), rules_(rules) {
    if (!store_) throw std::bad_alloc();
    if (rules == TrustRules::libcurl) api_.X509_STORE_set_flags(store_.get(), X509_V_FLAG_PARTIAL_CHAIN);
  }

  bool load() {
    const std::scoped_lock lock(mutex_);
    is_loaded_ = is_loaded_ || (ca_file_.empty() ? use_system_certificates() : load_file(ca_file_));
    return is_loaded_;
  }

  void apply_to(SSL_CTX* context) {
    api_.SSL_CTX_ctrl(context, SSL_CTRL_SET_VERIFY_CERT_STORE, /*take a reference*/ 1, store_.get());
    const auto callback = [](X509_STORE_CTX* check, void* self) {
      return static_cast<TrustStore*>(self)->verify(check) ? 1 : 0;
    };
    api_.SSL_CTX_set_cert_verify_callback(context, callback, this);
  }

 private:
  bool load_file(const std::string& path) { return api_.X509_STORE_load_file(store_.get(), path.c_str()) == 1; }

  // False if this host has none.
  bool use_system_certificates() {
    bundle_path_ = system_path(bundles, "SSL_CERT_FILE", rules_);
    if (!bundle_path_.empty()) bundle_ = read_bundle(bundle_path_);
    const std::string directory = system_path(directories, "SSL_CERT_DIR", rules_);
    if (!directory.empty()) api_.X509_STORE_load_path(store_.get(), directory.c_str());
    return bundle_ || !directory.empty();
  }

  bool verify(X509_STORE_CTX* check) noexcept {
    if (!load()) return false;
    if (!bundle_) return api_.X509_verify_cert(check) == 1;
    load_from_bundle(issuers_in(check));
    if (api_.X509_verify_cert(check) == 1) return true;
    const std::scoped_lock lock(mutex_);
    if (!bundle_is_loaded_) bundle_is_loaded_ = load_file(bundle_path_);
    return verify_again(check);
  }

  // OpenSSL runs a check only once. Its parameters hold the name that the server must have.
  bool verify_again(X509_STORE_CTX* check) {
    api_.ERR_clear_error();
    const Owned<X509_STORE_CTX> again{api_.X509_STORE_CTX_new(), api_.X509_STORE_CTX_free};
    if (!again ||
        api_.X509_STORE_CTX_init(again.get(), store_.get(), api_.X509_STORE_CTX_get0_cert(check),
                                 api_.X509_STORE_CTX_get0_untrusted(check)) != 1 ||
        api_.X509_VERIFY_PARAM_set1(api_.X509_STORE_CTX_get0_param(again.get()),
                                    api_.X509_STORE_CTX_get0_param(check)) != 1) {
      return false;
    }
    const bool trusted = api_.X509_verify_cert(again.get()) == 1;
    api_.X509_STORE_CTX_set_error(check, api_.X509_STORE_CTX_get_error(again.get()));
    return trusted;
  }

  // Also those of their issuers, up to the root.
  void load_from_bundle(std::vector<std::string> names) {
    const std::scoped_lock lock(mutex_);
    while (true) {
      std::erase_if(names, [&](const std::string& name) { return !names_loaded_.insert(name).second; });
      if (names.empty()) return;
      for (const auto block : bundle_->blocks_with_any(base64_forms(std::exchange(names, {})))) add(block, names);
    }
  }

  void add(std::string_view block, std::vector<std::string>& issuers) {
    const Owned<BIO> text{api_.BIO_new_mem_buf(block.data(), static_cast<int>(block.size())), api_.BIO_free_all};
    const Owned<X509> certificate{text ? api_.PEM_read_bio_X509_AUX(text.get(), nullptr, nullptr, nullptr) : nullptr,
                                  api_.X509_free};
    if (certificate && api_.X509_STORE_add_cert(store_.get(), certificate.get()) == 1) {
      issuers.push_back(issuer_of(certificate.get()));
    }
    api_.ERR_clear_error();
  }

  const OpenSsl& api_ = openssl();
  std::string ca_file_;
  TrustRules rules_;
  Owned<X509_STORE> store_{api_.X509_STORE_new(), api_.X509_STORE_free};
  std::string bundle_path_;
  std::optional<Bundle> bundle_;  // nothing for a `ca_file`
  std::mutex mutex_;              // for all below
  bool is_loaded_ = false;
  std::set<std::string> names_loaded_;
  bool bundle_is_loaded_ = false;
};

TrustStore& store_for(const std::string& ca_file, TrustRules rules) {
  static std::mutex mutex;
  static std::map<std::pair<std::string, TrustRules>, TrustStore> stores;
  const std::scoped_lock lock(mutex);
  return stores.try_emplace({ca_file, rules}, ca_file, rules).first->second;
}

}  // namespace

void start_openssl() { openssl(); }

void set_trust(SSL_CTX* context, const std::string& ca_file, TrustRules rules) {
  store_for(ca_file, rules).apply_to(context);
}

bool load_trust(const std::string& ca_file, TrustRules rules) { return store_for(ca_file, rules).load(); }

}  // namespace wxtoken::net
