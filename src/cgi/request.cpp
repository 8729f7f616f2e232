#include "cgi/request.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "base/json.hpp"
#include "base/text.hpp"
#include "net/url.hpp"

namespace wxtoken::cgi {
namespace {

struct RouteEntry {
  Route route;
  std::string_view path;
  std::string_view methods;
  bool takes_app = false;  // after the path and a slash
};

constexpr auto routes = std::to_array<RouteEntry>({
    {Route::unknown, "", ""},
    {Route::token, "/token", "GET, HEAD, POST", true},
    {Route::metrics, "/metrics", "GET, HEAD"},
    {Route::push, "/push", "POST", true},
    {Route::wechat_classic, "/cgi-bin/token", "GET, HEAD, POST"},
    {Route::wechat_stable, "/cgi-bin/stable_token", "POST"},
    {Route::wecom, "/cgi-bin/gettoken", "GET, HEAD, POST"},
});

const RouteEntry& entry_of(Route route) { return *std::ranges::find(routes, route, &RouteEntry::route); }

const RouteEntry& entry_at(std::string_view path) {
  const auto* found = std::ranges::find_if(routes, [&](const RouteEntry& entry) {
    if (!path.starts_with(entry.path)) return false;
    const std::string_view rest = path.substr(entry.path.size());
    return entry.takes_app ? rest.starts_with('/') : rest.empty();
  });
  return found == routes.end() ? entry_of(Route::unknown) : *found;
}

bool allows(const RouteEntry& entry, std::string_view method) {
  return std::ranges::any_of(split(entry.methods, ','), [&](std::string_view one) { return trim(one) == method; });
}

// Nothing if it is not a number. One that is too large to hold is just over the limit.
std::optional<std::size_t> declared_size(std::string_view content_length) {
  std::size_t size = 0;
  for (const char digit : content_length) {
    if (digit < '0' || digit > '9') return std::nullopt;
    size = std::min((size * 10) + static_cast<std::size_t>(digit - '0'), max_request_bytes + 1);
  }
  return size;
}

using Fields = std::map<std::string, std::string, std::less<>>;

// Some SDKs encode nothing, so a `%` without its two digits stands for itself.
std::string form_decode(std::string_view text) {
  const std::string spaced = replace_all(text, "+", " ");
  return net::percent_decode(spaced).value_or(spaced);
}

// The first of a repeated name counts.
Fields parse_form(std::string_view form) {
  Fields fields;
  for (const std::string_view field : split(form, '&')) {
    const std::size_t equals = std::min(field.find('='), field.size());
    fields.emplace(form_decode(field.substr(0, equals)), form_decode(field.substr(std::min(equals + 1, field.size()))));
  }
  return fields;
}

Secret bearer_key(std::string_view authorization) {
  constexpr std::string_view scheme = "bearer ";
  if (lower_case(authorization.substr(0, scheme.size())) != scheme) return {};
  return Secret{std::string(trim(authorization.substr(scheme.size())))};
}

bool is_other_grant(std::string_view grant_type) { return !grant_type.empty() && grant_type != "client_credential"; }

void read_token_request(const Input& input, Request& request) {
  request.key = bearer_key(input.authorization);
  if (Fields query = parse_form(input.query); query.contains("ticket")) request.ticket = query["ticket"];
  request.malformed = request.ticket == "";
  if (input.method != "POST") return;
  const std::string_view token = trim(without_bom(input.body));
  request.malformed |= token.empty() || !is_visible_ascii(token);
  if (!request.malformed) request.rejected = Secret{std::string(token)};
}

void read_push(const Input& input, Request& request) {
  Fields query = parse_form(input.query);
  request.timestamp = query["timestamp"];
  request.nonce = query["nonce"];
  request.signature = query["msg_signature"];
  request.body = input.body;
}

// Neither call has a forced form. An SDK repeats it when its token has been refused.
void read_classic_request(const Input& input, Request& request) {
  const bool wecom = request.route == Route::wecom;
  Fields fields = parse_form(input.query + "&" + input.body);
  request.app = fields[wecom ? "corpid" : "appid"];
  request.key = Secret{fields[wecom ? "corpsecret" : "secret"]};
  request.malformed = !wecom && is_other_grant(fields["grant_type"]);
  request.check = true;
}

void read_stable_request(const Input& input, Request& request) {
  const Json json = Json::parse(input.body).value_or(Json{});
  request.app = json["appid"].string().value_or("");
  request.key = Secret{json["secret"].string().value_or("")};
  request.malformed = is_other_grant(json["grant_type"].string().value_or(""));
  request.check = json["force_refresh"].boolean().value_or(false);
}

std::optional<Result> refusal_of(const Input& input, const RouteEntry& entry) {
  if (entry.route == Route::unknown) return Result::not_found;
  const std::optional<std::size_t> size = declared_size(input.content_length);
  if (size > max_request_bytes || input.query.size() > max_request_bytes) return Result::too_large;
  if (!allows(entry, input.method)) return Result::wrong_method;
  if (size != input.body.size()) return Result::bad_request;
  return std::nullopt;
}

}  // namespace

std::string_view path_of(Route route) { return entry_of(route).path; }

std::string_view methods_of(Route route) { return entry_of(route).methods; }

bool is_wechat_shaped(Route route) { return path_of(route).starts_with("/cgi-bin/"); }

std::size_t body_size(const Input& input) {
  const std::size_t size = declared_size(input.content_length).value_or(0);
  return size > max_request_bytes ? 0 : size;
}

Request parse_request(const Input& input) {
  const RouteEntry& entry = entry_at(input.path);
  Request request{.route = entry.route, .refusal = refusal_of(input, entry), .wants_body = input.method != "HEAD"};
  if (request.refusal) return request;
  if (entry.takes_app) request.app = input.path.substr(entry.path.size() + 1);
  switch (entry.route) {
    case Route::token:
      read_token_request(input, request);
      break;
    case Route::metrics:
      request.key = bearer_key(input.authorization);
      break;
    case Route::push:
      read_push(input, request);
      break;
    case Route::wechat_classic:
    case Route::wecom:
      read_classic_request(input, request);
      break;
    case Route::wechat_stable:
      read_stable_request(input, request);
      break;
    case Route::unknown:
      break;
  }
  return request;
}

}  // namespace wxtoken::cgi
