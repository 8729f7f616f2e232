// RFC 6749 client credentials.

#include "support/scenario.hpp"

namespace wxtoken::test {
namespace {

std::string client(const FakeIssuer& issuer, App app = {.name = "billing"}) {
  app.provider = "oauth2";
  app.appid = "billing";
  return issuer.app(app);
}

TEST_CASE("oauth2 posts the grant and the scope as a form, and the client as Basic credentials") {
  const FakeIssuer issuer;
  const Host host("cron", {client(issuer) + setting("scope", "invoices:read payments")});

  CHECK(issuer.alive(host.token()));

  const HttpRequest request = issuer.requests().at(0);
  CHECK(request.target == "/oauth2/token");
  CHECK(request.header("Content-Type") == "application/x-www-form-urlencoded");
  CHECK(request.header("Accept") == "application/json");
  CHECK(request.body == "grant_type=client_credentials&scope=invoices%3Aread%20payments");
  CHECK(basic_credentials(request.header("Authorization")) == std::string("billing:") + app_secret);
}

TEST_CASE("one oauth2 client has a token for each scope and each server") {
  const FakeIssuer issuer;
  const FakeIssuer staging({.token_length = 60});
  const Host host("cron", {client(issuer, {.name = "read"}) + setting("scope", "read"), client(issuer, {.name = "all"}),
                           client(staging, {.name = "staging"})});

  CHECK(host.run({"refresh"}) == succeeds_silently());

  CHECK(host.token({"read"}) != host.token({"all"}));
  CHECK(host.run({"get", "staging"}) == prints(staging.latest()));
  CHECK(issuer.fetches() == 2);
  CHECK(staging.requests().at(0).body == "grant_type=client_credentials");
}

TEST_CASE("oauth2 sends what `form` adds or overrides, and the client in the body if asked") {
  FakeIssuer issuer;
  issuer.fail(Call::token, {R"({"access_token":"opaque","expires_in":3600})"});
  const Host host("cron", {client(issuer), "basic_auth = false", "form = { grant_type = 'own', audience = 'a b' }"});

  CHECK(host.run({"get"}) == prints("opaque"));

  const HttpRequest request = issuer.requests().at(0);
  CHECK(request.header("Authorization") == "");
  CHECK(request.body ==
        std::string("client_id=billing&client_secret=") + app_secret + "&audience=a%20b&grant_type=own");
}

TEST_CASE("oauth2 apps that differ in `form` have their own tokens, and one without shares the released binary's") {
  const FakeIssuer issuer;
  const RedisServer redis;
  Host old("old", {redis.config(), client(issuer)});
  old.use_released_binary();
  const Host host("new", {redis.config(), client(issuer), client(issuer, {.name = "a"}) + "form = { audience = 'a' }",
                          client(issuer, {.name = "b"}) + "form = { audience = 'b' }"});
  const std::string plain = old.token();

  CHECK(host.run({"refresh"}) == succeeds_silently());

  CHECK(host.run({"get", "billing"}) == prints(plain));
  CHECK(host.token({"a"}) != host.token({"b"}));
  CHECK(issuer.fetches() == 3);
}

TEST_CASE("an oauth2 refusal shows the server's own reason, wherever it is, without the secret") {
  const std::string expired = "AADSTS7000222: The key " + std::string(app_secret) + " is expired.\r\nTrace ID: 1";
  for (const HttpReply& reply :
       std::vector<HttpReply>{{R"({"error":"invalid_client","error_description":)" + quote(expired) + "}", 401},
                              {R"({"errorCode":"invalid_client","errorSummary":)" + quote(expired) + "}", 400},
                              {R"({"error":{"code":1,"message":)" + quote(expired) + "}}", 400},
                              {R"({"Code":"Expired","Message":)" + quote(expired) + "}", 400},
                              {R"({"errors":[)" + quote(expired) + "]}", 400},
                              {expired, 401, "text/plain"}}) {
    FakeIssuer issuer;
    issuer.fail(Call::token, reply);
    CHECK(Host("cron", {client(issuer)}).run({"refresh"}) ==
          fails(77, {"AADSTS7000222: The key *** is expired. Trace", "appid and secret"}));
  }
}

TEST_CASE("a refusal keeps a long error name and a link, and hides what looks like a key") {
  const std::string name = "InvalidAuthenticationTokenTenant";
  const std::string link = "https://example.com/errors/unauthorized-client-for-grant";
  FakeIssuer issuer;
  issuer.fail(Call::token, {R"({"error":)" + quote(name) + R"(,"error_description":)" +
                                quote("key hQzTmWcLpRxVbNdKfGsYjHaEuXoB; see " + link) + "}",
                            400});

  CHECK(Host("cron", {client(issuer)}).run({"refresh"}) == fails(77, {name, "key ***; see " + link}));
}

TEST_CASE("an oauth2 refusal is named, and not retried") {
  FakeIssuer issuer;
  const Host host("cron", {client(issuer, {.name = "billing", .secret = "mistyped"})});
  std::string error = "invalid_client";
  SUBCASE("of the client") {}
  SUBCASE("of the scope") {
    error = "invalid_scope";
    issuer.fail(Call::token, {R"({"error":"invalid_scope"})", 400});
  }
  SUBCASE("for a reason of the server's own") {
    error = "tenant is suspended";
    issuer.fail(Call::token, {R"({"error":"access_denied","error_description":"tenant is suspended"})", 403});
  }

  CHECK(host.run({"get"}) == fails(77, {"billing", error}));
  CHECK(issuer.fetches() == 1);
}

TEST_CASE("a busy oauth2 server is tried again, unless it names a wait") {
  FakeIssuer issuer;
  const Host host("cron", {client(issuer)});
  HttpReply busy{R"({"error":"temporarily_unavailable"})", 503};
  issuer.fail(Call::token, busy, 1);
  busy.headers["Retry-After"] = "3600";
  issuer.fail(Call::token, busy, 1);

  CHECK(host.run({"refresh"}) == fails(69, {"temporarily_unavailable", "next try in"}));
  CHECK(issuer.fetches() == 2);
}

TEST_CASE("an oauth2 reply without expires_in needs a configured lifetime") {
  FakeIssuer issuer;
  issuer.fail(Call::token, {R"({"access_token":"opaque","token_type":"bearer"})"});
  const Host host("cron", {client(issuer)});
  CHECK(host.run({"refresh"}) == fails(69, {"`lifetime`"}));

  host.configure({client(issuer) + setting("lifetime", "30m")});
  CHECK(host.run({"refresh", "--now"}) == succeeds_silently());

  const auto left = Json(host.token({"--json"})).number("/expires_in");
  CHECK(left <= 1800);
  CHECK(left > 1700);
}

TEST_CASE("a lifetime that may be in milliseconds costs one fetch, and is settled by either key that is named") {
  FakeIssuer issuer;
  issuer.fail(Call::token, {R"({"access_token":"opaque","expires_in":3600000})"});
  CHECK(Host("cron", {client(issuer)}).run({"refresh"}) == fails(69, {"41d", "`expires_in_unit`", "`lifetime`"}));
  CHECK(issuer.fetches() == 1);

  for (const char* key : {"lifetime = '1h'", "expires_in_unit = 'ms'"}) {
    const auto left = Json(Host("cron", {client(issuer) + key}).token({"--json"})).number("/expires_in");
    CHECK(left <= 3600);
    CHECK(left > 3500);
  }
}

TEST_CASE("a lifetime may be a point in time, or useless beside `lifetime`") {
  const auto in_an_hour = [](const std::string& format) { return run({"date", "-d", "1 hour", format}).value(); };
  for (const auto& [member, key] : std::vector<std::pair<std::string, std::string>>{
           {R"("expires_in":)" + in_an_hour("+%s"), ""},
           {R"("until":)" + quote(in_an_hour("-Iseconds")), "expires_in_at = '/until'"},
           {R"("expires_in":0)", "lifetime = '1h'"},
           {R"("expires_in":315360000)", "lifetime = '1h'"}}) {
    FakeIssuer issuer;
    issuer.fail(Call::token, {R"({"access_token":"opaque",)" + member + "}"});

    const auto left = Json(Host("cron", {client(issuer) + key}).token({"--json"})).number("/expires_in");

    CHECK(left <= 3600);
    CHECK(left > 3400);
  }
}

TEST_CASE("a lost oauth2 reply casts no doubt on the stored token") {
  FakeIssuer issuer;
  const Host host("cron", {client(issuer) + setting("renew_every", "1ms")});
  const std::string token = host.token();
  issuer.lose_reply(Call::token, dropped_connection(), FakeIssuer::always);

  CHECK(host.run({"refresh"}) == fails(69));
  CHECK(host.run({"get"}) == prints(token));
}

TEST_CASE("oauth2 has no probe, so a report is believed, but only once in 30 seconds") {
  const FakeIssuer issuer;
  const Host host("web", {client(issuer)});
  const std::string first = host.token();

  const std::string second = host.reject(first).value();

  CHECK(second != first);
  CHECK(host.reject(second) == fails(69));
  CHECK(host.run({"get"}) == prints(second));
  CHECK(issuer.fetches() == 2);
}

}  // namespace
}  // namespace wxtoken::test
