// A real nginx and fcgiwrap on the files in etc/, with only their paths, ports and addresses changed.
//
//   const Host host("gateway", {issuer.app(), client_config()});
//   const WebServer web(host);
//   CHECK(web.send({.target = "/token/shop", .key = client_key}).status == 200);
#pragma once

#include <map>
#include <optional>
#include <string>

#include "support/certificates.hpp"
#include "support/config_text.hpp"
#include "support/host.hpp"
#include "support/http_server.hpp"
#include "support/socket.hpp"

namespace wxtoken::test {

inline constexpr const char* client_key = "c11e27ce7a1b2c3d4e5f60718293a4b5";

/// A [clients.NAME] section.
std::string client_config(const Strings& apps = {"shop"}, const std::string& name = "partner",
                          const std::string& key = client_key);

struct WebRequest {
  std::string method = "GET";
  std::string target;  ///< Path and query, as they are sent.
  std::string key;     ///< For `Authorization: Bearer`, unless empty.
  std::string body;
  std::map<std::string, std::string> headers;
};

/// `GET /token/APP`, and the report of a refused token.
WebRequest token_request(const std::string& app = "shop", const std::string& key = client_key);
WebRequest report_request(const std::string& token, const std::string& app = "shop");

/// What SDKs send to WeChat and WeCom, with the key as the secret.
WebRequest classic_request(const std::string& appid = shop_appid, const std::string& key = client_key);
WebRequest stable_request(const std::string& appid = shop_appid, const std::string& key = client_key,
                          bool force = false);
WebRequest wecom_request(const std::string& corpid = shop_appid, const std::string& key = client_key);

/// The `access_token` in a reply. Throws if there is none.
std::string token_in(const HttpReply& reply);

/// Reads an HTTP or CGI response. The names of its headers are in lower case.
HttpReply parse_response(const std::string& text);

/// The variables that a web server would set.
std::map<std::string, std::string> cgi_variables(const WebRequest& request);

/// Runs `wxtoken cgi` on the host, without a web server.
Result run_cgi(const Host& host, const WebRequest& request);
/// The same, for its answer alone. Throws unless it exits 0.
HttpReply ask_cgi(const Host& host, const WebRequest& request);

struct WebOptions {
  /// Without it the site speaks plain HTTP, which `send` needs.
  std::optional<Certificate> tls;
  /// Turns on the pass-through, with this URL in place of WeChat's, for the addresses in `pass_for`.
  std::string pass_to;
  std::string pass_for = "127.0.0.1";
  /// Whom the pass-through trusts, if `pass_to` is https.
  std::string pass_ca_file;
  /// Turns on the copy of pushes, with this URL as the application's.
  std::string mirror_to;
  bool rate_limit = false;
  /// In place of the shipped script.
  std::string script;
};

class WebServer {
 public:
  /// Returns once both servers accept connections.
  explicit WebServer(const Host& host, WebOptions options = {});

  [[nodiscard]] int port() const { return port_; }
  [[nodiscard]] std::string url() const { return (options_.tls ? "https://" : "http://") + loopback(port_); }

  /// One request on a connection of its own. Safe on any thread.
  [[nodiscard]] HttpReply send(const WebRequest& request) const;

  /// What wxtoken and fcgiwrap have logged.
  [[nodiscard]] std::string cgi_log() const { return fcgiwrap_ ? fcgiwrap_->err() : ""; }
  /// All the logs of nginx: the site's, and those of a main config that logs queries and is at level `info`.
  [[nodiscard]] std::string nginx_logs() const;

  void stop_fcgiwrap() { fcgiwrap_.reset(); }

 private:
  [[nodiscard]] std::string site() const;
  void start_fcgiwrap(const Host& host);
  void start_nginx();

  WebOptions options_;
  TempDir dir_;
  int port_ = free_port();
  std::optional<Process> fcgiwrap_;
  std::optional<Process> nginx_;
};

}  // namespace wxtoken::test
