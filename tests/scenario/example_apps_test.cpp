// The files in etc/apps.d, against the requests and replies that their issuers document.

#include "support/scenario.hpp"

namespace wxtoken::test {
namespace {

// One issuer's wire format.
struct Service {
  std::string name;
  std::string origin;
  std::string token_path;
  HttpReply (*answer)(IssuerModel& model, const Json& request);
  Strings refusal;  // what the user is told of a wrong secret
  bool repeats_token;
  std::string token_header;
  std::string token_prefix;
  HttpReply success;
  HttpReply dead_token;
};

std::string members(const Grant& grant, const std::string& token, const std::string& lifetime) {
  return join({quote(token), ":", quote(grant.value), ",", quote(lifetime), ":"}, "") +
         std::to_string(grant.expires_in.count());
}

HttpReply feishu_token(IssuerModel& model, const Json& request) {
  const Grant grant = model.stable({request.text("/app_id"), request.text("/app_secret")});
  if (grant.errcode != 0) return {R"({"code":10014,"msg":"app secret invalid"})"};
  return {R"({"code":0,"msg":"ok",)" + members(grant, "tenant_access_token", "expire") + "}"};
}

HttpReply dingtalk_token(IssuerModel& model, const Json& request) {
  const Grant grant = model.wecom({request.text("/appKey"), request.text("/appSecret")});
  if (grant.errcode != 0) return {R"({"code":"invalidClientIdOrSecret","message":"无效的密钥"})", 400};
  return {"{" + members(grant, "accessToken", "expireIn") + "}"};
}

HttpReply douyin_token(IssuerModel& model, const Json& request) {
  const Grant grant =
      model.classic({request.text("/client_key"), request.text("/client_secret"), request.text("/grant_type")});
  if (grant.errcode != 0) return {R"({"data":{"error_code":10013,"description":"密钥错误"},"message":"error"})"};
  return {R"({"data":{"error_code":0,"description":"",)" + members(grant, "access_token", "expires_in") + "}}"};
}

std::vector<Service> services() {
  return {{.name = "feishu",
           .origin = "https://open.feishu.cn",
           .token_path = "/open-apis/auth/v3/tenant_access_token/internal",
           .answer = feishu_token,
           .refusal = {"10014", "app secret invalid"},
           .repeats_token = true,
           .token_header = "Authorization",
           .token_prefix = "Bearer ",
           .success = {R"({"code":0,"msg":"success"})"},
           .dead_token = {R"({"code":99991663,"msg":"Invalid access token for authorization"})", 400}},
          {.name = "dingtalk",
           .origin = "https://api.dingtalk.com",
           .token_path = "/v1.0/oauth2/accessToken",
           .answer = dingtalk_token,
           .refusal = {"invalidClientIdOrSecret", "无效的密钥"},
           .repeats_token = true,
           .token_header = "x-acs-dingtalk-access-token",
           .success = {R"({"result":true})"},
           .dead_token = {R"({"code":"InvalidAuthentication","message":"不合法的access_token"})", 400}},
          {.name = "douyin",
           .origin = "https://open.douyin.com",
           .token_path = "/oauth/client_token/",
           .answer = douyin_token,
           .refusal = {"10013", "密钥错误"},
           .repeats_token = false,
           .token_header = "access-token",
           .success = {R"({"data":{"error_code":0}})"},
           .dead_token = {R"({"data":{"error_code":2190008,"description":"access_token过期"}})"}}};
}

// A host with the example as it is shipped, but for the origin of its URL, and the issuer that it then leads to.
struct Example {
  explicit Example(const Service& service, const std::string& secret = app_secret) {
    std::string text = read_file(source_path("etc/apps.d/" + service.name + ".toml"));
    text.replace(text.find(service.origin + service.token_path), service.origin.size(), issuer.url());
    REQUIRE(text != containing("https://"));
    write_file(host.path("apps.d/" + service.name + ".toml"), text);
    write_file(host.path("apps.d/" + service.name + ".secret"), secret);

    issuer.route(service.token_path, Call::token, [this, service](const HttpRequest& request) {
      HttpReply reply{.status = 415};
      if (!request.header("Content-Type").starts_with("application/json")) return reply;
      issuer.with_model([&](IssuerModel& model) { reply = service.answer(model, Json(request.body)); });
      return reply;
    });
    issuer.route("/business", Call::api, [this, service](const HttpRequest& request) {
      const std::string token = request.header(service.token_header).substr(service.token_prefix.size());
      return issuer.alive(token) ? service.success : service.dead_token;
    });
  }

  FakeIssuer issuer;
  Host host{"cron", {}};
};

TEST_CASE("each example app gets its token and lifetime, and is asked again only where that is harmless") {
  for (const Service& service : services()) {
    CAPTURE(service.name);
    const auto& [issuer, host] = Example(service);

    CHECK(host.run({"refresh"}) == succeeds_silently());
    CHECK(host.run({"refresh", "--now"}) == succeeds_silently());

    const Json token(host.token({service.name, "--json"}));
    CHECK(token.text("/access_token") == issuer.latest());
    CHECK(token.number("/expires_in") > (service.repeats_token ? 7000 : 3800));
    CHECK(issuer.issued() == 1);
    CHECK(issuer.fetches() == (service.repeats_token ? 2 : 1));
  }
}

TEST_CASE("each example app reports a wrong secret in its issuer's words") {
  for (const Service& service : services()) {
    CHECK(Example(service, "mistyped").host.run({"refresh"}) == fails(77, service.refusal));
  }
}

TEST_CASE("with each example app, api sends the token as its issuer wants it, and heals a dead one") {
  for (const Service& service : services()) {
    CAPTURE(service.name);
    auto [issuer, host] = Example(service);
    issuer.revoke(host.token());

    const Result result = host.run({"api", "/business"});

    CHECK(result == exits(0));
    CHECK(result.out == service.success.body);
    CHECK(issuer.count(Call::api) == 2);
  }
}

}  // namespace
}  // namespace wxtoken::test
