// libcurl, for the .cpp files of the HTTP client. No other header includes this one.
#pragma once

#include <curl/curl.h>

#include <memory>
#include <new>

#include "net/library.hpp"

namespace wxtoken::net {

struct Curl {
  static constexpr const char* package = "libcurl 7.80 or later, built with OpenSSL 3 (libcurl4)";

  Library library{"libcurl.so.4", package};
  WXTOKEN_IMPORT(curl_easy_cleanup);
  WXTOKEN_IMPORT(curl_easy_getinfo);
  WXTOKEN_IMPORT(curl_easy_init);
  WXTOKEN_IMPORT(curl_easy_perform);
  WXTOKEN_IMPORT(curl_easy_reset);
  WXTOKEN_IMPORT(curl_easy_setopt);
  WXTOKEN_IMPORT(curl_easy_strerror);
  WXTOKEN_IMPORT(curl_free);
  WXTOKEN_IMPORT(curl_global_init);
  WXTOKEN_IMPORT(curl_mime_addpart);
  WXTOKEN_IMPORT(curl_mime_data_cb);
  WXTOKEN_IMPORT(curl_mime_filename);
  WXTOKEN_IMPORT(curl_mime_free);
  WXTOKEN_IMPORT(curl_mime_headers);
  WXTOKEN_IMPORT(curl_mime_init);
  WXTOKEN_IMPORT(curl_mime_name);
  WXTOKEN_IMPORT(curl_mime_type);
  WXTOKEN_IMPORT(curl_slist_append);
  WXTOKEN_IMPORT(curl_slist_free_all);
  WXTOKEN_IMPORT(curl_url);
  WXTOKEN_IMPORT(curl_url_cleanup);
  WXTOKEN_IMPORT(curl_url_get);
  WXTOKEN_IMPORT(curl_url_set);
  WXTOKEN_IMPORT(curl_version_info);

  Curl();
};

// Loads and starts libcurl on first use. Throws Exit::config.
const Curl& curl();

template <class Handle>
using Owned = std::unique_ptr<Handle, void (*)(Handle*)>;

// libcurl would send a request without the piece that it had no memory for.
inline void require_memory(bool allocated) {
  if (!allocated) throw std::bad_alloc();
}

// A list of strings, as libcurl takes them.
class CurlList {
 public:
  void add(const std::string& line);
  [[nodiscard]] curl_slist* get() const { return list_.get(); }
  curl_slist* release() { return list_.release(); }

 private:
  Owned<curl_slist> list_{nullptr, curl().curl_slist_free_all};
};

// An easy handle, which keeps its connections from one request to the next.
class CurlHandle {
 public:
  CurlHandle() { require_memory(handle_ != nullptr); }

  [[nodiscard]] CURL* get() const { return handle_.get(); }

  // Throws Exit::config.
  template <class Value>
  void set(CURLoption option, Value value) {
    if (!try_to_set(option, value)) refuse(option);
  }

  template <class Value>
  bool try_to_set(CURLoption option, Value value) {
    return (curl().curl_easy_setopt)(get(), option, value) == CURLE_OK;
  }

  template <class Value>
  [[nodiscard]] Value info(CURLINFO which) const {
    Value value{};
    (curl().curl_easy_getinfo)(get(), which, &value);
    return value;
  }

 private:
  [[noreturn]] static void refuse(CURLoption option);

  Owned<CURL> handle_{curl().curl_easy_init(), curl().curl_easy_cleanup};
};

}  // namespace wxtoken::net
