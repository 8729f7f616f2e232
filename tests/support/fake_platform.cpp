#include "support/fake_platform.hpp"

#include <algorithm>
#include <ranges>

#include "support/json.hpp"
#include "support/process.hpp"

namespace wxtoken::test {
namespace {

std::int64_t unix_time(std::chrono::seconds age = {}) {
  return std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now().time_since_epoch() - age).count();
}

std::string hex(std::string_view bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string text;
  for (const char c : bytes) {
    const auto byte = static_cast<unsigned char>(c);
    text += {digits[byte >> 4U], digits[byte & 15U]};
  }
  return text;
}

std::string encrypt(const std::string& message, const PushSender& sender) {
  std::string plain = "0123456789abcdef";
  for (const unsigned shift : {24U, 16U, 8U, 0U}) plain += static_cast<char>(message.size() >> shift);
  plain += message + sender.receiver;
  const std::size_t padding = 32 - (plain.size() % 32);
  plain.append(padding, static_cast<char>(padding));
  const std::string key = hex(output_of({"openssl", "base64", "-d", "-A"}, {.input = sender.key + "="}));
  return lines(output_of({"openssl", "enc", "-aes-256-cbc", "-nopad", "-a", "-A", "-K", key, "-iv", key.substr(0, 32)},
                         {.input = plain}))
      .front();
}

}  // namespace

SignedPush sign_push(const std::string& message, const PushSender& sender) {
  const std::string encrypted = encrypt(message, sender);
  const std::string timestamp = std::to_string(unix_time());
  const std::string nonce = "263014780";
  Strings parts{sender.token, timestamp, nonce, encrypted};
  std::ranges::sort(parts);
  const std::string signature = output_of({"sha1sum"}, {.input = join(parts, "")}).substr(0, 40);
  return {"timestamp=" + timestamp + "&nonce=" + nonce + "&encrypt_type=aes&msg_signature=" + signature,
          "<xml><AppId>" + sender.receiver + "</AppId><Encrypt><![CDATA[" + encrypted + "]]></Encrypt></xml>"};
}

std::string event_xml(const std::string& type, const std::map<std::string, std::string>& fields,
                      std::chrono::seconds age) {
  std::string xml = std::string("<xml>\n<AppId>") + platform_appid + "</AppId>\n<CreateTime>" +
                    std::to_string(unix_time(age)) + "</CreateTime>\n<InfoType>" + type + "</InfoType>\n";
  for (const auto& [name, value] : fields) xml += join({"<", name, "><![CDATA[", value, "]]></", name, ">\n"}, "");
  return xml + "</xml>";
}

FakePlatform::FakePlatform(FakeIssuer& issuer, PlatformRules rules) : issuer_(&issuer), rules_(std::move(rules)) {
  serve("api_component_token", Call::token, &FakePlatform::component_token);
  serve("api_create_preauthcode", Call::probe, &FakePlatform::pre_auth_code);
  serve("api_authorizer_token", Call::merchant_token, &FakePlatform::merchant_token);
  serve("api_query_auth", Call::code, &FakePlatform::exchange);
  serve("api_get_authorizer_list", Call::list, &FakePlatform::list);
  issuer.route("/cgi-bin/component/api_start_push_ticket", Call::api, [](const HttpRequest& request) {
    return Json(request.body).text_or_empty("/component_secret") == app_secret ? error_reply(0, "in a normal state")
                                                                               : wechat_error(40125);
  });
}

std::string FakePlatform::app() const { return gateway_app() + setting("secret", app_secret); }

std::string FakePlatform::gateway_app() const {
  return reader_app() + setting("push_token", push_token) + setting("aes_key", aes_key);
}

std::string FakePlatform::reader_app() const {
  return issuer_->app({.name = rules_.name, .provider = "wechat-platform", .appid = rules_.appid, .secret = ""});
}

std::string FakePlatform::new_ticket(std::chrono::seconds age) {
  const std::scoped_lock lock(mutex_);
  return event_xml("component_verify_ticket", {{"ComponentVerifyTicket", tickets_.emplace_back(new_secret("ticket"))}},
                   age);
}

std::string FakePlatform::authorize(const std::string& merchant, std::chrono::seconds age) {
  const std::scoped_lock lock(mutex_);
  const bool is_update = merchants_.contains(merchant);
  merchants_[merchant] = {new_secret("refreshtoken"), unix_time(age), is_update};
  latest_code_ = new_secret("queryauthcode");
  codes_[latest_code_] = merchant;
  return event_xml(is_update ? "updateauthorized" : "authorized",
                   {{"AuthorizerAppid", merchant},
                    {"AuthorizationCode", latest_code_},
                    {"AuthorizationCodeExpiredTime", std::to_string(unix_time(age) + 3600)}},
                   age);
}

std::string FakePlatform::leave(const std::string& merchant, std::chrono::seconds age) {
  const std::scoped_lock lock(mutex_);
  merchants_.erase(merchant);
  return event_xml("unauthorized", {{"AuthorizerAppid", merchant}}, age);
}

void FakePlatform::enrol(const std::string& merchant) {
  const std::scoped_lock lock(mutex_);
  merchants_[merchant] = {new_secret("refreshtoken"), unix_time(std::chrono::days{1}), true};
}

