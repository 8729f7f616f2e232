// WeCom: a token for each agent, which is replaced only when it has ended and always claims a full lifetime.

#include <set>

#include "support/scenario.hpp"

namespace wxtoken::test {
namespace {

constexpr const char* corp_id = "ww0123456789abcdef";

std::string agent(const FakeIssuer& issuer, App app = {.name = "crm", .appid = corp_id}, int agent_id = 1000002) {
  app.provider = "wecom";
  return issuer.app(app) + "agent_id = " + std::to_string(agent_id) + "\n";
}

std::string reader(const FakeIssuer& issuer) { return agent(issuer, {.name = "crm", .appid = corp_id, .secret = ""}); }

void lengthen_later_tokens(FakeIssuer& issuer) {
  issuer.with_model([](IssuerModel& model) { model.rules().lifetime = 2h; });
}

// Runs `get` back to back, so also in the moment between two tokens, until it has one with hours to live.
void get_until_renewed(const Host& host) {
  wait_for("a lasting token", [&] { return Json(host.token({"--json"})).number("/expires_in") > 3600; });
}

TEST_CASE("each WeCom agent of each corp has its own token, and one wrong secret stops no other") {
  const std::string other_corp = "ww00000000000000aa";
  const FakeIssuer issuer(
      {.accounts = {{corp_id, "crm-secret"}, {corp_id, "hr-secret"}, {other_corp, "partner-secret"}}});
  const RedisServer redis;
  const Host host("cron", {redis.config(), agent(issuer, {.name = "broken", .appid = corp_id, .secret = "mistyped"}, 1),
                           agent(issuer, {.name = "crm", .appid = corp_id, .secret = "crm-secret"}, 2),
                           agent(issuer, {.name = "hr", .appid = corp_id, .secret = "hr-secret"}, 3),
                           agent(issuer, {.name = "partner", .appid = other_corp, .secret = "partner-secret"}, 2)});

  CHECK(host.run({"refresh"}) == fails(77, {"broken", "40001", "secret"}));

  const std::set tokens{host.token({"crm"}), host.token({"hr"}), host.token({"partner"})};
  CHECK(tokens.size() == 3);
  for (const std::string& token : tokens) CHECK(issuer.alive(token));
  CHECK(issuer.fetches() == 4);
}

TEST_CASE("a WeCom app must name its agent") {
  const FakeIssuer issuer;
  const Host host("cron", {issuer.app({.provider = "wecom", .appid = corp_id})});

  CHECK(host.run({"get"}) == fails(78, {"agent_id", "any label"}));
}

TEST_CASE("WeCom's errors are read with its own table") {
  FakeIssuer issuer;
  const Host host("cron", {agent(issuer)});
  const auto tick_meeting = [&](int errcode) {
    issuer.fail(Call::token, wecom_error(errcode), 1);
    return host.run({"refresh", "--now"});
  };

  CHECK(tick_meeting(60020) == fails(77, {"60020", caller_ip, "trusted IPs"}));
  CHECK(tick_meeting(45009) == fails(77, {"45009", "rate limit"}));
  CHECK(tick_meeting(40013) == fails(77, {"40013", "corp id"}));
  CHECK(tick_meeting(-1) == succeeds_silently());
}

TEST_CASE("WeCom's rate limit holds back only the host that met it") {
  FakeIssuer issuer;
  const RedisServer redis;
  const Host limited("limited", {redis.config(), agent(issuer)});
  issuer.fail(Call::token, wecom_error(45009), 1);

  CHECK(limited.run({"refresh"}) == fails(77, {"45009"}));
  CHECK(limited.run({"refresh"}) == fails(77, {"45009"}));
  CHECK(Host("other", {redis.config(), agent(issuer)}).run({"refresh"}) == succeeds_silently());
  CHECK(issuer.fetches() == 2);
}

TEST_CASE("a WeCom token keeps its first expiry, although each reply claims a full lifetime") {
  const FakeIssuer issuer;
  const Host host("cron", {agent(issuer)});
  const Json first(host.token({"--json"}));

  let_pass(1100ms);
  REQUIRE(host.run({"refresh", "--now"}) == succeeds_silently());

  CHECK(issuer.fetches() == 2);
  CHECK(Json(host.token({"--json"})).text("/expires_at") == first.text("/expires_at"));
}

TEST_CASE("when WeCom revokes a token early, one report yields a working one") {
  FakeIssuer issuer;
  const Host host("cron", {agent(issuer)});
  const std::string revoked = host.token();
  issuer.revoke(revoked);

  CHECK(issuer.alive(host.reject(revoked).value()));
  CHECK(issuer.fetches() == 2);
}

TEST_CASE("refresh --force says that WeCom cannot replace a token") {
  const FakeIssuer issuer;
  const Host host("cron", {agent(issuer)});
  const std::string token = host.token();

  CHECK(host.run({"refresh", "--force"}) == fails(69, {"same token", "reset the secret"}));
  CHECK(host.run({"get"}) == prints(token));
}

TEST_CASE("refresh stays for a WeCom token that ends before the next tick, while readers wait out the gap") {
  FakeIssuer issuer({.lifetime = 4s});
  RedisServer redis;
  const Host cron("cron", {redis.config(), agent(issuer) + R"(publish = [{ key = "crm:token" }])"});
  const Host web("web", {redis.config(), reader(issuer)});
  const std::string ending = cron.token();
  lengthen_later_tokens(issuer);

  const Process tick = cron.start({"refresh"});
  get_until_renewed(web);

  CHECK(tick.wait() == succeeds_silently());
  CHECK(issuer.latest() != ending);
  CHECK(web.run({"get"}) == prints(issuer.latest()));
  CHECK(redis.command({"GET", "crm:token"}) == issuer.latest());
  CHECK(issuer.fetches() <= 4);
}

TEST_CASE("refresh stays only once, however soon the next WeCom token ends") {
  const FakeIssuer issuer({.lifetime = 3s});
  const Host host("cron", {agent(issuer)});

  CHECK(host.run({"refresh"}) == succeeds_silently());
  CHECK(issuer.issued() == 2);
}

TEST_CASE("refresh --dry-run says that it would stay for a WeCom token, and does not") {
  const FakeIssuer issuer({.lifetime = 60s});
  const Host host("cron", {agent(issuer)});
  const std::string token = host.token();

  CHECK(host.run({"refresh", "--dry-run"}).value() == containing("would wait"));
  CHECK(issuer.alive(token));
}

TEST_CASE("with no timer, get waits out the end of a WeCom token and fetches the next") {
  FakeIssuer issuer({.lifetime = 3s});
  const Host host("web", {agent(issuer)});
  const std::string ending = host.token();
  lengthen_later_tokens(issuer);

  get_until_renewed(host);

  CHECK(issuer.latest() != ending);
  CHECK(host.run({"get"}) == prints(issuer.latest()));
  CHECK(issuer.fetches() <= 4);
}

TEST_CASE("a WeCom token that is still returned after its expiry is believed to have been extended") {
  FakeIssuer issuer({.lifetime = 3s, .repeat = IssuerRules::Repeat::extends_lifetime});
  const Host host("web", {agent(issuer)});
  const std::string token = host.token();
  lengthen_later_tokens(issuer);
  issuer.with_model([](IssuerModel& model) { model.wecom({corp_id, app_secret}); });

  get_until_renewed(host);

  CHECK(host.run({"get"}) == prints(token));
  CHECK(issuer.fetches() <= 4);
}

}  // namespace
}  // namespace wxtoken::test
