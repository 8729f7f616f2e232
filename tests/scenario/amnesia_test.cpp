// Redis is up, but has lost a record or gone back to an older one.

#include "support/redis_scenario.hpp"

namespace wxtoken::test {
namespace {

TEST_CASE("after a flush, a dead token that the issuer hands out again is probed and replaced") {
  FakeIssuer issuer;
  RedisServer redis;
  const Host host("web", {redis.config(), issuer.app()});
  const std::string dead = host.token();
  redis.command({"FLUSHALL"});
  issuer.route("/cgi-bin/get_api_domain_ip", Call::probe, [](const HttpRequest&) { return wechat_error(40001); });

  const Result result = host.reject(dead);

  CHECK(result == prints(issuer.latest()));
  CHECK(issuer.latest() != dead);
}

TEST_CASE("after a flush, a reader's report is heeded by its copy") {
  FakeIssuer issuer;
  RedisServer redis;
  const std::string token = Host("cron", {redis.config(), issuer.app()}).token();
  const Host reader("web", {redis.config(), issuer.app(without_secret())});
  REQUIRE(reader.token() == token);
  redis.command({"FLUSHALL"});

  CHECK(reader.reject("an-older-token") == prints(token));

  issuer.revoke(token);
  CHECK(reader.reject(token) == fails(69));
  CHECK(reader.run({"get"}) == fails(69));
}

TEST_CASE("after a flush and lost replies, the probe decides whether the copy of a classic token is printed") {
  FakeIssuer issuer;
  RedisServer redis;
  const Host host("web", {redis.config(), http_config("1s"), issuer.app(classic_app())});
  const Host without_copy("cron", {redis.config(), http_config("1s"), issuer.app(classic_app())});
  const std::string token = host.token();
  redis.command({"FLUSHALL"});

  Matcher<Result> expected;
  SUBCASE("they issued nothing") {
    issuer.fail(Call::token, wechat_error(-1));
    expected = prints(token);
  }
  SUBCASE("they killed it") {
    issuer.lose_reply(Call::token, wechat_error(-1), FakeIssuer::always);
    expected = fails(69);
  }
  REQUIRE(without_copy.run({"get"}) == fails(69));

  CHECK(host.run({"get"}) == expected);
  CHECK(issuer.count(Call::probe) == 1);
}

TEST_CASE("a record that is several tokens behind this host's copy is not believed") {
  const FakeIssuer issuer;
  RedisServer redis;
  const Host host("web", {redis.config(), issuer.app(classic_app())});
  const std::string first = host.token();
  const std::string snapshot = redis.command({"GET", classic_token_key});
  for (int i = 0; i < 2; ++i) REQUIRE(host.run({"refresh", "--force"}) == exits(0));
  REQUIRE_FALSE(issuer.alive(first));

  redis.command({"SET", classic_token_key, snapshot, "EX", "7200"});

  CHECK(issuer.alive(host.token()));
}

}  // namespace
}  // namespace wxtoken::test