void FakePlatform::change_rules(const std::function<void(PlatformRules&)>& change) {
  const std::scoped_lock lock(mutex_);
  change(rules_);
}

std::string FakePlatform::latest_ticket() const {
  const std::scoped_lock lock(mutex_);
  return tickets_.back();
}

std::string FakePlatform::latest_code() const {
  const std::scoped_lock lock(mutex_);
  return latest_code_;
}

Strings FakePlatform::secrets() const {
  const std::scoped_lock lock(mutex_);
  return secrets_;
}

void FakePlatform::serve(const std::string& name, Call call, HttpReply (FakePlatform::*answer)(const HttpRequest&)) {
  issuer_->route("/cgi-bin/component/" + name, call, [this, call, answer](const HttpRequest& request) {
    const std::scoped_lock lock(mutex_);
    if (Json(request.body).text_or_empty("/component_appid") != rules_.appid) return wechat_error(61011);
    const int errcode = call == Call::token ? 0 : check_token(request);
    return errcode != 0 ? wechat_error(errcode) : (this->*answer)(request);
  });
}

std::string FakePlatform::new_secret(const std::string& kind) {
  return secrets_.emplace_back(kind + "@@@" + std::to_string(secrets_.size()) +
                               "-Zk3vQ8mXr1TbN5yHc7LpW0aEuJ9sDgF2oV6iK4");
}

Grant FakePlatform::new_token(const std::string& appid, const std::optional<std::string>& secret) {
  Grant grant;
  issuer_->with_model(
      [&](IssuerModel& model) { grant = model.classic({appid, secret.value_or(model.rules().secret)}); });
  return grant;
}

int FakePlatform::check_token(const HttpRequest& request) {
  const std::string token = request.param(rules_.token_parameter);
  int errcode = 0;
  issuer_->with_model([&](IssuerModel& model) { errcode = model.check(token); });
  return errcode == 0 && !component_tokens_.contains(token) ? 61014 : errcode;
}

HttpReply FakePlatform::component_token(const HttpRequest& request) {
  const Json body(request.body);
  if (std::ranges::count(tickets_, body.text_or_empty("/component_verify_ticket")) == 0) return wechat_error(61006);
  const Grant grant = new_token(rules_.appid, body.text_or_empty("/component_appsecret"));
  if (grant.errcode != 0) return wechat_error(grant.errcode);
  component_tokens_.insert(grant.value);
  return {R"({"component_access_token":)" + quote(grant.value) + R"(,"expires_in":)" +
          std::to_string(grant.expires_in.count()) + "}"};
}

HttpReply FakePlatform::pre_auth_code(const HttpRequest& /*request*/) {
  return {R"({"pre_auth_code":"preauthcode@@@)" + std::to_string(component_tokens_.size()) + R"(","expires_in":1800})"};
}

HttpReply FakePlatform::merchant_token(const HttpRequest& request) {
  const Json body(request.body);
  const auto merchant = merchants_.find(body.text_or_empty("/authorizer_appid"));
  if (merchant == merchants_.end()) return wechat_error(rules_.errcode_after_leaving);
  const std::string sent = body.text_or_empty("/authorizer_refresh_token");
  if (sent != merchant->second.refresh_token) return error_reply(61023, "refresh_token is invalid: " + sent);
  return token_reply(merchant->first, "{", "}");
}

HttpReply FakePlatform::exchange(const HttpRequest& request) {
  const auto code = codes_.find(Json(request.body).text_or_empty("/authorization_code"));
  if (code == codes_.end() || !merchants_.contains(code->second)) return wechat_error(61009);
  const std::string merchant = code->second;
  if (rules_.codes_are_single_use) codes_.erase(code);
  merchants_.at(merchant).exchanged = true;
  return token_reply(merchant, R"({"authorization_info":{"authorizer_appid":)" + quote(merchant) + ",", "}}");
}

HttpReply FakePlatform::token_reply(const std::string& merchant, const std::string& before, const std::string& after) {
  const Grant grant = new_token(merchant);
  if (grant.errcode != 0) return wechat_error(grant.errcode);
  return {before + R"("authorizer_access_token":)" + quote(grant.value) + R"(,"expires_in":)" +
          std::to_string(grant.expires_in.count()) + R"(,"authorizer_refresh_token":)" +
          quote(merchants_.at(merchant).refresh_token) + after};
}

HttpReply FakePlatform::list(const HttpRequest& request) {
  const Json body(request.body);
  if (body.number("/count") > 500) return wechat_error(40170);
  const std::size_t count = std::min(static_cast<std::size_t>(body.number("/count")), rules_.page_size);
  Strings items;
  for (const auto& [appid, merchant] : merchants_ | std::views::drop(body.number("/offset"))) {
    if (items.size() == count) break;
    if (rules_.missed_by_list.contains(appid)) continue;
    items.push_back(R"({"authorizer_appid":)" + quote(appid) + R"(,"refresh_token":)" +
                    quote(merchant.exchanged ? merchant.refresh_token : "") + R"(,"auth_time":)" +
                    std::to_string(merchant.authorized_at) + "}");
  }
  return {R"({"total_count":)" + std::to_string(merchants_.size()) + R"(,"list":[)" + join(items, ",") + "]}"};
}

}  // namespace wxtoken::test
