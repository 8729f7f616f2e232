// A token can die from outside. Each tick checks it, and the fleet shares that check.

#include "support/redis_scenario.hpp"
#include "support/time_travel.hpp"

namespace wxtoken::test {
namespace {

constexpr const char* publishes = "publish = [{ key = 'app:token' }]\n";

TEST_CASE("a token that was revoked is replaced by the next tick, in get and in its published key") {
  std::string app;
  std::string key;
  FakeIssuer issuer;
  SUBCASE("stable") {
    app = issuer.app();
    key = stable_token_key;
  }
  SUBCASE("classic") {
    app = issuer.app(classic_app());
    key = classic_token_key;
  }
  SUBCASE("WeCom") {
    app = issuer.app({.provider = "wecom"}) + "agent_id = 7\n";
    key = std::string("wxtoken:token:wecom:") + shop_appid + ":7";
  }
  RedisServer redis;
  const Host host("cron", {redis.config(), app + publishes});
  REQUIRE(host.run({"refresh"}) == succeeds_silently());
  issuer.revoke(issuer.latest());
  age_record(redis, key, 56s);  // the last tick was a little late

  CHECK(host.run({"refresh"}) == succeeds_silently());

  CHECK(issuer.alive(redis.command({"GET", "app:token"})));
  CHECK(issuer.alive(host.token()));
  CHECK(issuer.fetches() == 2);
}

TEST_CASE("three hosts share one probe a minute") {
  const FakeIssuer issuer;
  RedisServer redis;
  const Strings config{redis.config(), issuer.app(classic_app())};
  const Host a("a", config);
  const Host b("b", config);
  const Host c("c", config);
  REQUIRE(a.run({"refresh"}) == succeeds_silently());

  for (int minute = 1; minute <= 3; ++minute) {
    age_record(redis, classic_token_key, 60s);
    const std::array ticks{a.start({"refresh"}), b.start({"refresh"}), c.start({"refresh"})};
    for (const Process& tick : ticks) CHECK(tick.wait() == succeeds_silently());
    CHECK(issuer.count(Call::probe) == minute);
  }
  CHECK(issuer.fetches() == 1);
}

TEST_CASE("a host that cannot reach the issuer does not stop the others from checking") {
  FakeIssuer issuer;
  RedisServer redis;
  const Host good("good", {redis.config(), issuer.app(classic_app())});
  const Host cut_off("cut-off",
                     {redis.config(), app_config("http://127.0.0.1:" + std::to_string(free_port()), classic_app())});
  issuer.revoke(good.token());
  age_record(redis, classic_token_key, 60s);
  REQUIRE(cut_off.run({"refresh"}) == exits(0));

  CHECK(good.run({"refresh"}) == succeeds_silently());

  CHECK(issuer.alive(good.token()));
}

TEST_CASE("the default provider is asked again each minute, and probed every ten") {
  const FakeIssuer issuer;
  const Host host("cron", {issuer.app()});
  for (int minute = 0; minute <= 11; ++minute) {
    REQUIRE(run_at("+" + std::to_string(minute) + "m", host, {"refresh"}) == succeeds_silently());
  }

  CHECK(issuer.fetches() == 12);
  CHECK(issuer.count(Call::probe) == 1);
}

TEST_CASE("probe_every sets the interval") {
  const FakeIssuer issuer;
  const Host host("cron", {issuer.app(classic_app()) + setting("probe_every", "5m")});
  for (const char* time : {"+0", "+1m", "+4m", "+5m", "+6m"})
    REQUIRE(run_at(time, host, {"refresh"}) == succeeds_silently());

  CHECK(issuer.count(Call::probe) == 1);
}

TEST_CASE("a dead token that stable_token keeps returning is found by the probe, and replaced by force") {
  FakeIssuer issuer;
  const Host host("cron", {issuer.app()});
  const std::string dead = host.token();
  issuer.revoke(dead);
  issuer.fail(Call::token, {R"({"access_token":)" + quote(dead) + R"(,"expires_in":6000})"}, 1);

  CHECK(run_at("+10m", host, {"refresh"}) == succeeds_silently());

  CHECK(issuer.alive(run_at("+10m", host, {"get"}).value()));
  CHECK(Json(issuer.requests(Call::token).back().body).boolean("/force_refresh"));
}

TEST_CASE("a refused probe kills nothing, and status says that it got no answer") {
  FakeIssuer issuer;
  const Host host("cron", {issuer.app(classic_app())});
  const std::string token = host.token();
  issuer.fail(Call::probe, wechat_error(40164));

  CHECK(run_at("+1m", host, {"refresh"}) == succeeds_silently());

  CHECK(run_at("+1m", host, {"get"}) == prints(token));
  CHECK(run_at("+1m", host, {"status"}).out == containing("40164"));
  CHECK(issuer.fetches() == 1);
}

TEST_CASE("while the probe is refused for its quota it is left alone, and reports are believed within the budget") {
  App app;
  SUBCASE("stable") { app.provider = "wechat"; }
  SUBCASE("classic") { app.provider = "wechat-classic"; }
  FakeIssuer issuer;
  const Host host("cron", {issuer.app(app) + setting("probe_every", "1s")});
  const std::string token = host.token();
  issuer.fail(Call::probe, wechat_error(45009));

  const std::string second = host.reject(token).value();
  CHECK(second != token);
  CHECK(host.reject(second) == fails(69, {"report"}));
  CHECK(run_at("+2m", host, {"refresh"}) == succeeds_silently());
  CHECK(issuer.count(Call::probe) == 1);
  CHECK(issuer.issued() == 2);

  CHECK(run_at("+11m", host, {"refresh"}) == succeeds_silently());
  CHECK(issuer.count(Call::probe) == 2);
}

TEST_CASE("evidence has the token probed at once, and a token that works is not fetched again") {
  App app;
  SUBCASE("stable") { app.provider = "wechat"; }
  SUBCASE("classic") { app.provider = "wechat-classic"; }
  const FakeIssuer issuer;
  RedisServer redis;
  const Host host("cron", {redis.config(), issuer.app(app) + publishes});
  const std::string token = host.token();

  int probes = 0;
  for (const Strings& evidence : {Strings{"DEL", "app:token"}, Strings{"SET", "app:token", "an-sdks-token"}}) {
    redis.command(evidence);
    CHECK(host.run({"refresh"}) == succeeds_silently());
    CHECK(issuer.count(Call::probe) == ++probes);
    CHECK(redis.command({"GET", "app:token"}) == token);
  }
  CHECK(issuer.fetches() == 1);
  CHECK(host.run({"refresh", "--now"}) == succeeds_silently());
  CHECK(issuer.count(Call::probe) == 3);
  CHECK(issuer.issued() == 1);
}

TEST_CASE("a refused secret has the token probed, since whoever reset it may have ended the token too") {
  FakeIssuer issuer;
  const Host host("cron", {issuer.app()});
  issuer.revoke(host.token());
  issuer.fail(Call::token, wechat_error(40125));

  CHECK(run_at("+1m", host, {"refresh"}) == fails(77, {"40125"}));

  CHECK(run_at("+1m", host, {"get"}) == fails(77, {"40125"}));
}

TEST_CASE("another program's token stays in its key until ours is known to work") {
  FakeIssuer issuer;
  RedisServer redis;
  const Host host("cron", {redis.config(), issuer.app() + publishes});
  const std::string token = host.token();
  redis.command({"SET", "app:token", "an-sdks-token"});
  issuer.fail(Call::probe, bad_gateway());

  CHECK(host.run({"refresh"}) == fails(69, {"app:token", "probe"}));
  CHECK(redis.command({"GET", "app:token"}) == "an-sdks-token");

  issuer.heal();
  CHECK(host.run({"refresh"}) == succeeds_silently());
  CHECK(redis.command({"GET", "app:token"}) == token);
}

TEST_CASE("status shows when the token was last confirmed") {
  const FakeIssuer issuer;
  const Host host("cron", {issuer.app(classic_app())});
  REQUIRE(host.run({"refresh"}) == succeeds_silently());
  const Json fetched = Json(host.run({"status", "--json"}).out);
  CHECK(fetched.text("/apps/0/confirmed_at") == fetched.text("/apps/0/renewed_at"));

  REQUIRE(run_at("+5m", host, {"refresh"}) == succeeds_silently());

  CHECK(Json(run_at("+5m", host, {"status", "--json"}).out).text("/apps/0/confirmed_at") >
        fetched.text("/apps/0/renewed_at"));
  CHECK(run_at("+5m", host, {"status"}).out == containing("CONFIRMED"));
}

TEST_CASE("status on any host shows what a tick could not publish, until that is mended") {
  const FakeIssuer issuer;
  RedisServer redis;
  const Host cron("cron", {redis.config(), issuer.app() + publishes});
  const Host web("web", {redis.config(), issuer.app(without_secret())});
  redis.command({"SET", "app:token", R"(s:3:"abc";)"});
  REQUIRE(cron.run({"refresh"}) == exits(78));

  const Result status = web.run({"status", "--json"});
  CHECK(status == exits(1));
  CHECK(Json(status.out).text("/apps/0/part") == "publish");
  CHECK(Json(status.out).text("/apps/0/publish_errors/0/host") == "cron");
  CHECK(web.run({"status"}).out == containing("app:token"));

  redis.command({"DEL", "app:token"});
  REQUIRE(cron.run({"refresh"}) == succeeds_silently());
  CHECK(web.run({"status"}) == exits(0));
}

TEST_CASE("status warns when tokens keep dying") {
  App app;
  SUBCASE("stable") { app.provider = "wechat"; }
  SUBCASE("classic") { app.provider = "wechat-classic"; }
  FakeIssuer issuer;
  const Host host("cron", {issuer.app(app)});
  const auto lose_token = [&] {
    issuer.revoke(host.token());
    REQUIRE(host.run({"refresh", "--now"}) == succeeds_silently());
    return host.run({"status"});
  };

  CHECK(lose_token() == exits(0));
  const Result status = lose_token();
  CHECK(status == exits(1));
  CHECK(status.out == containing("another program"));
}

TEST_CASE("get goes by the life that a classic token is sure to have, and status by its expiry") {
  const FakeIssuer issuer;
  RedisServer redis;
  const Host host("cron", {redis.config(), issuer.app(classic_app()) + publishes});
  const std::string token = host.token();
  age_record(redis, classic_token_key, 1min);

  const std::int64_t sure = Json(host.token({"--json"})).number("/expires_in");
  CHECK(sure > 3700);
  CHECK(sure <= 3840);
  CHECK(host.run({"get", "--min-ttl", "60m"}) == prints(token));
  CHECK(host.run({"get", "--min-ttl", "110m"}) == fails(69, {"min-ttl"}));
  CHECK(issuer.fetches() == 1);
  CHECK(Json(host.run({"status", "--json"}).out).number("/apps/0/expires_in") > 7000);
  CHECK(std::stol(redis.command({"TTL", "app:token"})) > 7000);

  age_record(redis, classic_token_key, 10min);
  CHECK(host.token({"--min-ttl", "60m"}) != token);
}

TEST_CASE("a reader goes by the renew_every of the host that renews") {
  const FakeIssuer issuer;
  const RedisServer redis;
  REQUIRE(Host("cron", {redis.config(), issuer.app(classic_app()) + setting("renew_every", "10m")}).run({"refresh"}) ==
          succeeds_silently());

  const Host web("web", {redis.config(), issuer.app(without_secret(classic_app()))});
  CHECK(Json(web.token({"--json"})).number("/expires_in") <= 900);
}

TEST_CASE("after a forced call of unknown outcome, the old token is printed only on the probe's word") {
  FakeIssuer issuer({.force_skips_overlap = true});
  const RedisServer redis;
  const Host cron("cron", {redis.config(), http_config("30s"), issuer.app()});
  const Host web("web", {redis.config(), http_config("1s"), issuer.app(without_secret())});
  REQUIRE(cron.run({"refresh"}) == succeeds_silently());
  issuer.hold_reply(Call::token);
  const Process force = cron.start({"refresh", "--force"});
  issuer.wait_until_held();
  force.kill();

  CHECK(web.run({"get"}) == fails(69, {"dead"}));
}

TEST_CASE("a second forced refresh says that the leaked token is dead, and the history names who forced") {
  const FakeIssuer issuer({.force_interval = 0s});
  const Host host("cron", {issuer.app()});
  const std::string leaked = host.token();

  CHECK(host.run({"refresh", "--force"}).value() == containing("run this again"));
  const std::string second = host.run({"refresh", "--force"}, {.env = {{"SUDO_USER", "ada"}}}).value();

  CHECK(second != containing("again"));
  CHECK(second == containing("no longer works"));
  CHECK_FALSE(issuer.alive(leaked));
  CHECK(Json(host.run({"status", "--history", "--json"}).out).text("/history/2/user") == "ada");
  CHECK(host.run({"status", "--history"}).out == containing("forced by ada"));
}

TEST_CASE("a token that each fetch extends never runs out, in get or in its published key") {
  FakeIssuer issuer({.lifetime = 4s, .repeat = IssuerRules::Repeat::extends_lifetime});
  RedisServer redis;
  const Host host("cron", {redis.config(), "[apps.ding]\nprovider = 'http'\nappid = 'corp'\nrefetch = 'extends'",
                           setting("secret", app_secret) + setting("url", issuer.url() + "/cgi-bin/gettoken") +
                               "query = { corpid = '{appid}', corpsecret = '{secret}' }\n" + publishes});
  const std::string token = host.token();
  issuer.with_model([](IssuerModel& model) { model.rules().lifetime = 2h; });
  let_pass(2100ms);

  CHECK(host.run({"refresh"}) == succeeds_silently());

  CHECK(host.token({"--min-ttl", "100m"}) == token);
  CHECK(std::stol(redis.command({"TTL", "app:token"})) > 7000);
}

}  // namespace
}  // namespace wxtoken::test
