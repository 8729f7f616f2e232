// Whatever the store does, it cannot make wxtoken burn the quota.

#include "support/redis_scenario.hpp"
#include "support/time_travel.hpp"

namespace wxtoken::test {
namespace {

std::int64_t fetches_today(const Host& host) {
  return Json(host.run({"status", "--json"}).out).number("/apps/0/fetches_today");
}

// Makes Redis lose everything while each token request is on its way.
void flush_during_each_fetch(FakeIssuer& issuer, RedisServer& redis) {
  const auto reply = [&](const HttpRequest&) {
    redis.command({"FLUSHALL"});
    issuer.with_model([](IssuerModel& model) { model.classic({shop_appid, app_secret}); });
    return HttpReply{R"({"expires_in":7200,"access_token":)" + quote(issuer.latest()) + "}"};
  };
  issuer.route("/cgi-bin/token", Call::token, reply);
}

TEST_CASE("a record that is lost in mid-fetch is put back with the new token") {
  FakeIssuer issuer;
  RedisServer redis;
  const Host host("web", {redis.config(), issuer.app(classic_app())});
  flush_during_each_fetch(issuer, redis);

  CHECK(issuer.alive(host.token()));

  CHECK(issuer.fetches() == 1);
  CHECK(fetches_today(host) == 1);
}

TEST_CASE("no command fetches more than four times, each fetch is counted, and the budget outlives the record") {
  FakeIssuer issuer({.overlap = 0s});
  RedisServer redis;
  const Host host("web", {redis.config(), http_config("300ms"), issuer.app(classic_app()) + setting("overlap", "0s")});
  flush_during_each_fetch(issuer, redis);
  issuer.fail(Call::probe, bad_gateway());

  CHECK(host.run({"get"}) == fails(69));
  CHECK(issuer.fetches() <= 4);
  CHECK(fetches_today(host) == issuer.fetches());

  for (int i = 0; i < 12; ++i) {
    redis.command({"FLUSHALL"});
    CHECK(host.run({"get"}) == fails(69));
  }
  CHECK(issuer.fetches() == 10);
}

// Only the static binary is that quick, and only now and then.
TEST_CASE("a tick knows its own fetch, even one in the millisecond in which it began") {
  constexpr int rounds = 200;
  const FakeIssuer issuer;
  const RedisServer redis;
  const Host host("cron", {redis.config()});

  for (int i = 0; i < rounds; ++i) {
    host.configure({redis.config(), issuer.app({.appid = "wx" + std::to_string(i)})});
    REQUIRE(host.run({"refresh", "--now"}) == succeeds_silently());
  }

  CHECK(issuer.fetches() == rounds);
}

TEST_CASE("a Redis that is full and evicts costs few fetches") {
  const FakeIssuer issuer;
  RedisServer redis;
  const Host host("web", {redis.config(), issuer.app(classic_app())});
  redis.command({"CONFIG", "SET", "maxmemory-policy", "allkeys-random"});
  // Just what it uses with no keys, so that each write pushes the last one out.
  REQUIRE(Host("other", {redis.config(), issuer.app({.appid = "wx2"})}).run({"refresh"}) == succeeds_silently());
  redis.command({"FLUSHALL"});
  const std::string info = redis.command({"INFO", "memory"});
  const long used = std::stol(info.substr(info.find("used_memory:") + 12));

  for (long room = 0; room <= 120'000; room += 10'000) {
    redis.command({"CONFIG", "SET", "maxmemory", std::to_string(used + room)});
    const int before = issuer.fetches();
    const Result result = host.run({"get"});
    if (result.status == 0) CHECK(issuer.alive(result.value()));
    CHECK(issuer.fetches() - before <= 4);
  }
  redis.command({"CONFIG", "SET", "maxmemory", "0"});
  CHECK(issuer.alive(host.token()));
  CHECK(issuer.fetches() <= 11);
}

TEST_CASE("thirty empty restarts of Redis cause no fetch, and the record keeps its expiry and its count") {
  const FakeIssuer issuer;
  RedisServer redis;
  const Host cron("cron", {redis.config(), issuer.app(classic_app()) + "publish = [{ key = 'app:token' }]"});
  const std::string token = cron.token();
  const std::string expiry = Json(cron.run({"status", "--json"}).out).text("/apps/0/expires_at");

  for (int i = 0; i < 30; ++i) {
    redis.command({"FLUSHALL"});
    REQUIRE(cron.run({i % 2 == 0 ? "get" : "refresh"}) == exits(0));
  }

  CHECK(issuer.fetches() == 1);
  CHECK(Host("web", {redis.config(), issuer.app(without_secret(classic_app()))}).run({"get"}) == prints(token));
  CHECK(redis.command({"GET", "app:token"}) == token);
  CHECK(Json(cron.run({"status", "--json"}).out).text("/apps/0/expires_at") == expiry);
  CHECK(fetches_today(cron) == 1);
}

TEST_CASE("status is not critical while Redis is empty and the copy serves") {
  const FakeIssuer issuer;
  RedisServer redis;
  const Host host("cron", {redis.config(), issuer.app()});
  REQUIRE(host.run({"refresh"}) == succeeds_silently());
  redis.command({"FLUSHALL"});

  const Result status = host.run({"status"});

  CHECK(status == exits(1));
  CHECK(status.out == containing("copy"));
  CHECK(host.run({"refresh", "--dry-run"}).out == containing("would restore"));
  CHECK(redis.dump() == "");
}

// Host `stale` has a copy of a token that `fresh` has replaced since, and Redis has lost everything.
struct TwoCopies {
  TwoCopies() {
    REQUIRE(fresh.run({"refresh", "--force"}) == exits(0));
    redis.command({"FLUSHALL"});
  }

