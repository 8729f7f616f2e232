// The routes of `wxtoken cgi`, without a web server.

#include <random>

#include "support/scenario.hpp"
#include "support/web_server.hpp"

namespace wxtoken::test {
namespace {

constexpr const char* other_key = "another-clients-key-0123456789";
constexpr const char* payroll_appid = "wxfedcba9876543210";

std::int64_t errcode_of(const HttpReply& reply) {
  CHECK(reply.status == 200);
  return Json(reply.body).number("/errcode");
}

// The partner may have `shop`, and another client `payroll`.
struct Gateway {
  [[nodiscard]] HttpReply ask(const WebRequest& request) const { return ask_cgi(host, request); }

  FakeIssuer issuer;
  RedisServer redis;
  Host host{"gateway",
            {redis.config(), issuer.app(), issuer.app({.name = "payroll", .appid = payroll_appid}), client_config(),
             client_config({"payroll"}, "finance", other_key)}};
};

TEST_CASE_FIXTURE(Gateway, "/token answers as get --json does, and logs one line") {
  const Result result = run_cgi(host, token_request());

  HttpReply reply = parse_response(result.out);
  CHECK(reply.status == 200);
  CHECK(reply.content_type == "application/json");
  CHECK(reply.headers["cache-control"] == "no-store");
  CHECK(reply.headers["content-length"] == std::to_string(reply.body.size()));
  CHECK(Json(reply.body).with("/expires_in", "0") == Json(host.token({"shop", "--json"})).with("/expires_in", "0"));
  const std::string fingerprint = output_of({"sha256sum"}, {.input = token_in(reply)}).substr(0, 12);
  CHECK(lines(result.err).size() == 1);
  CHECK(result.err == containing("client=partner route=/token app=shop result=ok fingerprint=" + fingerprint));
}

TEST_CASE_FIXTURE(Gateway, "/token gives a ticket, and 400 for a type that the app does not have") {
  CHECK(Json(ask(token_request("shop?ticket=jsapi")).body).text("/ticket") ==
        host.token({"shop", "--ticket", "jsapi"}));
  CHECK(ask(token_request("shop?ticket=agent_config")).status == 400);
  CHECK(ask(token_request("shop?ticket=")).status == 400);
}

TEST_CASE_FIXTURE(Gateway, "a missing or wrong key gets 401, whatever the app") {
  const std::string key = client_key;
  for (const std::string& wrong : Strings{"", key.substr(0, 31), key + "0", "d" + key.substr(1), app_secret}) {
    for (const char* target : {"/token/shop", "/token/nosuch", "/metrics"}) {
      HttpReply reply = ask({.target = target, .key = wrong});
      CHECK(reply.status == 401);
      CHECK(reply.headers["www-authenticate"] == "Bearer");
    }
  }
  CHECK(ask({.target = "/token/shop", .headers = {{"Authorization", "Basic " + key}}}).status == 401);
  CHECK(ask({.target = "/token/shop?secret=" + key}).status == 401);
  CHECK(issuer.requests().empty());
  CHECK(ask({.target = "/token/shop", .headers = {{"Authorization", "bearer  " + key}}}).status == 200);
}

TEST_CASE_FIXTURE(Gateway, "another client's app and an unknown one get the same 403") {
  write_file(host.path("apps.d/extra.toml"), app_keys(issuer.url(), {.appid = "wxextra"}));
  const HttpReply unknown = ask(token_request("nosuch"));
  CHECK(unknown.status == 403);

  for (const char* app : {"payroll", "extra", payroll_appid, "", "shop/", "shop/jsapi", "shop/*", "*", "SHOP",
                          "shop/../payroll", "../apps.d/extra", "shop%0A", "payroll?app=shop"}) {
    CAPTURE(app);
    CHECK(ask(token_request(app)).body == unknown.body);
  }
  CHECK(issuer.requests().empty());
}

TEST_CASE_FIXTURE(Gateway, "a request that fits no route is refused before anything is read") {
  for (const char* path : {"", "/", "/token", "/tokens/shop", "/metrics/", "/cgi-bin/ticket/getticket"}) {
    CHECK(ask({.target = path, .key = client_key}).status == 404);
  }
  HttpReply reply = ask({.method = "DELETE", .target = "/token/shop", .key = client_key});
  CHECK(reply.status == 405);
  CHECK(reply.headers["allow"] == "GET, HEAD, POST");
  CHECK(ask({.target = "/push/shop"}).status == 405);
  CHECK(errcode_of(ask({.target = "/cgi-bin/stable_token"})) == 43002);
  CHECK(issuer.requests().empty());
}

TEST_CASE_FIXTURE(Gateway, "HEAD gets no body") {
  const HttpReply reply = ask({.method = "HEAD", .target = "/token/shop", .key = client_key});

  CHECK(reply.status == 200);
  CHECK(reply.body.empty());
}

TEST_CASE_FIXTURE(Gateway, "the body is as long as CONTENT_LENGTH says, up to 64 KiB") {
  const auto status_with = [&](const std::string& length, const std::string& input) {
    auto variables = cgi_variables(report_request(""));
    variables["CONTENT_LENGTH"] = length;
    return parse_response(host.run({"cgi"}, {.input = input, .env = variables}).out).status;
  };

  CHECK(status_with("65536", std::string(65536, 'a')) == 200);
  CHECK(status_with("3", "old and what follows the body") == 200);
  for (const char* length : {"65537", "99999999999999999999999"}) CHECK(status_with(length, "") == 413);
  for (const char* length : {"4", "-3", "3x", "0", ""}) CHECK(status_with(length, "old") == 400);
  CHECK(status_with("10", "two tokens") == 400);
}

TEST_CASE_FIXTURE(Gateway, "with no token to give the answer is 503 or -1, and only the log says why") {
  SUBCASE("the issuer refuses this host") { issuer.fail(Call::token, wechat_error(40164)); }
  SUBCASE("the app is faulty") { host.configure({issuer.app() + "typo = 1\n", client_config()}); }
  SUBCASE("the config is faulty") { host.configure({"typo = 1\n", issuer.app(), client_config()}); }

  const Result result = run_cgi(host, token_request());

  CHECK(parse_response(result.out).status == 503);
  CHECK((contains(result.err, "40164") || contains(result.err, "typo")));
  CHECK(lines(result.err).size() == 1);
  const HttpReply shaped = ask(classic_request());
  CHECK(errcode_of(shaped) == -1);
  for (const std::string& detail : Strings{"40164", caller_ip, "typo", host.path(""), "payroll"}) {
    CHECK(result.out + shaped.body != containing(detail));
  }
}

TEST_CASE_FIXTURE(Gateway, "during an outage clients get this host's copy") {
  const std::string token = token_in(ask(token_request()));
  redis.kill();

  CHECK(Json(ask(token_request()).body).text("/source") == "local");
  CHECK(token_in(ask(classic_request())) == token);
}

TEST_CASE_FIXTURE(Gateway, "a report replaces only a dead token") {
  const std::string token = host.token({"shop"});
  CHECK(token_in(ask(report_request("a-token-from-yesterday"))) == token);

  SUBCASE("alive") {
    CHECK(ask(report_request(token)).status == 503);
    CHECK(issuer.fetches() == 1);
  }
  SUBCASE("dead") {
    issuer.revoke(token);
    CHECK(issuer.alive(token_in(ask(report_request(token + "\n")))));
  }
}

TEST_CASE("a report replaces no token that has no probe") {
  const FakeIssuer issuer;
  const Host host("gateway", {issuer.app({.provider = "oauth2"}), client_config()});

  CHECK(ask_cgi(host, report_request(host.token())).status == 503);
  CHECK(issuer.fetches() == 1);
}

TEST_CASE_FIXTURE(Gateway, "/metrics shows only the client's apps, and only their health") {
  static_cast<void>(host.token({"shop"}));

  const HttpReply ours = ask({.target = "/metrics", .key = client_key});
  const HttpReply theirs = ask({.target = "/metrics", .key = other_key});

  CHECK(ours.content_type == containing("text/plain"));
  CHECK(ours.body == containing("\nwxtoken_state 0\n"));
  CHECK(ours.body == containing(R"(wxtoken_token_state{app="shop",kind="access_token"} 0)"));
  CHECK(ours.body != containing("payroll"));
  CHECK(lines(ours.body).size() == lines(host.run({"status", "shop", "--prometheus"}).out).size());
  CHECK(theirs.body == containing("\nwxtoken_state 2\n"));
  CHECK(theirs.body != containing("shop"));
  CHECK(issuer.fetches() == 1);
}

TEST_CASE_FIXTURE(Gateway, "a client none of whose apps exists sees no app") {
  host.configure({issuer.app(), client_config({"gone"})});

  CHECK(ask({.target = "/metrics", .key = client_key}).body != containing("shop"));
  CHECK(errcode_of(ask(classic_request())) == 40125);
  CHECK(ask(token_request("gone")).status == 403);
}

TEST_CASE_FIXTURE(Gateway, "the WeChat-shaped routes give the token with no more life than it has") {
  issuer.with_model([](IssuerModel& model) { model.rules().lifetime = 100s; });
  const std::string token = host.token({"shop"});
  const std::int64_t left = Json(host.token({"shop", "--json"})).number("/expires_in");
  const std::string form = std::string("appid=") + shop_appid + "&secret=" + client_key;

  for (const WebRequest& request :
       {classic_request(), stable_request(), stable_request(shop_appid, client_key, true), wecom_request(),
        WebRequest{.method = "POST", .target = "/cgi-bin/token", .body = form}}) {
    const HttpReply reply = ask(request);
    CHECK(token_in(reply) == token);
    CHECK(Json(reply.body).number("/expires_in") <= left);
    CHECK(Json(reply.body).has("/errcode") == contains(request.target, "gettoken"));
  }
  CHECK(issuer.fetches() == 1);
}

TEST_CASE("expires_in of a token that a fetch replaces ends no later than the token may") {
  FakeIssuer issuer;
  const Host host("gateway",
                  {issuer.app({.provider = "wechat-classic"}) + setting("renew_every", "10m"), client_config()});

  // The renewal in ten minutes leaves the token five more.
  CHECK(Json(ask_cgi(host, classic_request()).body).number("/expires_in") <= 15 * 60);
}

TEST_CASE_FIXTURE(Gateway, "the WeChat-shaped routes refuse every key or appid with the same 40125") {
  const HttpReply wrong_key = ask(classic_request(shop_appid, "wrong"));
  CHECK(errcode_of(wrong_key) == 40125);

  for (const WebRequest& request :
       {classic_request(payroll_appid), classic_request("wxnosuch"), classic_request("shop"), classic_request(""),
        classic_request(shop_appid, ""), classic_request(shop_appid, app_secret), stable_request(shop_appid, other_key),
        wecom_request(payroll_appid), WebRequest{.method = "POST", .target = "/cgi-bin/stable_token", .body = "[{"},
        WebRequest{.target = std::string("/cgi-bin/token?appid=") + shop_appid, .key = client_key}}) {
    CHECK(ask(request).body == wrong_key.body);
  }
  CHECK(issuer.requests().empty());
}

TEST_CASE("a corp id must name exactly one of the client's agents") {
  const FakeIssuer issuer;
  const auto agent = [&](const char* name, const char* id) {
    return issuer.app({.name = name, .provider = "wecom", .appid = "ww1"}) + setting("agent_id", id);
  };
  const Host host("gateway", {agent("hr", "1"), agent("crm", "2"), client_config({"hr", "crm"}),
                              client_config({"crm"}, "sales", other_key)});

  CHECK(errcode_of(ask_cgi(host, wecom_request("ww1"))) == 40125);
  CHECK(run_cgi(host, wecom_request("ww1", other_key)).err == containing("app=crm result=ok"));
}

TEST_CASE("a classic, forced or WeCom request replaces a dead token") {
  FakeIssuer issuer;
  App app;
  WebRequest request = classic_request();
  SUBCASE("classic") { app.provider = "wechat-classic"; }
  SUBCASE("forced") { request = stable_request(shop_appid, client_key, /*force=*/true); }
  SUBCASE("WeCom") {
    app.provider = "wecom";
    request = wecom_request();
  }
  const Host host("gateway", {issuer.app(app) + (app.provider == "wecom" ? "agent_id = 1\n" : ""), client_config()});
  issuer.revoke(host.token());

  CHECK(issuer.alive(token_in(ask_cgi(host, request))));
  CHECK(issuer.fetches() == 2);
}

TEST_CASE_FIXTURE(Gateway, "a token that a classic request has just fetched is not probed, so a report can be") {
  const std::string token = token_in(ask(classic_request()));
  CHECK(issuer.count(Call::probe) == 0);

  issuer.revoke(token);
  CHECK(issuer.alive(token_in(ask(classic_request()))));
  CHECK(issuer.count(Call::probe) == 1);
}

TEST_CASE("no sequence of requests fetches again, probes often, or gives away another app or a key") {
  FakeIssuer issuer;
  App shop;
  SUBCASE("stable") { shop.provider = "wechat"; }
  SUBCASE("classic") { shop.provider = "wechat-classic"; }
  const Host host("gateway",
                  {issuer.app(shop), issuer.app({.name = "payroll", .appid = payroll_appid}), client_config()});
  const std::string token = host.token({"shop"});
  const std::string ticket = host.token({"shop", "--ticket", "jsapi"});
  const std::string payroll = host.token({"payroll"});
  const auto started = std::chrono::steady_clock::now();
  std::mt19937 random(1);
  const auto any = [&](const auto& choices) { return choices[random() % choices.size()]; };

  for (int i = 0; i < 120; ++i) {
    const std::string key = any(Strings{client_key, client_key, client_key, other_key, ""});
    const std::string app = any(Strings{"shop", "shop", "shop?ticket=jsapi", "payroll", client_key});
    const std::string appid = any(Strings{shop_appid, shop_appid, payroll_appid, client_key});
    const Result result = run_cgi(
        host,
        any(std::vector{token_request(app, key), report_request(any(Strings{token, ticket, payroll}), app),
                        classic_request(appid, key), stable_request(appid, key, true), wecom_request(appid, key)}));
    CHECK(result.out != containing(payroll));
    CHECK(result.err != containing(token));
    for (const char* secret : {client_key, other_key, app_secret}) CHECK(result.out + result.err != containing(secret));
  }

  CHECK(issuer.fetches() == 2);
  CHECK(issuer.count(Call::ticket) == 1);
  CHECK(issuer.count(Call::probe) <= 1 + (std::chrono::steady_clock::now() - started) / 30s);
}

TEST_CASE_FIXTURE(Gateway, "a push to an app that is no platform gets 403") {
  for (const char* target : {"/push/shop", "/push/nosuch", "/push/shop/wx1"}) {
    CHECK(ask({.method = "POST", .target = target, .body = "<xml/>"}).status == 403);
  }
}

TEST_CASE_FIXTURE(Gateway, "outside a web server, cgi is a usage error") {
  CHECK(host.run({"cgi"}) == fails(64, {"web server"}));
}

}  // namespace
}  // namespace wxtoken::test
