// Keeping the token where an application already looks for it.

#include "support/redis_cluster.hpp"
#include "support/scenario.hpp"

namespace wxtoken::test {
namespace {

constexpr const char* key = "legacy:token";

std::string publishing(const FakeIssuer& issuer, const std::string& entries = R"({ key = "legacy:token" })",
                       const App& app = {}) {
  return issuer.app(app) + "publish = [" + entries + "]\n";
}

std::string publishing_classic(const FakeIssuer& issuer) {
  return publishing(issuer, R"({ key = "legacy:token" })", {.provider = "wechat-classic"});
}

// The token that an SDK gets when it fetches by itself.
std::string fetch_as_an_sdk(FakeIssuer& issuer) {
  issuer.with_model([](IssuerModel& model) { model.classic({shop_appid, app_secret}); });
  return issuer.latest();
}

long ttl(RedisServer& redis) { return std::stol(redis.command({"TTL", key})); }

TEST_CASE("every renewal publishes its token for as long as that lives") {
  FakeIssuer issuer;
  RedisServer redis;
  const Host host("cron", {redis.config(), publishing_classic(issuer)});
  const auto check_published = [&](const Result& result, int fetches) {
    CAPTURE(result);
    CHECK(issuer.fetches() == fetches);
    CHECK(redis.command({"GET", key}) == issuer.latest());
    CHECK(ttl(redis) > 7100);
    CHECK(ttl(redis) <= 7200);
  };

  check_published(host.run({"get"}), 1);
  check_published(host.run({"refresh", "--force"}), 2);
  issuer.revoke(issuer.latest());
  check_published(host.reject(issuer.latest()), 3);
  host.configure({redis.config(), publishing_classic(issuer) + setting("renew_every", "1ms")});
  check_published(host.run({"refresh"}), 4);
  CHECK(host.run({"status", "--history"}).out != containing("overwritten"));
}

TEST_CASE("the next tick restores a published key that was deleted or lost its TTL, without a fetch") {
  const FakeIssuer issuer;
  RedisServer redis;
  const Host host("cron", {redis.config(), publishing(issuer)});
  const std::string token = host.token();

  for (const Strings& damage : {Strings{"DEL", key}, Strings{"PERSIST", key}, Strings{"EXPIRE", key, "100"}}) {
    REQUIRE(redis.command(damage) == "1");
    CHECK(host.run({"refresh"}) == succeeds_silently());
    CHECK(redis.command({"GET", key}) == token);
    CHECK(ttl(redis) > 7100);
  }
  CHECK(issuer.fetches() == 1);
}

TEST_CASE("a key that an SDK has set to null is restored like a deleted one") {
  const FakeIssuer issuer;
  RedisServer redis;
  const Host host("cron", {redis.config(), publishing(issuer, R"({ key = "legacy:token", format = "wechat-api" })")});
  const std::string token = host.token();
  redis.command({"SET", key, "null"});

  CHECK(host.run({"refresh"}) == succeeds_silently());
  CHECK(Json(redis.command({"GET", key})).text("/accessToken") == token);
}

TEST_CASE("a tick that finds its keys current writes nothing to Redis") {
  const FakeIssuer issuer;
  RedisServer redis;
  const Host host("cron", {redis.config(), publishing(issuer, R"({ sdk = "wechatpy" }, { sdk = "easywechat5" })")});
  REQUIRE(host.run({"refresh"}) == succeeds_silently());
  redis.command({"CONFIG", "RESETSTAT"});

  CHECK(host.run({"refresh"}) == succeeds_silently());
  CHECK(redis.command({"INFO", "commandstats"}) != containing("cmdstat_set:"));
  CHECK(redis.command({"INFO", "commandstats"}) == containing("cmdstat_get:"));
}

// A tick that has read the token, and whose write of the missing key is held up on the way to Redis.
struct PausedPublisher {
  PausedPublisher() {
    REQUIRE(fast.run({"refresh"}) == succeeds_silently());
    redis.command({"DEL", key});
    relay.stall_request(std::string(key) + "\r\n$");  // only a write has arguments after the key
    tick.emplace(slow.start({"refresh"}));
    wait_for("the write", [&] { return relay.caught() == 1; });
    REQUIRE(fast.run({"refresh", "--force"}) == exits(0));
  }

