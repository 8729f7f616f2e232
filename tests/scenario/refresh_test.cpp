// The timer's job: renew what is due, and stay silent unless something is wrong.

#include "support/both_stores.hpp"
#include "support/scenario.hpp"

namespace wxtoken::test {
namespace {

TEST_CASE("the cron line is silent when the token is renewed, fresh or being renewed elsewhere") {
  on_both_stores([](const std::string& store) {
    FakeIssuer issuer;
    const Host host("cron", {store, http_config("30s"), issuer.app()});
    issuer.hold_reply(Call::token);
    const Process renewing = host.start({"refresh"});
    issuer.wait_until_held();

    CHECK(host.run({"refresh"}) == succeeds_silently());
    issuer.release();
    CHECK(renewing.wait() == succeeds_silently());
    CHECK(host.run({"refresh"}) == succeeds_silently());
    CHECK(issuer.fetches() == 1);
  });
}

TEST_CASE("a classic token is replaced after half its life") {
  on_both_stores([](const std::string& store) {
    FakeIssuer issuer({.lifetime = 8s});
    const Host host("cron", {store, issuer.app({.provider = "wechat-classic"})});
    REQUIRE(host.run({"refresh"}) == succeeds_silently());
    issuer.with_model([](IssuerModel& model) { model.rules().lifetime = 2h; });

    let_pass(4100ms);
    CHECK(host.run({"refresh"}) == succeeds_silently());

    CHECK(issuer.fetches() == 2);
    CHECK(host.run({"get"}) == prints(issuer.latest()));
  });
}

TEST_CASE("while the timer runs, a reader always has a working stable token") {
  const FakeIssuer issuer({.lifetime = 12s});
  const RedisServer redis;
  const Host cron("cron", {redis.config(), issuer.app()});
  const Host web("web", {redis.config(), issuer.app({.secret = ""})});

  const auto tick = [&] {
    REQUIRE(cron.run({"refresh"}) == succeeds_silently());
    REQUIRE(issuer.alive(web.token()));
    let_pass(500ms);
    return issuer.issued() >= 3;
  };
  CHECK(eventually(tick, 2 * patience));
}

TEST_CASE("re-asking picks up a forced refresh that someone else made") {
  FakeIssuer issuer;
  const Host host("cron", {issuer.app() + setting("renew_every", "1s")});
  const std::string old = host.token();
  issuer.with_model([](IssuerModel& model) { model.stable({shop_appid, app_secret}, true); });

  let_pass(1100ms);
  CHECK(host.run({"refresh"}) == succeeds_silently());

  CHECK(host.run({"get"}) == prints(issuer.latest()));
  CHECK(issuer.latest() != old);
}

TEST_CASE("refresh --now re-asks where that is harmless, and replaces nothing") {
  const FakeIssuer stable;
  const FakeIssuer classic;
  const Host host("cron", {stable.app(), classic.app({.name = "legacy", .provider = "wechat-classic"})});
  REQUIRE(host.run({"refresh"}) == succeeds_silently());

  CHECK(host.run({"refresh", "--now"}) == exits(0));

  CHECK(stable.fetches() == 2);
  CHECK(stable.issued() == 1);
  CHECK(classic.fetches() == 1);
}

TEST_CASE("refresh --force replaces a working token, and says that the old one lives on") {
  App app;
  SUBCASE("stable") { app.provider = "wechat"; }
  SUBCASE("classic") { app.provider = "wechat-classic"; }
  const FakeIssuer issuer;
  const Host host("cron", {issuer.app(app)});
  const std::string leaked = host.token();

  const Result result = host.run({"refresh", "--force"});

  CHECK(result == exits(0));
  CHECK(result.out + result.err == containing("shop"));
  CHECK(host.run({"get"}) == prints(issuer.latest()));
  CHECK(issuer.latest() != leaked);
}

TEST_CASE("refresh --force fails if the issuer returns the same token") {
  const FakeIssuer issuer({.force_quota = 0, .excess_force_is_ignored = true});
  const Host host("cron", {issuer.app()});
  const std::string token = host.token();

  CHECK(host.run({"refresh", "--force"}) != exits(0));
  CHECK(host.run({"get"}) == prints(token));
}

TEST_CASE("refresh --force needs to be told which of several apps") {
  const FakeIssuer issuer;
  const Host host("cron", {issuer.app(), issuer.app({.name = "blog", .appid = "wx00000000000000aa"})});

  CHECK(host.run({"refresh", "--force"}) == fails(64));
  CHECK(issuer.fetches() == 0);
}

TEST_CASE("refresh --dry-run says what is due, and neither fetches nor writes") {
  const FakeIssuer issuer;
  RedisServer redis;
  const Host host("cron", {redis.config(), issuer.app()});

  const Result result = host.run({"refresh", "--dry-run"});

  CHECK(result == exits(0));
  CHECK(result.out == containing("shop"));
  CHECK(issuer.requests().empty());
  CHECK(redis.dump() == "");
  CHECK(join(files_under(host.state_dir()), " ") == "");
}

TEST_CASE("refresh renews the apps it is given, or else all") {
  const FakeIssuer shop;
  const FakeIssuer blog;
  const Host host("cron", {shop.app(), blog.app({.name = "blog", .appid = "wx00000000000000aa"})});

  CHECK(host.run({"refresh", "blog"}) == succeeds_silently());
  CHECK(shop.fetches() == 0);
  CHECK(host.run({"refresh"}) == succeeds_silently());
  CHECK(shop.fetches() == 1);
  CHECK(blog.fetches() == 1);
}

TEST_CASE("one app's failure is one line, and does not stop the others") {
  const FakeIssuer issuer;
  const Host host("cron", {issuer.app({.name = "blog", .appid = "wx00000000000000aa", .secret = "mistyped"}),
                           issuer.app({.name = "shop"})});

  CHECK(host.run({"refresh"}) == fails(77, {"blog", "40125"}));
  CHECK(issuer.issued() == 1);
  CHECK(host.run({"get", "shop"}) == prints(issuer.latest()));
}

TEST_CASE("the next tick restores a record that Redis has evicted") {
  const FakeIssuer issuer;
  RedisServer redis;
  const Host cron("cron", {redis.config(), issuer.app()});
  const Host web("web", {redis.config(), issuer.app({.secret = ""})});
  const std::string token = cron.token();
  REQUIRE(redis.command({"DEL", stable_token_key}) == "1");

  CHECK(cron.run({"refresh"}) == succeeds_silently());
  CHECK(web.run({"get"}) == prints(token));
}

TEST_CASE("a broken file in apps.d is reported, and the other apps are renewed") {
  const FakeIssuer issuer;
  const Host host("cron", {});
  write_file(host.path("apps.d/bad.toml"), "appidd = 'wx1'\n");
  write_file(host.path("apps.d/good.toml"), app_keys(issuer.url()));

  CHECK(host.run({"refresh"}) == fails(78, {"bad.toml:1"}));

  CHECK(issuer.fetches() == 1);
}

TEST_CASE("refresh --dry-run knows of a pause") {
  const FakeIssuer issuer;
  const Host host("cron", {issuer.app()});
  REQUIRE(host.run({"lock", "--app", "shop"}) == exits(0));

  CHECK(host.run({"refresh", "--dry-run"}).value() == containing("would not fetch: renewals are paused"));
}

TEST_CASE("a renewal with a published key takes few round trips to Redis") {
  const FakeIssuer issuer;
  const RedisServer redis;
  Relay relay(redis.port());
  const Host host("cron",
                  {redis_config(relay.url("redis")), issuer.app({.provider = "wechat-classic"}) +
                                                         setting("renew_every", "1ms") + "publish = [{ key = 'k' }]"});
  REQUIRE(host.run({"refresh"}) == succeeds_silently());
  const int before = relay.round_trips();

  CHECK(host.run({"refresh"}) == succeeds_silently());

  CHECK(issuer.fetches() == 2);
  CHECK(relay.round_trips() - before <= 10);
}

TEST_CASE("a limit on descriptors only slows a tick down") {
  const FakeIssuer issuer;
  const RedisServer redis;
  const Host host("cron", {redis.config()});
  for (int i = 0; i < 100; ++i) {
    const std::string name = "app" + std::to_string(i);
    write_file(host.path("apps.d/" + name + ".toml"), app_keys(issuer.url(), {.appid = name}));
  }

  CHECK(run(concat({"prlimit", "--nofile=40"}, host.command({"refresh"}))) == succeeds_silently());

  CHECK(issuer.fetches() == 100);
}

}  // namespace
}  // namespace wxtoken::test
