// Reads one CGI request (RFC 3875). No I/O, and nothing here throws.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/secret.hpp"

namespace wxtoken::cgi {

// For the body, and for the query.
constexpr std::size_t max_request_bytes = std::size_t{64} * 1024;

// What the web server hands over. A variable that is not set is empty.
struct Input {
  std::string method;
  std::string path;   // PATH_INFO, which the server has decoded
  std::string query;  // not decoded
  std::string authorization;
  std::string content_length;
  std::string body;
};

enum class Route { unknown, token, metrics, push, wechat_classic, wechat_stable, wecom };

// "/token" or "/cgi-bin/token". Empty for an unknown route.
std::string_view path_of(Route route);
// "GET, HEAD, POST"
std::string_view methods_of(Route route);
// Whether it answers as WeChat or WeCom would, and takes the key in place of the secret.
bool is_wechat_shaped(Route route);

// How a request ends.
enum class Result {
  ok,
  bad_request,
  wrong_key,
  forbidden,  // an app that is unknown or not the client's, or a push that is not genuine
  not_found,
  wrong_method,
  too_large,
  unavailable,
};

struct Request {
  Route route = Route::unknown;
  std::optional<Result> refusal;  // that is certain whatever the key is
  bool malformed = false;         // which only a client with a key is told
  bool wants_body = true;         // false for HEAD

  Secret key;
  std::string app;  // a name, or on a WeChat-shaped route an appid
  std::optional<std::string> ticket;
  Secret rejected;     // the token that the client reports, if not empty
  bool check = false;  // the client asks for a new token, which has the stored one probed

  // Of a push.
  std::string timestamp;
  std::string nonce;
  std::string signature;
  std::string body;
};

// How many bytes to read from stdin into `input.body`. Zero if the length is not a number, or is over the limit.
std::size_t body_size(const Input& input);

Request parse_request(const Input& input);

}  // namespace wxtoken::cgi
