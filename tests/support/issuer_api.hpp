// The issuers' wire formats, on top of `IssuerModel`.
//
//   token   GET  /cgi-bin/token             WeChat, classic
//           POST /cgi-bin/stable_token      WeChat, normal and forced
//           GET  /cgi-bin/gettoken          WeCom
//           POST /oauth2/token              RFC 6749 client credentials, with Basic authentication
//           POST /sso/token                 {"clientId", "clientSecret"} as JSON, form or query; replies
//                                           {"code": 0, "message", "data": {"clientToken", "expiresIn"}}
//   ticket  GET  /cgi-bin/ticket/getticket  WeChat, by ?type=
//           GET  /cgi-bin/get_jsapi_ticket  WeCom
//           GET  /cgi-bin/ticket/get        WeCom, by ?type=
//   probe   GET  /cgi-bin/get_api_domain_ip
//           GET  /sso/check                 200 {"code": 0}, or 401 with another code
//   api     any  /cgi-bin/echo              {"errcode": 0, "errmsg", "method", "target", "content_type", "body"}
//           POST /cgi-bin/media/upload      the multipart field "media"; replies {"media_id", "filename", "size"}
//           GET  /cgi-bin/media/get         the bytes uploaded as ?media_id=
//
// A token is accepted as ?access_token= or as "Authorization: Bearer".
#pragma once

#include <map>
#include <string>

#include "support/http_server.hpp"
#include "support/issuer_model.hpp"

namespace wxtoken::test {

/// The kinds of request above and in fake_platform.hpp. Any other path counts as `api`.
enum class Call : unsigned char { token, ticket, probe, api, merchant_token, code, list };

Call call_at(const std::string& path);

/// The request id and the caller's address, as error replies give them.
inline constexpr const char* issuer_rid = "6aac005a-01bfdbee-79769285";
inline constexpr const char* caller_ip = "203.0.113.7";

/// HTTP 200 with this errcode, and the errmsg that WeChat or WeCom sends with it.
HttpReply wechat_error(int errcode);
HttpReply wecom_error(int errcode);
/// The same with any errmsg.
HttpReply error_reply(int errcode, const std::string& errmsg);

/// A gateway's HTML page with status 502.
HttpReply bad_gateway();
/// The connection ends where the body should begin.
HttpReply dropped_connection();

class IssuerApi {
 public:
  explicit IssuerApi(IssuerModel& model) : model_(&model) {}

  HttpReply answer(const HttpRequest& request);

 private:
  HttpReply business(const HttpRequest& request);

  IssuerModel* model_;
  std::map<std::string, std::string> media_;
};

}  // namespace wxtoken::test
