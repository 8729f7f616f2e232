// `get --rejected -`: a caller says that the API refused a token.

#include "support/both_stores.hpp"
#include "support/scenario.hpp"

namespace wxtoken::test {
namespace {

TEST_CASE("one report of a revoked token yields a working one") {
  App app;
  SUBCASE("stable") { app.provider = "wechat"; }
  SUBCASE("classic") { app.provider = "wechat-classic"; }
  FakeIssuer issuer;
  const Host host("web", {issuer.app(app)});
  const std::string revoked = host.token();
  issuer.revoke(revoked);

  const std::string replacement = host.reject(revoked).value();

  CHECK(issuer.alive(replacement));
  CHECK(host.run({"get"}) == prints(replacement));
  CHECK(issuer.fetches() == 2);
}

TEST_CASE("a report of some other token yields the stored one, and asks the issuer nothing") {
  on_both_stores([](const std::string& store) {
    const FakeIssuer issuer;
    const Host host("web", {store, issuer.app()});
    const std::string token = host.token();

    CHECK(host.reject("a-token-from-yesterday") == prints(token));
    CHECK(issuer.requests().size() == 1);
  });
}

TEST_CASE("a false report of a stable token forces nothing") {
  const FakeIssuer issuer;
  const Host host("web", {issuer.app()});
  const std::string token = host.token();

  CHECK(host.reject(token) == fails(69));
  CHECK(issuer.issued() == 1);
  CHECK(host.run({"get"}) == prints(token));
}

TEST_CASE("a dead token that stable_token keeps returning is replaced by force") {
  FakeIssuer issuer;
  const Host host("web", {issuer.app()});
  const std::string dead = host.token();
  issuer.revoke(dead);
  issuer.fail(Call::token, {R"({"access_token":)" + quote(dead) + R"(,"expires_in":7000})"}, 1);

  CHECK(issuer.alive(host.reject(dead).value()));
  CHECK(Json(issuer.requests(Call::token).back().body).boolean("/force_refresh"));
}

TEST_CASE("when the probe cannot tell, a report spends nothing") {
  FakeIssuer issuer;
  const Host host("web", {issuer.app({.provider = "wechat-classic"})});
  const std::string token = host.token();
  issuer.fail(Call::probe, wechat_error(-1));

  CHECK(host.reject(token) == fails(69));
  CHECK(issuer.fetches() == 1);
  CHECK(host.run({"get"}) == prints(token));
}

TEST_CASE("a token that a reader finds dead is never printed again, and the next tick replaces it") {
  FakeIssuer issuer;
  const RedisServer redis;
  const Host cron("cron", {redis.config(), issuer.app({.provider = "wechat-classic"})});
  const Host web("web", {redis.config(), issuer.app({.provider = "wechat-classic", .secret = ""})});
  const std::string dead = cron.token();
  issuer.revoke(dead);

  CHECK(web.reject(dead) == fails(69));
  CHECK(web.run({"get"}) == fails(69));

  CHECK(cron.run({"refresh"}) == succeeds_silently());
  CHECK(issuer.alive(web.token()));
}

TEST_CASE("reports cause no second replacement within 30 seconds") {
  FakeIssuer issuer;
  const Host host("web", {issuer.app({.provider = "wechat-classic"})});
  const std::string first = host.token();
  issuer.revoke(first);
  const std::string second = host.reject(first).value();
  issuer.revoke(second);

  CHECK(host.reject(second) == fails(69));
  CHECK(issuer.fetches() == 2);
}

TEST_CASE("the rejected token is read from stdin and trimmed, and may not be empty") {
  FakeIssuer issuer;
  const Host host("web", {issuer.app()});
  const std::string dead = host.token();
  issuer.revoke(dead);

  CHECK(host.run({"get", "--rejected", "-"}, {.input = ""}) == fails(64));
  CHECK(host.reject(" \t") == fails(64));
  CHECK(host.run({"get", "--rejected", dead}) == fails(64));
  CHECK(issuer.alive(host.reject("  " + dead + "\r").value()));
}

}  // namespace
}  // namespace wxtoken::test