  FakeIssuer issuer{{.overlap = 2s}};
  RedisServer redis;
  Strings config{redis.config(), issuer.app(classic_app()) + setting("overlap", "2s")};
  Host stale{"stale", config};
  Host fresh{"fresh", config};
  std::string old = stale.token();
};

TEST_CASE_FIXTURE(TwoCopies, "a restored token is certain only as long as its copy was") {
  REQUIRE(stale.run({"refresh"}) == succeeds_silently());
  REQUIRE(eventually([&] { return !issuer.alive(old); }));

  const Host web("web", {redis.config(), issuer.app(without_secret(classic_app())) + setting("overlap", "2s")});
  let_pass(2s);  // as long as a probe vouches
  CHECK(web.run({"get"}).out != containing(old));
  CHECK(issuer.alive(stale.token()));
}

TEST_CASE("a copy that missed two replacements is probed before get prints it") {
  const FakeIssuer issuer;
  RedisServer redis;
  const Host stale("stale", {redis.config(), issuer.app(classic_app())});
  const Host fresh("fresh", {redis.config(), issuer.app(classic_app())});
  const std::string leaked = stale.token();
  for (int i = 0; i < 2; ++i) REQUIRE(fresh.run({"refresh", "--force"}) == exits(0));
  REQUIRE_FALSE(issuer.alive(leaked));
  redis.command({"FLUSHALL"});

  CHECK(issuer.alive(stale.token()));
}

TEST_CASE("a tick fails if Redis is too full to take the record back") {
  const FakeIssuer issuer;
  RedisServer redis;
  const Host host("cron", {redis.config(), issuer.app(classic_app())});
  const std::string token = host.token();
  redis.command({"FLUSHALL"});
  redis.command({"CONFIG", "SET", "maxmemory", "1"});

  CHECK(host.run({"refresh"}) == fails(69, {"memory"}));
  CHECK(host.run({"get"}) == prints(token));
}

TEST_CASE("a newer copy wins over a restored one, with no fetch") {
  const FakeIssuer issuer;
  RedisServer redis;
  const Host stale("stale", {redis.config(), issuer.app(classic_app())});
  const Host fresh("fresh", {redis.config(), issuer.app(classic_app())});
  const std::string old = stale.token();
  REQUIRE(fresh.run({"refresh", "--force"}) == exits(0));
  redis.command({"FLUSHALL"});
  REQUIRE(stale.run({"get"}) == prints(old));

  CHECK(fresh.run({"refresh"}) == succeeds_silently());

  CHECK(stale.run({"get"}) == prints(issuer.latest()));
  CHECK(issuer.fetches() == 2);
}

TEST_CASE("a stable token is restored only on the issuer's word") {
  const FakeIssuer issuer({.force_skips_overlap = true});
  RedisServer redis;
  const Host stale("stale", {redis.config(), issuer.app()});
  REQUIRE(stale.run({"get"}) == exits(0));
  REQUIRE(Host("other", {redis.config(), issuer.app()}).run({"refresh", "--force"}) == exits(0));
  redis.command({"FLUSHALL"});

  CHECK(stale.run({"get"}) == prints(issuer.latest()));
}

TEST_CASE("after Redis's clock was set back, a forced refresh is one fetch") {
  App app;
  SUBCASE("stable") { app.provider = "wechat"; }
  SUBCASE("classic") { app.provider = "wechat-classic"; }
  const FakeIssuer issuer;
  RedisServer redis;
  const Host host("cron", {redis.config(), issuer.app(app)});
  REQUIRE(host.run({"refresh"}) == succeeds_silently());
  age_record(redis, "wxtoken:token:" + app.provider + ":" + shop_appid, -2min);

  CHECK(host.run({"refresh", "--force"}) == exits(0));

  CHECK(issuer.fetches() == 2);
  CHECK(host.run({"get"}) == prints(issuer.latest()));
}

TEST_CASE("a record from the future is in doubt, and due") {
  std::string command;
  SUBCASE("get") { command = "get"; }
  SUBCASE("a tick") { command = "refresh"; }
  FakeIssuer issuer({.lifetime = 1s});
  const Host host("cron", {issuer.app()});
  const std::string expired = run_at("+2m", host, {"get"}).value();
  issuer.with_model([](IssuerModel& model) { model.rules().lifetime = 2h; });
  REQUIRE(eventually([&] { return !issuer.alive(expired); }));
  CHECK(host.run({"status"}) != exits(0));

  CHECK(host.run({command}) == exits(0));

  CHECK(issuer.fetches() == 2);
  CHECK(issuer.alive(host.token()));
}

TEST_CASE("a failure is counted once, although its write is repeated") {
  FakeIssuer issuer;
  RedisServer redis;
  Relay relay(redis.port());
  const Host host("cron", {redis_config(relay.url("redis")) + "retries = 0", issuer.app(classic_app())});
  issuer.fail(Call::token, wechat_error(40125));
  relay.drop_reply_to("40125", 2);

  CHECK(host.run({"refresh"}) == fails(77, {"40125"}));

  CHECK(relay.caught() == 2);
  CHECK(Json(redis.command({"GET", classic_token_key})).number("/failures/0/rounds") == 1);
}

TEST_CASE("an error from Redis is not taken for an empty record") {
  const FakeIssuer issuer;
  RedisServer redis;
  const Host host("web", {redis.config(), issuer.app()});
  REQUIRE(issuer.alive(host.token()));
  const TcpServer broken([](const Descriptor& client) {
    while (!receive_some(client).empty()) send_all(client, "-ERR something new\r\n");
  });
  host.configure({redis_config("redis://" + loopback(broken.port())), issuer.app()});
  Host released("released", {});
  released.use_released_binary();
  write_file(released.config_file(), setting("state_dir", host.state_dir()) + redis.config() + issuer.app());
  REQUIRE(released.run({"get"}) == exits(0));  // leaves a copy that serves for any Redis

  CHECK(host.run({"get"}) == fails(69, {"something new"}));
}

}  // namespace
}  // namespace wxtoken::test
