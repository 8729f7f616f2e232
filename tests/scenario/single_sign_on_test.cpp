// The `http` provider, against a single sign-on service where each new token kills the last at once.

#include "support/both_stores.hpp"
#include "support/scenario.hpp"

namespace wxtoken::test {
namespace {

std::string sso(const FakeIssuer& issuer, const std::string& secret = app_secret) {
  return issuer.app({.name = "sso", .provider = "http", .appid = "orders", .secret = secret});
}

std::string probe(const FakeIssuer& issuer, const std::string& keys = R"(query = { access_token = "{token}" })") {
  return "probe = { url = " + quote(issuer.url() + "/sso/check") + ", " + keys + " }\n";
}

TEST_CASE("the http provider sends the request and reads the reply as the config describes them") {
  FakeIssuer issuer;
  issuer.route("/tenants/a b/login", Call::token, [](const HttpRequest&) {
    return HttpReply{R"({"ok":true,"result":[{"key":"k-1","ttl":"600"}]})", 201, "text/plain"};
  });
  const Host host("web", {"[apps.sso]", setting("url", issuer.url() + "/tenants/{appid}/login?v=2"), R"(
provider = "http"
appid = "a b"
secret = "s3cret"
scope = "orders"
query = { scope = "{scope}" }
headers = { X-Client = "{appid}" }
json = { auth = { keys = ["{secret}"], renew = true }, version = 2 }
token_at = "/result/0/key"
expires_in_at = "/result/0/ttl"
)"});

  const Json token(host.token({"--json"}));

  CHECK(token.text("/access_token") == "k-1");
  CHECK(Json(host.run({"status", "--json"}).out).number("/apps/0/expires_in") > 500);
  const HttpRequest request = issuer.requests().at(0);
  CHECK(request.target == "/tenants/a%20b/login?v=2&scope=orders");
  CHECK(request.header("X-Client") == "a b");
  CHECK(request.body == R"({"auth":{"keys":["s3cret"],"renew":true},"version":2})");
}

TEST_CASE("an error that the http provider finds in a reply is a refusal, with the issuer's code and words") {
  const FakeIssuer issuer;
  const Host host("cron", {sso(issuer, "mistyped")});

  CHECK(host.run({"refresh"}) == fails(77, {"sso", "40125", "invalid appsecret"}));
  CHECK(issuer.fetches() == 1);
}

TEST_CASE("a code that means success is declared as the message suggests, and then no other does") {
  FakeIssuer issuer;
  issuer.fail(Call::token, {R"({"code":200,"message":"ok","data":{"clientToken":"T","expiresIn":600}})"}, 2);
  issuer.fail(Call::token, {R"({"code":0,"message":"failed"})"});

  CHECK(Host("cron", {sso(issuer)}).run({"refresh"}) == fails(77, {"`ok_codes = [200]`"}));
  CHECK(Host("cron", {sso(issuer) + "ok_codes = [200]"}).run({"get"}) == prints("T"));
  CHECK(Host("cron", {sso(issuer) + "ok_codes = [200]"}).run({"get"}) == fails(77, {"(0)", "failed"}));
}

TEST_CASE("where a fetch kills the last token at once, get waits the fetch out") {
  on_both_stores([](const std::string& store) {
    FakeIssuer issuer;
    const Host host("cron", {store, http_config("30s"), sso(issuer) + setting("renew_every", "1ms")});
    const std::string doomed = host.token();
    issuer.hold_request(Call::token);
    const Process renewal = host.start({"refresh"});
    issuer.wait_until_held();

    const Process writer = host.start({"get", "-v"});
    wait_for("the writer's first read", [&] { return contains(writer.err(), "read"); });
    host.configure({store, http_config("30s"), sso(issuer, "")});
    const Process reader = host.start({"get", "-v"});
    wait_for("the reader's first read", [&] { return contains(reader.err(), "read"); });
    issuer.release();

    CHECK(renewal.wait() == succeeds_silently());
    CHECK(writer.wait().out == issuer.latest() + "\n");
    CHECK(reader.wait().out == issuer.latest() + "\n");
    CHECK(!issuer.alive(doomed));
    CHECK(issuer.fetches() == 2);
  });
}

TEST_CASE("after an unanswered fetch, a single sign-on token is printed only if a probe shows that it lives") {
  FakeIssuer issuer;
  const RedisServer redis;
  const Host cron("cron", {redis.config(), sso(issuer)});
  const Host web("web", {redis.config(), sso(issuer, "")});
  const std::string token = cron.token();
  // The wait that this names ends the round of attempts.
  issuer.fail(Call::token, {.status = 503, .headers = {{"Retry-After", "600"}}});
  REQUIRE(cron.run({"refresh", "--force"}) == fails(69));

  CHECK(web.run({"get"}) == fails(69));
  web.configure({redis.config(), sso(issuer, "") + probe(issuer)});
  CHECK(web.run({"get"}) == prints(token));
  issuer.revoke(token);
  CHECK(web.run({"get"}) == fails(69));
}

TEST_CASE("a described probe tells a false report from a true one") {
  FakeIssuer issuer;
  std::string keys;
  SUBCASE("by HTTP 401") { keys = probe(issuer, R"(headers = { Authorization = "Bearer {token}" })"); }
  SUBCASE("by a flag in the reply") {
    keys = probe(issuer, R"(form = { token = "{token}" }, alive_at = "/active")");
    issuer.route("/sso/check", Call::probe, [&](const HttpRequest& request) {
      return HttpReply{issuer.alive(request.param("token")) ? R"({"active":true})" : R"({"active":false})"};
    });
  }
  SUBCASE("by an error code") {
    keys = probe(issuer, R"(json = { token = "{token}" })") + "dead_codes = [4011]";
    issuer.route("/sso/check", Call::probe, [&](const HttpRequest& request) {
      return HttpReply{issuer.alive(Json(request.body).text("/token")) ? R"({"code":0})" : R"({"code":4011})"};
    });
  }
  const Host host("web", {sso(issuer) + keys});
  const std::string token = host.token();

  CHECK(host.reject(token) == fails(69, {"still works"}));
  CHECK(issuer.fetches() == 1);

  issuer.revoke(token);
  CHECK(issuer.alive(host.reject(token).value()));
  CHECK(issuer.fetches() == 2);
}

TEST_CASE("a description that cannot work is refused before any request") {
  const FakeIssuer issuer;
  const auto with = [&](const std::string& keys) { return Host("cron", {sso(issuer) + keys}).run({"refresh"}); };

  CHECK(with(probe(issuer, R"(query = { token = "{tokn}" })")) == fails(78, {"probe", "{token}"}));
  CHECK(with(probe(issuer, R"(form = { token = "{token}", key = "{secret}" })")) == fails(78, {"probe", "{secret}"}));
  CHECK(with(R"(authorize = { headers = { X-Key = "token" } })") == fails(78, {"authorize", "{token}"}));
  CHECK(with(R"(form = { a = "b" })") == fails(78, {"json", "form"}));
  CHECK(with(R"(headers = { X-A = "a\r\nX-B: b" })") == fails(78, {"headers", "newline"}));
  CHECK(with(R"(window = "5m")") == fails(78, {"window", "same"}));
  CHECK(issuer.requests().empty());
}

TEST_CASE("a mistyped placeholder is refused, with what was meant") {
  const FakeIssuer issuer;
  const Host host("web", {issuer.app({.provider = "http"}) + "query = { key = '{secrte}' }"});

  CHECK(host.run({"get"}) == fails(78, {"{secrte}", "did you mean `secret`"}));
}

}  // namespace
}  // namespace wxtoken::test
