#include "issuer/request.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "net/url.hpp"

namespace wxtoken::issuer {
namespace {

std::string url_encoded(const net::Pairs& pairs, const Lookup& values) {
  std::vector<std::string> parts;
  for (const auto& [name, value] : pairs) {
    parts.push_back(net::percent_encode(name) + "=" + net::percent_encode(expand(value, values)));
  }
  return join(parts, "&");
}

Json filled(const Json& json, const Lookup& values) {
  if (const auto text = json.string()) return expand(*text, values);
  if (json.is_array()) {
    std::vector<Json> items = json.items();
    for (Json& item : items) item = filled(item, values);
    return Json::array(items);
  }
  if (!json.is_object()) return json;
  Json::Members members = json.members();
  for (auto& member : members) member.second = filled(member.second, values);
  return Json::object(members);
}

std::optional<std::string> placeholder_value(std::string_view name, const Account& account,
                                             const Credentials& credentials, const std::string& merchant) {
  if (name == "appid") return account.appid;
  if (name == "scope") return account.scope;
  if (name == "secret") return credentials.secret.reveal();
  if (name == "token") return credentials.token.reveal();
  const bool is_input = name == "refresh_token" || name == "verify_ticket" || name == "code";
  if (is_input && !credentials.input.empty()) return credentials.input.reveal();
  if (name == "merchant" && !merchant.empty()) return merchant;
  return std::nullopt;
}

}  // namespace

net::Request build_request(const Call& call, const std::string& base_url, const Account& account,
                           const Credentials& credentials, const std::string& merchant) {
  const Lookup values = [&](std::string_view name) { return placeholder_value(name, account, credentials, merchant); };
  const Lookup escaped_values = [&](std::string_view name) {
    const auto value = values(name);
    return value ? std::optional{net::percent_encode(*value)} : std::nullopt;
  };

  net::Request request{.url = expand(base_url + call.path, escaped_values)};
  if (!call.query.empty()) request.url += (contains(request.url, "?") ? "&" : "?") + url_encoded(call.query, values);
  for (const auto& [name, value] : call.headers) request.headers.emplace_back(name, expand(value, values));
  if (call.form) {
    request.body = url_encoded(*call.form, values);
    request.content_type = "application/x-www-form-urlencoded";
  } else if (!call.json.is_null()) {
    request.body = filled(call.json, values).dump();
    request.content_type = "application/json";
  }
  if (call.basic_auth != BasicAuth::none) {
    const Lookup& value_of = call.basic_auth == BasicAuth::plain ? values : escaped_values;
    request.basic_auth = {expand("{appid}", value_of), expand("{secret}", value_of)};
  }
  return request;
}

std::set<std::string> placeholders(const Call& call, std::string_view url) {
  std::set<std::string> names;
  const Lookup collect = [&](std::string_view name) {
    names.emplace(name);
    return std::nullopt;
  };
  expand(url, collect);
  filled(call.json, collect);
  for (const net::Pairs& pairs : {call.query, call.headers, call.form.value_or(net::Pairs{})})
    url_encoded(pairs, collect);
  return names;
}

}  // namespace wxtoken::issuer
