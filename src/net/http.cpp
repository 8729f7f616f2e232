#include "net/http.hpp"

#include <curl/curl.h>
#include <fmt/core.h>
#include <strings.h>

#include <algorithm>

#include "base/error.hpp"
#include "net/library.hpp"

namespace wxtoken::net {
namespace {

constexpr std::string_view package = "libcurl 7.80 or later (libcurl4)";

struct Curl {
  Library library{"libcurl.so.4", std::string(package)};
  WXTOKEN_IMPORT(curl_easy_cleanup);
  WXTOKEN_IMPORT(curl_easy_getinfo);
  WXTOKEN_IMPORT(curl_easy_init);
  WXTOKEN_IMPORT(curl_easy_perform);
  WXTOKEN_IMPORT(curl_easy_reset);
  WXTOKEN_IMPORT(curl_easy_setopt);
  WXTOKEN_IMPORT(curl_easy_strerror);
  WXTOKEN_IMPORT(curl_global_init);
  WXTOKEN_IMPORT(curl_mime_addpart);
  WXTOKEN_IMPORT(curl_mime_data);
  WXTOKEN_IMPORT(curl_mime_filename);
  WXTOKEN_IMPORT(curl_mime_free);
  WXTOKEN_IMPORT(curl_mime_init);
  WXTOKEN_IMPORT(curl_mime_name);
  WXTOKEN_IMPORT(curl_slist_append);
  WXTOKEN_IMPORT(curl_slist_free_all);

  Curl() { (curl_global_init)(CURL_GLOBAL_DEFAULT); }
};

const Curl& curl() {
  static const Curl api;
  return api;
}

template <class Handle>
using Owned = std::unique_ptr<Handle, void (*)(Handle*)>;

// What libcurl's callbacks learn during one request.
struct Transfer {
  const Request& request;
  std::string body;
  bool sent = false;

  static int before_sending(void* self, char* /*ip*/, char* /*local_ip*/, int /*port*/, int /*local_port*/) {
    auto& transfer = *static_cast<Transfer*>(self);
    const bool again = std::exchange(transfer.sent, true);
    return again && !transfer.request.repeatable ? CURL_PREREQFUNC_ABORT : CURL_PREREQFUNC_OK;
  }

  static std::size_t receive(char* data, std::size_t /*one*/, std::size_t size, void* self) {
    auto& transfer = *static_cast<Transfer*>(self);
    if (transfer.body.size() + size > transfer.request.max_reply_bytes) return 0;
    transfer.body.append(data, size);
    return size;
  }
};

// libcurl would send a request without the piece that it had no memory for.
void require_memory(bool allocated) {
  if (!allocated) throw std::bad_alloc();
}

Owned<curl_slist> header_list(const Request& request) {
  Pairs headers = request.headers;
  const auto names_type = [](const auto& header) { return ::strcasecmp(header.first.c_str(), "Content-Type") == 0; };
  if (request.body && std::ranges::none_of(headers, names_type)) {
    headers.emplace_back("Content-Type", request.content_type);
  }
  Owned<curl_slist> list{curl().curl_slist_append(nullptr, "Expect:"), curl().curl_slist_free_all};
  require_memory(list != nullptr);
  for (const auto& [name, value] : headers) {
    const std::string line = fmt::format("{}: {}", name, value);
    if (std::ranges::any_of(line, [](unsigned char c) { return c < ' ' && c != '\t'; })) {
      throw Error(Exit::config, fmt::format("the header {} would hold a newline or another control character: "
                                            "remove it from the value or the secret",
                                            name));
    }
    require_memory(curl().curl_slist_append(list.get(), line.c_str()) != nullptr);
  }
  return list;
}

Owned<curl_mime> multipart(CURL* handle, const std::vector<FormPart>& parts) {
  Owned<curl_mime> mime{parts.empty() ? nullptr : curl().curl_mime_init(handle), curl().curl_mime_free};
  for (const FormPart& part : parts) {
    curl_mimepart* added = curl().curl_mime_addpart(mime.get());
    require_memory(curl().curl_mime_name(added, part.name.c_str()) == CURLE_OK &&
                   curl().curl_mime_data(added, part.content.data(), part.content.size()) == CURLE_OK &&
                   curl().curl_mime_filename(added, part.file_name ? part.file_name->c_str() : nullptr) == CURLE_OK);
  }
  return mime;
}

}  // namespace

class Http::Handle {
 public:
  explicit Handle(const HttpOptions& options) : options_(options), proxy_(options.proxy.load()) {
    if (!handle_) throw Error(Exit::config, "libcurl did not start");
  }