  FakeIssuer issuer;
  RedisServer redis;
  Relay relay{redis.port()};
  Host fast{"fast", {redis.config(), publishing(issuer)}};
  Host slow{"slow", {redis_config(relay.url("redis"), "60s"), publishing(issuer)}};
  std::optional<Process> tick;
};

TEST_CASE_FIXTURE(PausedPublisher, "a paused publisher does not put an older token over a newer one") {
  tick->pause();  // so that it cannot cover its tracks
  redis.command({"CONFIG", "RESETSTAT"});
  relay.restore();
  wait_for("the write to arrive", [&] { return contains(redis.command({"INFO", "commandstats"}), "cmdstat_eval:"); });
  CHECK(redis.command({"GET", key}) == issuer.latest());

  tick->resume();
  CHECK(tick->wait() == succeeds_silently());
  CHECK(redis.command({"GET", key}) == issuer.latest());
}

TEST_CASE_FIXTURE(PausedPublisher, "a paused publisher leaves the newer token in a key that was deleted again") {
  redis.command({"DEL", key});
  relay.restore();

  CHECK(tick->wait() == succeeds_silently());
  CHECK(redis.command({"GET", key}) == issuer.latest());
}

TEST_CASE("a token that is dead, or that a fetch in flight may have killed, is not published") {
  FakeIssuer issuer;
  RedisServer redis;
  const Host cron("cron", {redis.config(), http_config("30s"), publishing_classic(issuer) + setting("overlap", "0s")});
  const std::string token = cron.token();
  redis.command({"DEL", key});
  std::optional<Process> renewal;
  int status = 0;
  SUBCASE("dead") {
    issuer.revoke(token);
    issuer.fail(Call::token, wechat_error(45009));
    status = 77;
    REQUIRE(cron.reject(token) == exits(status));
  }
  SUBCASE("in doubt") {
    issuer.hold_reply(Call::token);
    renewal.emplace(cron.start({"refresh", "--force"}));
    issuer.wait_until_held();
  }

  CHECK(cron.run({"refresh"}) == exits(status));
  CHECK(redis.command({"EXISTS", key}) == "0");
}

TEST_CASE("a tick whose renewal fails still publishes the token that works") {
  FakeIssuer issuer;
  RedisServer redis;
  const Host host("cron", {redis.config(), publishing(issuer) + setting("renew_every", "1ms")});
  const std::string token = host.token();
  issuer.fail(Call::token, wechat_error(40164));
  redis.command({"DEL", key});

  CHECK(host.run({"refresh"}) == fails(77, {"40164"}));
  CHECK(redis.command({"GET", key}) == token);
}

TEST_CASE("a value in another encoding is reported and left alone, while the other keys are published") {
  const FakeIssuer issuer;
  RedisServer redis;
  const Host host("cron", {redis.config(), publishing(issuer, R"({ key = "legacy:token" }, { key = "other" })")});
  SUBCASE("PHP's") { redis.command({"SET", key, R"(s:3:"abc";)"}); }
  SUBCASE("JSON") { redis.command({"SET", key, R"({"access_token":"abc"})"}); }
  SUBCASE("binary") { redis.command({"SET", key, "\x04>\x03xyz"}); }
  SUBCASE("a hash") { redis.command({"HSET", key, "value", "abc"}); }
  const std::string before = redis.command({"DUMP", key});

  CHECK(host.run({"refresh"}) == fails(78, {"shop", key}));
  CHECK(host.run({"get"}) == prints(issuer.latest()));
  CHECK(host.run({"refresh", "--force"}) == fails(78, {"was replaced", key}));

  CHECK(redis.command({"DUMP", key}) == before);
  CHECK(redis.command({"GET", "other"}) == issuer.latest());
}

TEST_CASE("a token that an SDK fetched by itself is overwritten and noted, and cannot hurt a stable token") {
  FakeIssuer issuer;
  RedisServer redis;
  const Host host("cron", {redis.config(), publishing(issuer)});
  const std::string token = host.token();
  redis.command({"SET", key, fetch_as_an_sdk(issuer), "EX", "7000"});

  CHECK(host.run({"refresh"}) == succeeds_silently());

  CHECK(redis.command({"GET", key}) == token);
  CHECK(host.run({"status", "--history"}).out == containing("another program's token"));
  CHECK(issuer.fetches() == 1);
}

TEST_CASE("after an SDK has fetched by itself, a classic token is probed, and replaced only if that killed it") {
  int fetches = 1;
  IssuerRules rules;
  SUBCASE("it lives") {}
  SUBCASE("it is dead") {
    rules.overlap = 0s;
    fetches = 2;
  }
  FakeIssuer issuer(rules);
  RedisServer redis;
  const Host host("cron", {redis.config(), publishing_classic(issuer)});
  REQUIRE(host.run({"refresh"}) == succeeds_silently());
  redis.command({"SET", key, fetch_as_an_sdk(issuer), "EX", "7000"});

  CHECK(host.run({"refresh"}) == succeeds_silently());

  CHECK(issuer.count(Call::probe) == 1);
  CHECK(issuer.fetches() == fetches);
  CHECK(host.run({"get"}) == prints(redis.command({"GET", key})));
  CHECK(issuer.alive(host.token()));
}

TEST_CASE("a host without the secret publishes nothing") {
  const FakeIssuer issuer;
  RedisServer redis;
  const Host cron("cron", {redis.config(), issuer.app()});
  const Host web("web", {redis.config(), publishing(issuer, R"({ key = "legacy:token" })", {.secret = ""})});
  const std::string token = cron.token();

  CHECK(web.run({"refresh"}) == succeeds_silently());
  CHECK(web.run({"get"}) == prints(token));
  CHECK(redis.command({"EXISTS", key}) == "0");
}

TEST_CASE("a key that is built from the secret is never shown with it") {
  const FakeIssuer issuer;
  RedisServer redis;
  const Host host("cron", {redis.config(), publishing(issuer, R"({ sdk = "easywechat" })")});
  const std::string name = std::string("official_account.access_token.") + shop_appid + "." + app_secret + ".0";
  SUBCASE("it holds another token") { redis.command({"SET", name, R"(s:3:"abc";)"}); }
  SUBCASE("it holds another encoding") { redis.command({"SET", name, "abc"}); }
  SUBCASE("it holds a hash") { redis.command({"HSET", name, "a", "b"}); }
  SUBCASE("Redis forbids it") { redis.command({"ACL", "SETUSER", "default", "resetkeys", "~wxtoken:*"}); }

  std::string said;
  for (const Strings& args :
       {Strings{"refresh", "--dry-run"}, Strings{"refresh", "-v"}, Strings{"status", "--history"}}) {
    const Result result = host.run(args);
    said += result.out + result.err;
  }

  CHECK(said == containing(std::string(shop_appid) + ".***.0"));
  CHECK(said != containing(std::string(app_secret).substr(0, 8)));
}

TEST_CASE("refresh --dry-run says what it would publish and why, and writes nothing") {
  const FakeIssuer issuer;
  RedisServer redis;
  const std::string entries = R"({ key = "a" }, { key = "b" }, { key = "c" }, { key = "d" }, { key = "e", db = 99 })";
  const Host host("cron", {redis.config(), publishing(issuer, entries)});
  redis.command({"SET", "b", "sdk-token"});
  redis.command({"SET", "c", R"("json")"});
  redis.command({"HSET", "d", "a", "b"});
  const std::string before = redis.dump();

  const Result result = host.run({"refresh", "--dry-run"});

  CHECK(result == exits(0));
  const Strings said = lines(result.out);
  REQUIRE(said.size() == 6);
  CHECK(said[0] == "shop: would fetch (missing)");
  CHECK(said[1] == "shop: would publish to a, which is missing");
  CHECK(said[2] == "shop: would publish to b, over another program's token");
  CHECK(said[3] == "shop: would not publish to c, which holds another encoding");
  CHECK(said[4] == containing("would not publish to d: "));
  CHECK(said[5] == containing("would not publish to e: "));
  CHECK(redis.dump() == before);
  CHECK(issuer.requests().empty());
}

TEST_CASE("with a fresh token, refresh --dry-run names only the keys that need writing") {
  const FakeIssuer issuer;
  RedisServer redis;
  const Host host("cron", {redis.config(), publishing(issuer, R"({ key = "a" }, { key = "b" })")});
  REQUIRE(host.run({"refresh"}) == succeeds_silently());
  redis.command({"PERSIST", "b"});

  const Strings said = lines(host.run({"refresh", "--dry-run"}).out);

  REQUIRE(said.size() == 2);
  CHECK(said[0] == containing("shop: fresh"));
  CHECK(said[1] == "shop: would publish to b, which is out of date");
  CHECK(redis.command({"TTL", "b"}) == "-1");
}

TEST_CASE("under Cluster, each published key is written and restored on the node that owns it") {
  const FakeIssuer issuer;
  RedisCluster cluster;
  // These lie in the first, the second and the last third of the slots.
  const Strings keys{"b", "c", "a"};
  const Host host("cron", {cluster.config(), publishing(issuer, R"({ key = "a" }, { key = "b" }, { key = "c" })")});
  const auto check_tick_publishes = [&] {
    CHECK(host.run({"refresh"}) == succeeds_silently());
    for (const std::string& name : keys) {
      CHECK(cluster.owner(name).command({"GET", name}) == issuer.latest());
      cluster.owner(name).command({"DEL", name});
    }
  };

  check_tick_publishes();
  cluster.begin_move("a");
  CHECK(host.run({"refresh"}) == succeeds_silently());
  cluster.finish_move("a");
  CHECK(cluster.owner("a").command({"GET", "a"}) == issuer.latest());
  check_tick_publishes();
  CHECK(issuer.fetches() == 1);

  host.configure({cluster.config(), publishing(issuer, R"({ key = "a", db = 1 })")});
  CHECK(host.run({"refresh"}) == fails(78, {"db", "Cluster"}));
}

TEST_CASE("a key that two apps claim is reported and left alone, and all else goes on") {
  const FakeIssuer issuer;
  RedisServer redis;
  const auto agent = [&](const std::string& id) {
    return publishing(issuer, "{ sdk = 'silenceper' }", {.name = "agent" + id, .provider = "wecom"}) +
           "agent_id = " + id;
  };
  const Host host("cron", {redis.config(), agent("1"), agent("2")});

  const Result tick = host.run({"refresh"});

  CHECK(tick == exits(78));
  CHECK(tick.err == containing("also by `agent1`"));
  const std::string corp_key = std::string("gowechat_work__access_token_") + shop_appid;
  CHECK(redis.keys(corp_key).empty());
  CHECK(host.run({"get", "agent2"}) == prints(redis.command({"GET", corp_key + "_2"})));
}

TEST_CASE("trouble with one key does not spare a classic token the probe that another calls for") {
  FakeIssuer issuer({.overlap = 0s});
  RedisServer redis;
  const Host host("cron", {redis.config(), publishing(issuer, "{ key = 'legacy:token' }, { key = 'b' }, { key = 'c' }",
                                                      {.provider = "wechat-classic"})});
  REQUIRE(host.run({"refresh"}) == succeeds_silently());
  redis.command({"MSET", key, fetch_as_an_sdk(issuer), "b", "{}", "c", "{}"});

  CHECK(host.run({"refresh"}) == fails(78, {"key b", "1 more"}));

  CHECK(issuer.alive(redis.command({"GET", key})));
}

TEST_CASE("a token that is found dead and cannot be replaced is taken out of its key") {
  FakeIssuer issuer({.overlap = 0s});
  RedisServer redis;
  const Host host("cron", {redis.config(), publishing_classic(issuer)});
  REQUIRE(host.run({"refresh"}) == succeeds_silently());
  const std::string sdks = fetch_as_an_sdk(issuer);
  issuer.fail(Call::token, wechat_error(45009));
  std::string left;
  SUBCASE("if it is still there") {}
  SUBCASE("but the SDK's own token stays") { redis.command({"SET", key, left = sdks}); }

  CHECK(host.run({"refresh", "--now"}) == fails(77, {"45009"}));

  CHECK(eventually([&] { return redis.command({"GET", key}) == left; }, 5s));
}

TEST_CASE("a dry run says that a dead token would be taken out of its key") {
  FakeIssuer issuer;
  RedisServer redis;
  const Host host("cron", {redis.config(), publishing_classic(issuer)});
  const std::string token = host.token();
  issuer.revoke(token);
  issuer.fail(Call::token, wechat_error(45009));
  REQUIRE(host.reject(token) == exits(77));

  CHECK(host.run({"refresh", "--dry-run"}).out == containing(std::string("would remove the dead token from ") + key));
  CHECK(host.run({"refresh", "--dry-run", "--now"}).out == containing("over the dead token"));
  CHECK(redis.command({"GET", key}) == token);
}

}  // namespace
}  // namespace wxtoken::test
