// A loopback HTTP server in plain structs, so that only one file compiles cpp-httplib's header.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "support/certificates.hpp"

namespace wxtoken::test {

struct HttpRequest {
  struct Part {
    std::string filename;
    std::string content;
    std::string type;
  };

  std::string method;
  std::string path;
  std::string target;                          ///< Path and query, as sent.
  std::map<std::string, std::string> params;   ///< From the query and from a form body, decoded.
  std::map<std::string, std::string> headers;  ///< By lower-case name.
  std::string body;
  std::map<std::string, Part> parts;  ///< Of a multipart body, by field name.
  int client_port = 0;                ///< Tells connections apart.

  /// Both return "" for a missing name.
  [[nodiscard]] std::string param(const std::string& name) const;
  [[nodiscard]] std::string header(const std::string& name) const;
};

struct HttpReply {
  enum class Delivery : unsigned char {
    whole,
    dropped,   ///< The connection ends after the headers. A `Relay` can end it before them.
    trickled,  ///< A byte a second.
  };

  std::string body;
  int status = 200;
  std::string content_type = "application/json; encoding=utf-8";
  std::map<std::string, std::string> headers;
  Delivery delivery = Delivery::whole;
};

using HttpHandler = std::function<HttpReply(const HttpRequest&)>;

/// Calls its handler on one thread per connection. Destruction waits for the handlers.
class HttpServer {
 public:
  HttpServer(int port, const std::optional<Certificate>& tls, HttpHandler handler);
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;
  ~HttpServer();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace wxtoken::test
