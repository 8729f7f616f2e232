#include "cgi/response.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/json.hpp"

namespace wxtoken::cgi {
namespace {

struct Wording {
  Result result;
  std::string_view name;
  std::string_view status;
  std::string_view message;
  int errcode = 0;  // if WeChat would answer this with status 200
  std::string_view errmsg;
};

constexpr std::string_view invalid_secret = "invalid appsecret: wxtoken has no such key for this appid";

constexpr auto wordings = std::to_array<Wording>({
    {Result::ok, "ok", "200 OK", ""},
    {Result::bad_request, "bad_request", "400 Bad Request",
     "the request is incomplete, names an unknown ticket, or reports something that is not one token", 40002,
     "invalid grant_type, or an incomplete request"},
    {Result::wrong_key, "wrong_key", "401 Unauthorized",
     "the key is missing or wrong: send it as `Authorization: Bearer KEY`", 40125, invalid_secret},
    {Result::forbidden, "forbidden", "403 Forbidden", "the app is unknown, or is not yours to use", 40125,
     invalid_secret},
    {Result::not_found, "not_found", "404 Not Found", "there is no such route"},
    {Result::wrong_method, "wrong_method", "405 Method Not Allowed", "this route does not take this method", 43002,
     "require POST method"},
    {Result::too_large, "too_large", "413 Content Too Large", "the request is larger than 64 KiB"},
    {Result::unavailable, "unavailable", "503 Service Unavailable",
     "there is no token just now, or the one that you reported is not known to be dead: try again later", -1,
     "system busy: wxtoken has no token just now"},
});

const Wording& wording_of(Result result) { return *std::ranges::find(wordings, result, &Wording::result); }

// The usual messages are about tokens and clients.
std::string_view message_of(Route route, Result result) {
  if (route == Route::push) {
    if (result == Result::bad_request) return "the body of the push does not have the length that its header gives";
    if (result == Result::forbidden) {
      return "the push is not signed and encrypted for this platform: the log of `wxtoken cgi` says which check failed";
    }
    if (result == Result::unavailable) return "the push was not stored: the log of `wxtoken cgi` has the cause";
  }
  return wording_of(result).message;
}

struct Response {
  std::string_view status;
  std::string body;
  std::string_view type = "application/json";
  std::string more_headers;
};

Response success(Route route, const std::string& body) {
  Response response{wording_of(Result::ok).status, body};
  if (route == Route::metrics) response.type = "text/plain; version=0.0.4; charset=utf-8";
  if (route == Route::push) response.type = "text/plain";
  return response;
}

Response failure(Route route, Result result) {
  const Wording& wording = wording_of(result);
  if (is_wechat_shaped(route) && wording.errcode != 0) {
    return success(route, Json::object({{"errcode", wording.errcode}, {"errmsg", wording.errmsg}}).dump());
  }
  const std::string_view message = message_of(route, result);
  Response response{wording.status, Json::object({{"error", wording.name}, {"message", message}}).dump() + "\n"};
  if (result == Result::wrong_key) response.more_headers = "WWW-Authenticate: Bearer\r\n";
  if (result == Result::wrong_method) response.more_headers = fmt::format("Allow: {}\r\n", methods_of(route));
  return response;
}

}  // namespace

std::string_view name_of(Result result) { return wording_of(result).name; }

std::string response_text(const Request& request, const Answer& answer) {
  const Response response =
      answer.result == Result::ok ? success(request.route, answer.body) : failure(request.route, answer.result);
  return fmt::format("Status: {}\r\nContent-Type: {}\r\nContent-Length: {}\r\nCache-Control: no-store\r\n{}\r\n{}",
                     response.status, response.type, response.body.size(), response.more_headers,
                     request.wants_body ? response.body : "");
}

}  // namespace wxtoken::cgi
