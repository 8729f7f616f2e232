// What `get` prints, and what it will not.

#include <map>

#include "support/both_stores.hpp"
#include "support/scenario.hpp"

namespace wxtoken::test {
namespace {

std::string state_of(const Host& host) {
  std::string state;
  for (const std::string& file : files_under(host.state_dir())) state += output_of({"stat", "-c", "%n %i %y", file});
  return state;
}

TEST_CASE("get fetches a missing token once, and prints it alone") {
  on_both_stores([](const std::string& store) {
    const FakeIssuer issuer;
    const Host host("web", {store, issuer.app()});

    const Result first = host.run({"get"});

    CHECK(first == prints(issuer.latest()));
    CHECK(host.run({"get"}) == prints(issuer.latest()));
    CHECK(host.run({"get", "shop"}) == prints(issuer.latest()));
    REQUIRE(issuer.requests().size() == 1);
    CHECK(issuer.requests().front().path == "/cgi-bin/stable_token");
  });
}

TEST_CASE("a host without the secret never fetches, and gets what another host fetched") {
  const FakeIssuer issuer;
  const RedisServer redis;
  const Host cron("cron", {redis.config(), issuer.app()});
  const Host web("web", {redis.config(), issuer.app({.secret = ""})});

  CHECK(web.run({"get"}) == fails(69, {"shop"}));
  CHECK(issuer.fetches() == 0);

  REQUIRE(cron.run({"refresh"}) == succeeds_silently());
  CHECK(web.run({"get"}) == prints(issuer.latest()));
}

TEST_CASE("a warm get makes one connection, asks the issuer nothing and writes no file") {
  const FakeIssuer issuer;
  const RedisServer redis;
  const Relay relay(redis.port());
  const Host host("web", {redis_config(relay.url("redis")), issuer.app()});
  const std::string token = host.token();
  REQUIRE(host.run({"get"}) == prints(token));
  const std::string state = state_of(host);
  const int connections = relay.connections();

  CHECK(host.run({"get"}) == prints(token));

  CHECK(relay.connections() == connections + 1);
  CHECK(issuer.requests().size() == 1);
  CHECK(state_of(host) == state);
}

TEST_CASE("an expired token is never printed, and a host with the secret replaces it") {
  FakeIssuer issuer({.lifetime = 3s});
  const RedisServer redis;
  const Host cron("cron", {redis.config(), issuer.app({.provider = "wechat-classic"})});
  const Host web("web", {redis.config(), issuer.app({.provider = "wechat-classic", .secret = ""})});
  const std::string old = cron.token();
  issuer.with_model([](IssuerModel& model) { model.rules().lifetime = 2h; });
  REQUIRE(eventually([&] { return !issuer.alive(old); }));

  CHECK(web.run({"get"}) == fails(69));
  CHECK(issuer.alive(cron.token()));
}

TEST_CASE("get --json names the app, the token, its expiry and its source") {
  const FakeIssuer issuer;
  const RedisServer redis;
  const Host host("web", {redis.config(), issuer.app()});

  const Json json(output_of(host.command({"get", "--json"})));

  CHECK(json.text("/app") == "shop");
  CHECK(json.text("/access_token") == issuer.latest());
  CHECK(json.text("/source") == "redis");
  CHECK(json.number("/expires_in") <= 7200);
  CHECK(json.number("/expires_in") > 7000);
  const auto unix_time = [](const std::string& date) { return std::stol(output_of({"date", "-d", date, "+%s"})); };
  CHECK(json.text("/expires_at") == containing("T"));
  CHECK(std::abs(unix_time(json.text("/expires_at")) - unix_time("now + 2 hours")) < 200);
}

TEST_CASE("across rotations, the token and the expiry in get --json belong together") {
  FakeIssuer issuer({.lifetime = 1000s});
  const RedisServer redis;
  const Host host("web", {redis.config(), issuer.app({.provider = "oauth2"})});
  std::map<std::string, int> lifetimes = {{host.token(), 1000}};

  for (int lifetime = 2000; lifetime <= 6000; lifetime += 1000) {
    issuer.with_model([&](IssuerModel& model) { model.rules().lifetime = std::chrono::seconds(lifetime); });
    const Process rotation = host.start({"refresh", "--force"});
    Strings outputs;
    while (outputs.empty() || rotation.running()) outputs.push_back(output_of(host.command({"get", "--json"})));
    REQUIRE(rotation.wait() == exits(0));
    lifetimes[issuer.latest()] = lifetime;

    for (const std::string& output : outputs) {
      const Json json(output);
      const auto age = lifetimes.at(json.text("/access_token")) - json.number("/expires_in");
      CHECK_MESSAGE((age >= 0 && age < 500), output);
    }
  }
}

TEST_CASE("get --min-ttl prints a token with that much life, or fails") {
  const FakeIssuer issuer;
  const Host host("web", {issuer.app()});
  const std::string token = host.token();

  CHECK(host.run({"get", "--min-ttl", "1h"}) == prints(token));
  CHECK(host.run({"get", "--min-ttl", "3h"}) == fails(69));
  CHECK(issuer.issued() == 1);
}

TEST_CASE("get --min-ttl renews a token that has too little left") {
  FakeIssuer issuer({.lifetime = 20s});
  const Host host("web", {issuer.app({.provider = "wechat-classic"})});
  const std::string brief = host.token();
  issuer.with_model([](IssuerModel& model) { model.rules().lifetime = 2h; });

  CHECK(eventually([&] { return host.token({"--min-ttl", "17s"}) != brief; }));
  CHECK(issuer.fetches() == 2);
}

TEST_CASE("after a change of provider, the classic token is not served") {
  const FakeIssuer issuer;
  const RedisServer redis;
  const Host host("web", {redis.config(), issuer.app({.provider = "wechat-classic"})});
  const std::string classic = host.token();

  host.configure({redis.config(), issuer.app({.provider = "wechat"})});

  CHECK(host.token() != classic);
  CHECK(issuer.requests().back().path == "/cgi-bin/stable_token");
}

TEST_CASE("hosts share a token by its appid, whatever they call the app") {
  const FakeIssuer issuer;
  const RedisServer redis;
  const Host first("first", {redis.config(), issuer.app({.name = "shop"})});
  const Host second("second", {redis.config(), issuer.app({.name = "store"}),
                               issuer.app({.name = "shop", .appid = "wx00000000000000aa"})});
  const std::string token = first.token();

  CHECK(second.run({"get", "store"}) == prints(token));
  CHECK(issuer.fetches() == 1);
  CHECK(second.token({"shop"}) != token);
}

TEST_CASE("two deployments of one appid with separate stores do not log each other out") {
  const FakeIssuer issuer({.overlap = 0s});
  const RedisServer redis;
  const Host production("production", {redis.config(), issuer.app()});
  const Host staging("staging", {issuer.app()});

  for (int tick = 0; tick < 3; ++tick) {
    CHECK(production.run({"refresh", "--now"}) == exits(0));
    CHECK(staging.run({"refresh", "--now"}) == exits(0));
    CHECK(issuer.alive(production.token()));
    CHECK(issuer.alive(staging.token()));
  }
}

TEST_CASE("a host whose clock is hours off sees the same token with the same time left") {
  const FakeIssuer issuer;
  const RedisServer redis;
  const Host host("web", {redis.config(), issuer.app({.provider = "wechat-classic"})});
  const auto run_at = [&](const std::string& offset, const Strings& args) {
    return output_of(concat({"faketime", "--exclude-monotonic", "-f", offset}, host.command(args)));
  };
  run_at("-5h", {"refresh"});

  for (const char* offset : {"+5h", "+0", "-5h"}) {
    INFO("clock offset ", std::string(offset));
    CHECK(run_at(offset, {"refresh"}).empty());
    const auto expires_in = Json(run_at(offset, {"get", "--json"})).number("/expires_in");
    CHECK(expires_in > 3700);
    CHECK(expires_in <= 3900);
  }
  CHECK(issuer.fetches() == 1);
}

}  // namespace
}  // namespace wxtoken::test
