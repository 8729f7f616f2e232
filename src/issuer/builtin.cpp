#include "issuer/builtin.hpp"

#include <algorithm>
#include <array>

#include "issuer/error_tables.hpp"
#include "issuer/platform.hpp"

namespace wxtoken::issuer {
namespace {

Call with_token(std::string path, net::Pairs query = {}) {
  query.emplace(query.begin(), "access_token", "{token}");
  return {.path = std::move(path), .query = std::move(query)};
}

Ticket ticket(std::string type, Call call) {
  return {std::move(type),
          {.noun = "ticket",
           .needs_secret = false,
           .call = std::move(call),
           .token_at = "/ticket",
           .expires_in_unit = 1s,
           .refetch = Refetch::same,
           .reask_after_report = 1min,
           .reask = 10min}};
}

// What WeChat's and WeCom's APIs have in common.
Provider tencent() {
  return {.token = {.expires_in_unit = 1s},
          .probe = Probe{.call = with_token("/cgi-bin/get_api_domain_ip"), .alive_at = "/ip_list"},
          .authorize = with_token(""),
          .error_at = "/errcode",
          .message_at = "/errmsg",
          .quota_codes = {"45009", "45011", "45033"},
          .errors_are_listed = true};
}

Provider wechat_common() {
  Provider provider = tencent();
  provider.title = "WeChat";
  provider.endpoints = {"https://api.weixin.qq.com", "https://api2.weixin.qq.com"};
  provider.token.overlap = 5min;
  for (const char* type : {"jsapi", "wx_card"}) {
    provider.tickets.push_back(ticket(type, with_token("/cgi-bin/ticket/getticket", {{"type", type}})));
  }
  provider.errors = wechat_errors();
  provider.dead_codes = {"40001", "40014", "42001"};
  return provider;
}

Provider wechat() {
  const auto call = [](bool force) {
    return Call{.path = "/cgi-bin/stable_token",
                .json = Json::object({{"grant_type", "client_credential"},
                                      {"appid", "{appid}"},
                                      {"secret", "{secret}"},
                                      {"force_refresh", force}})};
  };
  Provider provider = wechat_common();
  provider.token.call = call(false);
  provider.token.forced = call(true);
  provider.token.refetch = Refetch::same;
  provider.token.window = 5min;
  // Asking again is the check that has a large quota. That of the probe is not known.
  provider.token.reask = 1min;
  provider.token.probe_every = 10min;
  return provider;
}

Provider wechat_classic() {
  Provider provider = wechat_common();
  provider.token.call = {.path = "/cgi-bin/token",
                         .query = {{"grant_type", "client_credential"}, {"appid", "{appid}"}, {"secret", "{secret}"}}};
  return provider;
}

Call component_call(const std::string& name, Json::Members body, net::Pairs query = {}) {
  body.emplace_back("component_appid", "{appid}");
  return {.path = "/cgi-bin/component/" + name, .query = std::move(query), .json = Json::object(body)};
}

// WeChat's older pages give the parameter one name, and its newer ones the other.
net::Pairs component_token() { return {{"component_access_token", "{token}"}, {"access_token", "{token}"}}; }

Provider wechat_merchant() {
  Provider provider = wechat_common();
  provider.token.needs_secret = false;
  provider.token.probe_every = 10min;  // a platform may have thousands of merchants
  provider.token.call = component_call(
      "api_authorizer_token", {{"authorizer_appid", "{merchant}"}, {"authorizer_refresh_token", "{refresh_token}"}},
      component_token());
  provider.token.token_at = "/authorizer_access_token";
  provider.token.refresh_token_at = "/authorizer_refresh_token";
  provider.errors = wechat_platform_errors();
  provider.dead_codes.emplace_back("42006");
  return provider;
}

Provider wechat_platform() {
  const Call pre_auth_code = component_call("api_create_preauthcode", {}, component_token());
  Provider provider = wechat_common();
  provider.token.call = component_call(
      "api_component_token", {{"component_appsecret", "{secret}"}, {"component_verify_ticket", "{verify_ticket}"}});
  provider.token.token_at = "/component_access_token";
  provider.token.probe_every = 10min;  // each probe makes a code, which nobody uses
  provider.tickets.clear();
  provider.probe = Probe{.call = pre_auth_code, .alive_at = "/pre_auth_code"};
  provider.authorize = {.query = component_token()};
  provider.errors = wechat_platform_errors();
  provider.dead_codes.emplace_back("42006");
  provider.platform = std::make_shared<const Platform>(Platform{
      .merchants = std::make_shared<const Provider>(wechat_merchant()),
      .push = {.time_in = "CreateTime",
               .type_in = "InfoType",
               .ticket_type = "component_verify_ticket",
               .ticket_in = "ComponentVerifyTicket",
               .code_types = {"authorized", "updateauthorized"},
               .code_in = "AuthorizationCode",
               .code_expiry_in = "AuthorizationCodeExpiredTime",
               .leave_type = "unauthorized",
               .merchant_in = "AuthorizerAppid"},
      .ticket_lifetime = 12h,
      .longest_silence = 1h,  // one comes every ten minutes, and some get lost
      .start_pushes = component_call("api_start_push_ticket", {{"component_secret", "{secret}"}}),
      .link = {.call = pre_auth_code,
               .code_at = "/pre_auth_code",
               .url = "https://mp.weixin.qq.com/cgi-bin/componentloginpage?component_appid={appid}"
                      "&pre_auth_code={code}&redirect_uri={redirect}&auth_type=3"},
      .exchange = {.call = component_call("api_query_auth", {{"authorization_code", "{code}"}}, component_token()),
                   .merchant_at = "/authorization_info/authorizer_appid",
                   .refresh_token_at = "/authorization_info/authorizer_refresh_token",
                   .final_codes = {"61003", "61009", "61010"}},
      .list = MerchantList{.call = component_call("api_get_authorizer_list", {{"count", 500}}, component_token()),
                           .offset_in = "offset",
                           .total_at = "/total_count",
                           .items_at = "/list",
                           .merchant_at = "/authorizer_appid",
                           .refresh_token_at = "/refresh_token",
                           .time_at = "/auth_time"},
      .left_code = "61003",
      .bad_refresh_token_code = "61023"});
  return provider;
}

Provider wecom() {
  Provider provider = tencent();
  provider.title = "WeCom";
  provider.endpoints = {"https://qyapi.weixin.qq.com"};
  provider.token.call = {.path = "/cgi-bin/gettoken", .query = {{"corpid", "{appid}"}, {"corpsecret", "{secret}"}}};
  provider.token.refetch = Refetch::same;
  provider.tickets = {ticket("jsapi", with_token("/cgi-bin/get_jsapi_ticket")),
                      ticket("agent_config", with_token("/cgi-bin/ticket/get", {{"type", "agent_config"}})),
                      ticket("wx_card", with_token("/cgi-bin/ticket/get", {{"type", "wx_card"}}))};
  provider.errors = wecom_errors();
  provider.dead_codes = {"40014", "42001"};  // here 40001 means a wrong secret
  return provider;
}

Provider http() { return {.title = "the issuer", .authorize = {.headers = {{"Authorization", "Bearer {token}"}}}}; }

Provider oauth2() {
  Provider provider = http();
  provider.token = {
      .call = {.form = net::Pairs{{"grant_type", "client_credentials"}}, .basic_auth = BasicAuth::form_encoded},
      .refetch = Refetch::adds};
  provider.error_at = "/error";
  provider.message_at = "/error_description";
  provider.errors = oauth2_errors();
  provider.dead_codes = {"invalid_token"};
  return provider;
}

// Built on first use and then shared, since a config may have thousands of apps.
template <Provider (*Make)()>
std::shared_ptr<const Provider> shared() {
  static const auto provider = std::make_shared<const Provider>(Make());
  return provider;
}

struct Entry {
  std::string_view name;
  std::shared_ptr<const Provider> (*get)();
};

constexpr std::array providers{Entry{"wechat", shared<wechat>},
                               Entry{"wechat-classic", shared<wechat_classic>},
                               Entry{"wechat-platform", shared<wechat_platform>},
                               Entry{"wecom", shared<wecom>},
                               Entry{"oauth2", shared<oauth2>},
                               Entry{"http", shared<http>}};

}  // namespace

std::vector<std::string> provider_names() {
  std::vector<std::string> names(providers.size());
  std::ranges::transform(providers, names.begin(), &Entry::name);
  return names;
}

std::shared_ptr<const Provider> builtin_provider(std::string_view name) {
  const auto* entry = std::ranges::find(providers, name, &Entry::name);
  return entry == providers.end() ? nullptr : entry->get();
}

}  // namespace wxtoken::issuer
