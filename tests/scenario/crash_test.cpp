// A refresher that dies, stalls or hears nothing may have killed the stored token. The fleet must notice.

#include "support/both_stores.hpp"
#include "support/scenario.hpp"

namespace wxtoken::test {
namespace {

// A lease lasts little longer than one request, so a short timeout also frees a dead refresher's lock soon.
Strings classic_config(const std::string& store, const FakeIssuer& issuer, const std::string& timeout = "3s") {
  return {store, http_config(timeout), issuer.app({.provider = "wechat-classic"})};
}

// Ticks do nothing while a lease or the pause after a lost reply lasts, so this waits for one that fetches.
bool tick_until_fetch(const Host& host, const FakeIssuer& issuer) {
  const int fetches = issuer.fetches();
  return eventually([&] {
    let_pass(200ms);
    return host.run({"refresh"}).status == 0 && issuer.fetches() > fetches;
  });
}

TEST_CASE("a refresher killed between fetch and store leaves a record that the next tick repairs") {
  on_both_stores([](const std::string& store) {
    FakeIssuer issuer;
    const Host host("cron", classic_config(store, issuer));
    REQUIRE(host.run({"refresh"}) == succeeds_silently());
    issuer.hold_reply(Call::token);
    const Process refresher = host.start({"refresh", "--force"});
    issuer.wait_until_held();

    refresher.kill();
    issuer.release();

    REQUIRE(tick_until_fetch(host, issuer));
    CHECK(host.run({"get"}) == prints(issuer.latest()));
    CHECK(issuer.fetches() == 3);
  });
}

TEST_CASE("a refresher whose reply is lost leaves a record that the next tick repairs") {
  FakeIssuer issuer;
  const RedisServer redis;
  const Host unlucky("unlucky", classic_config(redis.config(), issuer, "2s"));
  const Host healthy("healthy", classic_config(redis.config(), issuer));
  REQUIRE(healthy.run({"refresh"}) == succeeds_silently());
  issuer.lose_reply(Call::token, dropped_connection(), FakeIssuer::always);

  REQUIRE(unlucky.run({"refresh", "--force"}) == fails(69));
  issuer.heal();

  REQUIRE(tick_until_fetch(healthy, issuer));
  CHECK(unlucky.run({"get"}) == prints(issuer.latest()));
}

TEST_CASE("a refresher that is paused and overtaken leaves a record that the next tick repairs") {
  FakeIssuer issuer;
  const RedisServer redis;
  const Host slow("slow", classic_config(redis.config(), issuer));
  const Host quick("quick", classic_config(redis.config(), issuer));
  REQUIRE(quick.run({"refresh"}) == succeeds_silently());
  SUBCASE("its request arrives last, and replaces the token that the other stored") {
    issuer.hold_request(Call::token);
  }
  SUBCASE("its reply arrives last, with a token that the other has replaced") { issuer.hold_reply(Call::token); }
  const Process overtaken = slow.start({"refresh", "--force"});
  issuer.wait_until_held();
  overtaken.pause();

  REQUIRE(tick_until_fetch(quick, issuer));
  issuer.release();
  REQUIRE(eventually([&] { return issuer.issued() == 3; }));
  overtaken.resume();
  REQUIRE(overtaken.wait().signal == 0);

  if (issuer.fetches() == 3) REQUIRE(tick_until_fetch(quick, issuer));
  CHECK(quick.run({"get"}) == prints(issuer.latest()));
  CHECK(issuer.fetches() == 4);
}

TEST_CASE("while a fetch is in flight, get prints the token that it cannot yet have killed") {
  FakeIssuer issuer;
  const RedisServer redis;
  const Host host("web", classic_config(redis.config(), issuer, "60s"));
  const std::string token = host.token();
  issuer.hold_reply(Call::token);
  const Process refresher = host.start({"refresh", "--force"});
  issuer.wait_until_held();

  CHECK(host.run({"get"}) == prints(token));
  CHECK(refresher.running());
  CHECK(issuer.count(Call::probe) == 0);
}

TEST_CASE("after several unanswered fetches, the probe decides whether the stored token is printed") {
  FakeIssuer issuer;
  const RedisServer redis;
  const Host cron("cron", classic_config(redis.config(), issuer, "2s"));
  const Host web("web", {redis.config(), issuer.app({.provider = "wechat-classic", .secret = ""})});
  const std::string token = cron.token();
  Matcher<Result> expected;
  SUBCASE("they never reached the issuer") {
    issuer.fail(Call::token, bad_gateway());
    expected = prints(token);
  }
  SUBCASE("they killed the token") {
    issuer.lose_reply(Call::token, bad_gateway(), FakeIssuer::always);
    expected = fails(69);
  }

  REQUIRE(cron.run({"refresh", "--force"}) == fails(69));
  REQUIRE(issuer.fetches() > 2);

  CHECK(web.run({"get"}) == expected);
  CHECK(issuer.count(Call::probe) == 1);
}

TEST_CASE("a refused or unconnected fetch casts no doubt on the stored token") {
  FakeIssuer issuer;
  Relay relay(issuer.port());
  const Host host("cron", {app_config(relay.url("http"), {.provider = "wechat-classic"})});
  const std::string token = host.token();
  SUBCASE("refused") { issuer.fail(Call::token, wechat_error(40164)); }
  SUBCASE("never connected") { relay.refuse(); }

  CHECK(host.run({"refresh", "--force"}) != exits(0));
  CHECK(host.run({"refresh", "--force"}) != exits(0));
  issuer.heal();
  relay.restore();
  const int fetches = issuer.fetches();

  CHECK(host.run({"refresh", "--now"}) == exits(0));
  CHECK(host.run({"get"}) == prints(token));
  CHECK(issuer.fetches() == fetches);
}

TEST_CASE("when Redis fails to store a fetched token, the write is retried and not the fetch") {
  FakeIssuer issuer;
  RedisServer redis;
  Relay relay(redis.port());
  const Host host("cron", classic_config(redis_config(relay.url("redis")), issuer, "20s"));
  issuer.hold_reply(Call::token);
  const Process refresher = host.start({"refresh"});
  issuer.wait_until_held();

  SUBCASE("the write is lost") { relay.drop_request(issuer.latest(), 2); }
  SUBCASE("the reply to the write is lost") { relay.drop_reply_to(issuer.latest()); }
  issuer.release();

  CHECK(refresher.wait() == succeeds_silently());
  CHECK(relay.caught() > 0);
  CHECK(redis.command({"GET", classic_token_key}) == containing(issuer.latest()));
  CHECK(host.run({"refresh"}) == succeeds_silently());
  CHECK(issuer.fetches() == 1);
}

TEST_CASE("endless lost replies cannot burn the quota, and only --force overdraws the budget") {
  FakeIssuer issuer;
  const Host host("cron", classic_config("", issuer, "300ms"));
  issuer.lose_reply(Call::token, bad_gateway(), FakeIssuer::always);
  const auto insist = [&] {
    let_pass(400ms);
    return host.run({"refresh", "--now"});
  };

  REQUIRE(eventually([&] { return insist().status != 0 && issuer.fetches() >= 8; }));
  for (int i = 0; i < 4; ++i) CHECK(insist() != exits(0));
  CHECK(issuer.fetches() <= 10);

  issuer.heal();
  host.configure(classic_config("", issuer));
  CHECK(host.run({"refresh", "--force"}) == exits(0));
  CHECK(issuer.alive(host.token()));
}

}  // namespace
}  // namespace wxtoken::test