  Response send(const Request& request) {
    curl().curl_easy_reset(handle_.get());
    Transfer transfer{request};
    const auto headers = header_list(request);
    const auto mime = multipart(handle_.get(), request.parts);
    set_route();
    set_request(transfer);
    set(CURLOPT_HTTPHEADER, headers.get());
    if (mime) set(CURLOPT_MIMEPOST, mime.get());

    const CURLcode code = curl().curl_easy_perform(handle_.get());
    const auto status = info<long>(CURLINFO_RESPONSE_CODE);
    if (!proxy_.empty() && (status == 407 || info<long>(CURLINFO_HTTP_CONNECTCODE) == 407)) {
      return {Response::Delivery::never_sent, "the proxy refused our credentials (HTTP 407): check http.proxy"};
    }
    if (code != CURLE_OK) {
      return {transfer.sent ? Response::Delivery::unknown : Response::Delivery::never_sent, explain(code, request)};
    }
    const auto wait = std::clamp<curl_off_t>(info<curl_off_t>(CURLINFO_RETRY_AFTER), 0, whole_seconds(24h));
    return {.status = status, .body = std::move(transfer.body), .retry_after = std::chrono::seconds{wait}};
  }

 private:
  template <class Value>
  void set(CURLoption option, Value value) {
    if ((curl().curl_easy_setopt)(handle_.get(), option, value) != CURLE_OK) {
      throw Error(Exit::config,
                  fmt::format("libcurl refuses option {}: install {}", static_cast<int>(option), package));
    }
  }

  template <class Value>
  Value info(CURLINFO which) {
    Value value{};
    (curl().curl_easy_getinfo)(handle_.get(), which, &value);
    return value;
  }

  void set_route() {
    // Empty strings, unlike the defaults, make libcurl ignore https_proxy and no_proxy.
    set(CURLOPT_PROXY, proxy_.reveal().c_str());
    set(CURLOPT_NOPROXY, "");
    set(CURLOPT_NOSIGNAL, 1L);
#if LIBCURL_VERSION_NUM >= 0x075700
    // Without this, a request that timed out still waits for its DNS thread.
    (curl().curl_easy_setopt)(handle_.get(), CURLOPT_QUICK_EXIT, 1L);
#endif
    if (!options_.ca_file.empty()) {
      set(CURLOPT_CAINFO, options_.ca_file.c_str());
      set(CURLOPT_PROXY_CAINFO, options_.ca_file.c_str());
      // Otherwise the system's directory is trusted too. Not every TLS backend has one.
      for (const CURLoption directory : {CURLOPT_CAPATH, CURLOPT_PROXY_CAPATH}) {
        (curl().curl_easy_setopt)(handle_.get(), directory, nullptr);
      }
    }
  }

  void set_request(Transfer& transfer) {
    const Request& request = transfer.request;
    set(CURLOPT_URL, request.url.c_str());
    if (!request.method.empty()) set(CURLOPT_CUSTOMREQUEST, request.method.c_str());
    if (request.fresh_connection) set(CURLOPT_FRESH_CONNECT, 1L);
    set(CURLOPT_USERAGENT, "wxtoken/" WXTOKEN_VERSION);
    set(CURLOPT_TIMEOUT_MS, static_cast<long>(std::max(request.timeout, 1ms).count()));  // 0 would mean no limit
    set(CURLOPT_PREREQFUNCTION, &Transfer::before_sending);
    set(CURLOPT_PREREQDATA, &transfer);
    set(CURLOPT_WRITEFUNCTION, &Transfer::receive);
    set(CURLOPT_WRITEDATA, &transfer);
    if (request.body) {
      set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body->size()));
      set(CURLOPT_POSTFIELDS, request.body->data());
    }
    if (request.basic_auth) {
      set(CURLOPT_USERNAME, request.basic_auth->first.c_str());
      set(CURLOPT_PASSWORD, request.basic_auth->second.c_str());
    }
  }

  // libcurl's detailed message can quote the proxy's password, so only its fixed texts are used.
  [[nodiscard]] std::string explain(CURLcode code, const Request& request) const {
    const std::string_view check = proxy_.empty() ? "check the network" : "check the proxy";
    switch (code) {
      case CURLE_OPERATION_TIMEDOUT:
        return fmt::format("timed out after {}: {}, or raise {}", format_duration(request.timeout), check,
                           request.timeout_setting);
      case CURLE_PEER_FAILED_VERIFICATION:
        return "its certificate is not trusted for this name: set http.ca_file if a private CA signed it";
      case CURLE_SSL_CACERT_BADFILE:
        return "the CA certificates cannot be loaded: check http.ca_file";
      case CURLE_WRITE_ERROR:
        return fmt::format("the reply is larger than the limit of {} KiB", request.max_reply_bytes / 1024);
      case CURLE_ABORTED_BY_CALLBACK:
        return fmt::format("the connection was closed before the reply: {}", check);
      default:
        return fmt::format("{}: {}", curl().curl_easy_strerror(code), check);
    }
  }

  const HttpOptions& options_;
  Secret proxy_;
  Owned<CURL> handle_{curl().curl_easy_init(), curl().curl_easy_cleanup};
};

Http::Http(HttpOptions options) : options_(std::move(options)) {}

Http::~Http() = default;

void Http::prepare() {
  if (!handle_) handle_ = std::make_unique<Handle>(options_);
}

Response Http::send(const Request& request) {
  prepare();
  return handle_->send(request);
}

}  // namespace wxtoken::net
