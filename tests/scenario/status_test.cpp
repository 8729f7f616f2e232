// `status` as a monitoring plugin: 0 ok, 1 warning, 2 critical, 3 unknown.

#include "support/both_stores.hpp"
#include "support/scenario.hpp"

namespace wxtoken::test {
namespace {

Json status_of(const Host& host, int expected) {
  const Result result = host.run({"status", "--json"});
  CHECK(result == exits(expected));
  return Json(result.out);
}

TEST_CASE("a fresh token is ok, and status says who renewed it") {
  on_both_stores([](const std::string& store) {
    const FakeIssuer issuer;
    const Host host("cron-3", {store, issuer.app()});
    REQUIRE(host.run({"refresh"}) == succeeds_silently());

    const Result table = host.run({"status"});
    CHECK(table == exits(0));
    for (const char* word : {"wxtoken.toml", "shop", "ok", "cron-3"}) CHECK(table.out == containing(word));

    const Json json = status_of(host, 0);
    CHECK(json.text("/state") == "ok");
    CHECK_FALSE(json.text("/store/kind").empty());
    CHECK(json.boolean("/store/reachable"));
    CHECK(json.text("/apps/0/app") == "shop");
    CHECK(json.text("/apps/0/state") == "ok");
    CHECK(json.number("/apps/0/expires_in") > 7000);
  });
}

TEST_CASE("having no token is critical, and status does not fetch one") {
  const FakeIssuer issuer;
  const Host host("web", {issuer.app()});

  CHECK(host.run({"status"}) == exits(2));
  CHECK(status_of(host, 2).text("/apps/0/state") == "critical");
  CHECK(issuer.requests().empty());
}

TEST_CASE("a failing renewal is a warning on every host, with errcode, rid and address") {
  FakeIssuer issuer;
  const RedisServer redis;
  const Host cron("cron-3", {redis.config(), issuer.app()});
  const Host admin("admin", {redis.config(), issuer.app({.secret = ""})});
  REQUIRE(cron.run({"refresh"}) == succeeds_silently());
  issuer.fail(Call::token, wechat_error(40164), 1);
  REQUIRE(cron.run({"refresh", "--now"}) == fails(77));

  const Result table = admin.run({"status"});
  CHECK(table == exits(1));
  for (const char* word : {"cron-3", "40164", issuer_rid, caller_ip}) CHECK(table.out == containing(word));
  CHECK(status_of(admin, 1).text("/state") == "warning");

  REQUIRE(cron.run({"refresh", "--now"}) == exits(0));
  CHECK(admin.run({"status"}) == exits(0));
}

TEST_CASE("the worst of the apps asked about decides the exit status") {
  const FakeIssuer issuer;
  const Host host("web", {issuer.app(), issuer.app({.name = "blog", .appid = "wx00000000000000aa"})});
  REQUIRE(host.run({"refresh", "shop"}) == succeeds_silently());

  CHECK(status_of(host, 2).size("/apps") == 2);
  CHECK(host.run({"status", "shop"}) == exits(0));
  CHECK(host.run({"status", "blog"}) == exits(2));
}

TEST_CASE("a config that cannot be read makes the state unknown") {
  const Host host("web", {"not TOML"});

  const Result result = host.run({"status"});

  CHECK(result == exits(3));
  CHECK(result.out + result.err == containing("wxtoken.toml"));
}

TEST_CASE("foreign data under one app's lock spoils only its own row") {
  const FakeIssuer issuer;
  RedisServer redis;
  const Host host("web", {redis.config(), issuer.app(), issuer.app({.name = "other", .appid = "wx2"})});
  REQUIRE(host.run({"refresh"}) == succeeds_silently());
  redis.command({"SET", "wxtoken:renewal:wechat:wx2", "junk"});

  const Json status(host.run({"status", "--json"}).out);

  CHECK(status.text("/apps/0/state") == "ok");
  CHECK(status.text("/apps/1/part") == "store");
}

TEST_CASE("foreign data under one key hides no other lock or history") {
  const FakeIssuer issuer;
  RedisServer redis;
  const Host host("web", {redis.config(), issuer.app(), issuer.app({.name = "other", .appid = "wx2"})});
  REQUIRE(host.run({"refresh"}) == succeeds_silently());
  REQUIRE(host.run({"lock", "deploy"}) == exits(0));

  for (const auto& [view, key, shown] : {std::tuple{"--locks", "wxtoken:lock:backup", "deploy"},
                                         std::tuple{"--history", "wxtoken:history:wechat:wx2", "shop"}}) {
    redis.command({"SET", key, "junk"});

    const Result text = host.run({"status", view});
    CHECK(text == exits(3));
    CHECK(text.out == containing(shown));
    CHECK(text.err == containing(key));
    // A program must not take part of the list for all of it.
    CHECK(Json(host.run({"status", view, "--json"}).out).text("/state") == "unknown");
  }
  CHECK(host.run({"status", "--locks", "backup"}) == fails(3, {"foreign"}));
}

TEST_CASE("people get local times with their zone, and JSON stays in UTC") {
  const FakeIssuer issuer;
  const Host host("web", {issuer.app()});
  const RunOptions in_china{.env = {{"TZ", "CST-8"}}};
  REQUIRE(host.run({"refresh"}) == succeeds_silently());
  REQUIRE(host.run({"lock", "report", "--once", "1m", "--", "true"}) == exits(0));

  for (const Strings& table :
       {Strings{"status", "--history"}, Strings{"status", "--locks"}, Strings{"status", "--locks", "--history"}}) {
    CHECK(host.run(table, in_china).out == containing(" +0800"));
    CHECK(host.run(concat(table, {"--json"}), in_china).out == containing("Z\""));
  }
}

}  // namespace
}  // namespace wxtoken::test
