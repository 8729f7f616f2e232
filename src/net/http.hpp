#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/secret.hpp"
#include "base/spool.hpp"
#include "base/time.hpp"

namespace wxtoken::net {

using Pairs = std::vector<std::pair<std::string, std::string>>;

constexpr std::size_t usual_reply_limit = std::size_t{1024} * 1024;

struct HttpOptions {
  Millis timeout = 5s;  // for one whole request
  SecretSource proxy;   // a URL, which may hold a password
  std::string ca_file;
};

// The value of the header with this name, in upper or lower case.
std::optional<std::string> header_in(const Pairs& headers, std::string_view name);

// One part of a multipart/form-data body.
struct FormPart {
  std::string name;
  Spool content;
  std::optional<std::string> file_name;
  std::string type;
  Pairs headers;
};

// Any field may hold a secret.
struct Request {
  std::string method;  // empty: POST if there is anything to send, else GET
  std::string url;
  Pairs headers;
  // At most one of these three.
  std::optional<std::string> body;
  const Spool* upload = nullptr;
  std::span<const FormPart> parts;
  std::string content_type;  // of the body or the upload, unless the headers name one
  std::optional<std::pair<std::string, std::string>> basic_auth;
  Millis timeout{};
  std::string timeout_setting = "http.timeout";  // how the user raises it
  std::size_t max_reply_bytes = usual_reply_limit;
  Spool* download = nullptr;  // takes the reply's body, in place of Response::body
  // libcurl silently sends a request again when a reused connection dies. Only a harmless request may let it.
  bool repeatable = false;
  // The server may have closed an idle connection just now, and then nobody knows whether the request arrived.
  bool fresh_connection = false;
  // Time in which this process is stopped does not count, so a reply that arrives meanwhile is still read.
  bool outlasts_pauses = false;
};

struct Response {
  enum class Delivery { answered, never_sent, unknown };

  Delivery delivery = Delivery::answered;
  std::string trouble;  // unless answered: the cause and the next step, free of secrets
  long status = 0;
  std::string body;  // no longer compressed
  Millis retry_after{};
  std::string content_type;
  std::string content_disposition;
};

// A libcurl client for one thread, which keeps its connections open. It verifies certificates, follows no redirect, and
// uses the configured proxy or none, whatever the environment says. libcurl is loaded on first use.
class Http {
 public:
  explicit Http(HttpOptions options);
  ~Http();

  // Throws Exit::config before anything is sent, and whatever a Spool of the request throws.
  Response send(const Request& request);
  // Does the slow part of the set-up, so that it does not count against a lease. Throws as `send` does.
  void prepare();

 private:
  class Client;

  HttpOptions options_;
  std::unique_ptr<Client> client_;
};

}  // namespace wxtoken::net
