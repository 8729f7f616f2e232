#include "net/http.hpp"

#include <fmt/core.h>
#include <sys/socket.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/system.hpp"
#include "base/text.hpp"
#include "net/curl.hpp"
#include "net/host_cache.hpp"
#include "net/transfer.hpp"
#include "net/trust.hpp"
#include "net/url.hpp"

namespace wxtoken::net {
namespace {

using Delivery = Response::Delivery;

// The names that this host has to look up when it uses a proxy.
struct ProxyNames {
  std::optional<Address> proxy;
  bool server_too = true;
};

ProxyNames names_for(const Secret& proxy) {
  const Owned<CURLU> url{curl().curl_url(), curl().curl_url_cleanup};
  const unsigned any_scheme = CURLU_NON_SUPPORT_SCHEME | CURLU_GUESS_SCHEME;
  if (proxy.empty()) return {};
  curl().curl_url_set(url.get(), CURLUPART_URL, proxy.reveal().c_str(), any_scheme);
  const auto part = [&](CURLUPart which) {
    char* text = nullptr;
    curl().curl_url_get(url.get(), which, &text, 0);
    const Owned<void> owner{text, curl().curl_free};
    return std::string(text == nullptr ? "" : text);
  };
  const std::string scheme = part(CURLUPART_SCHEME);
  const std::uint16_t port = parse_port(part(CURLUPART_PORT)).value_or(scheme == "https" ? 443 : 1080);
  return {parse_address(part(CURLUPART_HOST), port), scheme == "socks" || scheme == "socks4" || scheme == "socks5"};
}

}  // namespace

// How requests reach their servers: names, the proxy, certificates and the connections that are kept.
class Http::Client {
 public:
  explicit Client(const HttpOptions& options)
      : options_(options), proxy_(options.proxy.load()), names_(names_for(proxy_)) {}

  Response send(const Request& request) {
    curl().curl_easy_reset(handle_.get());
    open_error_ = 0;
    Transfer transfer(handle_, request);
    const LocalTime deadline = real_system().now() + request.timeout;
    CurlList hosts;
    try {
      hosts = look_up_names(request, deadline);
    } catch (const Outage& failure) {
      if (is_out_of_descriptors()) return {Delivery::never_sent, errno_text()};
      return {Delivery::never_sent,
              fmt::format("{}: check {}", failure.what(), proxy_.empty() ? "the network and DNS" : "the proxy's name")};
    }
    handle_.set(CURLOPT_RESOLVE, hosts.get());
    const Millis time_left = std::max(deadline - real_system().now(), 1ms);
    if (request.outlasts_pauses) {
      handle_.set(CURLOPT_CONNECTTIMEOUT_MS, static_cast<long>(std::min(time_left, options_.timeout).count()));
      transfer.limit_running_time(time_left);
    } else {
      handle_.set(CURLOPT_TIMEOUT_MS, static_cast<long>(time_left.count()));
    }
    handle_.set(CURLOPT_FRESH_CONNECT, request.fresh_connection ? 1L : 0L);
    set_route();

    const CURLcode code = transfer.perform();
    Response response = transfer.take_response();
    if (!proxy_.empty() && (response.status == 407 || handle_.info<long>(CURLINFO_HTTP_CONNECTCODE) == 407)) {
      return {Delivery::never_sent, "the proxy refused our credentials (HTTP 407): check http.proxy"};
    }
    if (code == CURLE_OK) return response;
    return {transfer.was_sent() ? Delivery::unknown : Delivery::never_sent, explain(code, request)};
  }

 private:
  CurlList look_up_names(const Request& request, LocalTime deadline) {
    CurlList entries;
    const auto add = [&](const Address& address) {
      if (const std::string entry = hosts_.entry_for(address, deadline); !entry.empty()) entries.add(entry);
    };
    if (names_.proxy) add(*names_.proxy);
    if (const auto url = parse_http_url(request.url); url && names_.server_too) add(url->address);
    return entries;
  }

