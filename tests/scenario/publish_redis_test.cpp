// Publishing to a Redis other than the one that the hosts share.

#include "support/redis_scenario.hpp"

namespace wxtoken::test {
namespace {

constexpr const char* there = "publish = [{ key = 'token', redis = 'php' }]\n";

std::string php_config(const std::string& url, const std::string& timeout = "10s") {
  return "[publish_redis.php]\n" + setting("url", url) + setting("timeout", timeout);
}

struct TwoServers {
  FakeIssuer issuer;
  RedisServer redis;
  RedisServer php;
  Host host{"cron", {redis.config(), php_config(php.url()), issuer.app() + there}};

  long ttl() { return std::stol(php.command({"TTL", "token"})); }
};

TEST_CASE_FIXTURE(TwoServers, "another Redis gets what the first one gets, and nothing else") {
  host.configure({redis.config(), php_config(php.url() + "/2"),
                  issuer.app() + "publish = [{ sdk = 'wechatpy' }, { sdk = 'wechatpy', redis = 'php' }, "
                                 "{ key = 'token', redis = 'php', db = 0 }]"});

  const std::string token = host.token();

  REQUIRE(php.keys("*", 2) == redis.keys("wechatpy:*"));
  for (const std::string& key : php.keys("*", 2)) CHECK(php.command({"GET", key}, 2) == redis.command({"GET", key}));
  CHECK(php.keys() == Strings{"token"});
  CHECK(php.command({"GET", "token"}) == token);
  CHECK(ttl() > 7100);

  php.command({"CONFIG", "RESETSTAT"});
  CHECK(host.run({"refresh"}) == succeeds_silently());
  CHECK(php.command({"INFO", "commandstats"}) != containing("cmdstat_set:"));
  php.command({"FLUSHALL"});
  CHECK(host.run({"refresh", "--dry-run"}).out == containing("would publish to token in [publish_redis.php]"));
  CHECK(host.run({"refresh"}) == succeeds_silently());
  CHECK(php.command({"GET", "token"}) == token);
}

TEST_CASE_FIXTURE(TwoServers, "another Redis needs no [redis] table, and may have another clock") {
  host.configure({php_config(php.url()), issuer.app() + there});
  const Strings tick = concat({"faketime", "-f", "+10m"}, host.command({"refresh"}));

  CHECK(run(tick) == succeeds_silently());
  CHECK(php.command({"GET", "token"}) == issuer.latest());
  CHECK(ttl() > 7100);

  php.command({"CONFIG", "RESETSTAT"});
  CHECK(run(tick) == succeeds_silently());
  CHECK(php.command({"INFO", "commandstats"}) != containing("cmdstat_set:"));
}

TEST_CASE_FIXTURE(TwoServers, "while the first Redis is down, the other gets the copy's token for all its life") {
  SUBCASE("stable") {}
  SUBCASE("classic") { host.configure({redis.config(), php_config(php.url()), issuer.app(classic_app()) + there}); }
  const std::string token = host.token();
  redis.kill();
  php.command({"FLUSHALL"});

  CHECK(host.run({"refresh"}) == fails(69, {redis.address()}));

  CHECK(php.command({"GET", "token"}) == token);
  CHECK(ttl() > 7100);
}

TEST_CASE_FIXTURE(TwoServers, "a token that is fetched while the first Redis is down reaches the other") {
  redis.kill();
  SUBCASE("by a tick") { CHECK(host.run({"refresh"}) == exits(69)); }
  SUBCASE("by get") { CHECK(host.run({"get"}) == exits(0)); }

  CHECK(issuer.alive(php.command({"GET", "token"})));
}

TEST_CASE_FIXTURE(TwoServers, "a host that is cut off does not put its older token over another host's") {
  Relay relay(redis.port());
  const Host cut_off("cut-off", {redis_config(relay.url("redis")), php_config(php.url()), issuer.app() + there});
  REQUIRE(cut_off.run({"refresh"}) == succeeds_silently());
  relay.refuse();
  REQUIRE(host.run({"refresh", "--force"}) == exits(0));

  CHECK(cut_off.run({"refresh"}) == fails(69, {relay.address()}));

  CHECK(php.command({"GET", "token"}) == issuer.latest());
}

TEST_CASE_FIXTURE(TwoServers, "an outage of the other Redis is an output's failure, and never the store's") {
  host.configure(
      {redis.config(), php_config(php.url()),
       issuer.app() + "publish = [{ key = 'token', redis = 'php' }, { key = 'token' }, { file = 'token' }]"});
  php.kill();

  for (int i = 0; i < 3; ++i) CHECK(host.run({"refresh"}) == fails(69, {"shop", "publish_redis.php", php.address()}));

  CHECK(redis.command({"GET", "token"}) == issuer.latest());
  CHECK(read_file(host.path("token")) == issuer.latest());
  CHECK(token_source(host) == "redis");
  for (const char* command : {"status", "doctor"}) {
    const Result result = host.run({command});
    CHECK(result == exits(1));
    CHECK(result.out == containing("publish_redis.php"));
  }

  php.restart();
  CHECK(host.run({"refresh"}) == succeeds_silently());
  CHECK(php.command({"GET", "token"}) == issuer.latest());
  CHECK(host.run({"status"}) == exits(0));
}

TEST_CASE_FIXTURE(TwoServers, "a silent Redis is waited for once, and not by each app") {
  constexpr int apps = 100;
  Relay silent(php.port());
  silent.blackhole();
  Strings sections{redis.config(), php_config(silent.url("redis"), "500ms")};
  for (int i = 0; i < apps; ++i) {
    const std::string name = "app" + std::to_string(i);
    sections.push_back(issuer.app({.name = name, .appid = name}) + "publish = [{ key = '{appid}', redis = 'php' }]\n");
  }
  host.configure(sections);

  CHECK(host.run({"refresh"}) == exits(69));

  CHECK(issuer.fetches() == apps);
  CHECK(silent.connections() < 10);
}

TEST_CASE_FIXTURE(TwoServers, "a secret of the other Redis that is missing or wrong stops only that output") {
  std::string keys;
  SUBCASE("the URL") { keys = "url_file = 'missing'\n"; }
  SUBCASE("the password") { keys = setting("url", php.url()) + "username = 'nobody'\npassword = 'hunter2'\n"; }
  host.configure({redis.config(), "[publish_redis.php]\n" + keys, issuer.app() + there});
  const Host web("web", {redis.config(), "[publish_redis.php]\n" + keys, issuer.app(without_secret()) + there});

  const Result tick = host.run({"refresh"});

  CHECK(tick == fails(78, {"publish_redis.php"}));
  CHECK(tick.err != containing("hunter2"));
  CHECK(web.run({"refresh"}) == succeeds_silently());
  CHECK(web.run({"get"}) == prints(issuer.latest()));
}

}  // namespace
}  // namespace wxtoken::test
