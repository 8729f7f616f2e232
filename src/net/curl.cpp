#include "net/curl.hpp"

#include <fmt/core.h>

#include "base/error.hpp"
#include "net/trust.hpp"

namespace wxtoken::net {

Curl::Curl() {
  start_openssl();
  (curl_global_init)(CURL_GLOBAL_DEFAULT);
  // We hand it objects of our own OpenSSL.
  const char* tls = curl_version_info(CURLVERSION_NOW)->ssl_version;
  if (tls == nullptr || !std::string_view(tls).starts_with("OpenSSL/3.")) {
    throw Error(Exit::config, fmt::format("this libcurl has another TLS library: install {}", package));
  }
}

const Curl& curl() {
  static const Curl api;
  return api;
}

void CurlList::add(const std::string& line) {
  curl_slist* first = curl().curl_slist_append(list_.get(), line.c_str());
  require_memory(first != nullptr);
  if (!list_) list_.reset(first);
}

void CurlHandle::refuse(CURLoption option) {
  throw Error(Exit::config,
              fmt::format("libcurl refuses option {}: install {}", static_cast<int>(option), Curl::package));
}

}  // namespace wxtoken::net