  void set_route() {
    // Empty strings, unlike the defaults, make libcurl ignore https_proxy and no_proxy.
    handle_.set(CURLOPT_PROXY, proxy_.reveal().c_str());
    handle_.set(CURLOPT_NOPROXY, "");
    handle_.set(CURLOPT_NOSIGNAL, 1L);
    handle_.set(CURLOPT_OPENSOCKETFUNCTION, &open_socket);
    handle_.set(CURLOPT_OPENSOCKETDATA, this);
    // libcurl would parse all of the system's certificates for each connection.
    for (const CURLoption own : {CURLOPT_CAINFO, CURLOPT_CAPATH, CURLOPT_PROXY_CAINFO, CURLOPT_PROXY_CAPATH}) {
      handle_.set(own, nullptr);
    }
    handle_.set(CURLOPT_SSL_CTX_FUNCTION, &set_up_tls);
    handle_.set(CURLOPT_SSL_CTX_DATA, this);
  }

  static curl_socket_t open_socket(void* self, curlsocktype /*purpose*/, curl_sockaddr* address) {
    const int socket = ::socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);
    if (socket < 0) static_cast<Client*>(self)->open_error_ = errno;
    return socket;
  }

  static CURLcode set_up_tls(CURL* /*handle*/, void* context, void* self) noexcept {
    Client& client = *static_cast<Client*>(self);
    set_trust(static_cast<ssl_ctx_st*>(context), client.options_.ca_file, TrustRules::libcurl);
    const bool loaded = load_trust(client.options_.ca_file, TrustRules::libcurl);
    // This is the last moment at which the cause can be seen: libcurl closes the socket when it gives up.
    if (is_out_of_descriptors()) client.open_error_ = errno;
    return loaded ? CURLE_OK : CURLE_SSL_CACERT_BADFILE;
  }

  // libcurl's detailed message can quote the proxy's password, so only its fixed texts are used.
  [[nodiscard]] std::string explain(CURLcode code, const Request& request) const {
    const bool needed_a_file =
        code == CURLE_COULDNT_CONNECT || code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE;
    if (needed_a_file && is_descriptor_limit(open_error_)) return errno_text(open_error_);

    const std::string_view check = proxy_.empty() ? "check the network" : "check the proxy";
    switch (code) {
      case CURLE_OPERATION_TIMEDOUT:
        return fmt::format("timed out after {}: {}, or raise {}", format_duration(request.timeout), check,
                           request.timeout_setting);
      case CURLE_PEER_FAILED_VERIFICATION:
        return "its certificate is not trusted for this name: set http.ca_file if a private CA signed it";
      case CURLE_SSL_CACERT_BADFILE:
        if (options_.ca_file.empty()) return fmt::format("{}, or set http.ca_file", no_system_certificates);
        return "the CA certificates cannot be loaded: check http.ca_file";
      case CURLE_WRITE_ERROR:
        return fmt::format("the reply is larger than the limit of {} KiB", request.max_reply_bytes / 1024);
      case CURLE_BAD_CONTENT_ENCODING:
        return "the reply is compressed, and cannot be unpacked: check any gateway on the way";
      case CURLE_ABORTED_BY_CALLBACK:
        return fmt::format("the connection was closed before the reply: {}", check);
      default:
        return fmt::format("{}: {}", curl().curl_easy_strerror(code), check);
    }
  }

  const HttpOptions& options_;
  Secret proxy_;
  ProxyNames names_;
  HostCache hosts_;
  CurlHandle handle_;
  int open_error_ = 0;  // an errno, from the request that is under way
};

std::optional<std::string> header_in(const Pairs& headers, std::string_view name) {
  for (const auto& [its_name, value] : headers) {
    if (lower_case(its_name) == lower_case(name)) return value;
  }
  return std::nullopt;
}

Http::Http(HttpOptions options) : options_(std::move(options)) {}

Http::~Http() = default;

void Http::prepare() {
  try {
    if (!client_) client_ = std::make_unique<Client>(options_);
  } catch (const Error&) {
    // That is no mistake in the config, so it is left for `send` to report.
    if (!is_out_of_descriptors()) throw;
  }
}

Response Http::send(const Request& request) {
  prepare();
  return client_ ? client_->send(request) : Response{Delivery::never_sent, errno_text(EMFILE)};
}

}  // namespace wxtoken::net
