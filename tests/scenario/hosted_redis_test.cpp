// Redis as clouds and look-alikes offer it: with their URLs, and without some commands.

#include "support/redis_scenario.hpp"

namespace wxtoken::test {
namespace {

// As in a container, which has no config file.
Result lock_at(const std::string& url) {
  const TempDir home;
  return run({wxtoken_binary(), "lock", "import", "--", "true"},
             {.env = {{"HOME", home.path()}, {"WXTOKEN_REDIS_URL", url}}});
}

std::string cluster_at(const std::string& address, const std::string& timeout = "10s") {
  return "[redis]\ncluster = [" + quote(address) + "]\n" + setting("timeout", timeout);
}

TEST_CASE("the URLs of other clients lead to the same server and database") {
  RedisServer redis({.config = "requirepass p@ss"});
  const std::string at = redis.address();
  for (const std::string& url : {"valkey://:p%40ss@" + at + "/2", "REDIS://default:p@ss@" + at + "/2/",
                                 "tcp://" + at + "?password=p@ss&database=2",
                                 "redis+socket://:p%40ss@" + redis.socket_path() + "?virtual_host=2"}) {
    redis.command({"FLUSHALL"});
    CHECK(lock_at(url) == succeeds_silently());
    CHECK(redis.keys("*", 2) == Strings{"wxtoken:lock:import"});
  }
  CHECK(lock_at("redis://:p%40ss@" + at + "?pool_size=4") == fails(78, {"WXTOKEN_REDIS_URL", "`pool_size`"}));
}

TEST_CASE("a Sentinel URL needs no config file, and its password serves whichever side wants one") {
  SentinelOptions options{.replicas = 1, .sentinels = 1, .server = {.config = "requirepass pw"}};
  std::string query;
  SUBCASE("the servers") {}
  SUBCASE("both") { options.sentinel_config = "requirepass pw"; }
  SUBCASE("unless the Sentinels have their own") {
    options.sentinel_config = "requirepass watch";
    query = "?sentinel_password=watch";
  }
  SentinelGroup group(options);
  const std::string sentinels = loopback(free_port()) + "," + group.sentinels().front().address();

  CHECK(lock_at("redis+sentinel://:pw@" + sentinels + "/mymaster/1" + query) == succeeds_silently());
  CHECK(group.primary().keys("*", 1) == Strings{"wxtoken:lock:import"});
}

TEST_CASE("a Cluster without ROLE or WAIT is used as a single server is, and doctor says so") {
  std::string missing;
  SUBCASE("ROLE") { missing = "ROLE"; }
  SUBCASE("WAIT") { missing = "WAIT"; }
  const FakeIssuer issuer;
  RedisCluster cluster({.replicated = true, .server = {.config = "rename-command " + missing + " \"\""}});
  const Host host("web", {cluster.config(), issuer.app(classic_app())});

  CHECK(host.run({"lock", "import", "--", "true"}) == succeeds_silently());
  CHECK(lock_at("redis+cluster://" + cluster.nodes().front().address()) == succeeds_silently());
  CHECK(host.run({"refresh"}) == succeeds_silently());
  CHECK(host.run({"doctor"}).out == containing("has no " + missing));

  host.configure({cluster.config() + "wait_replicas = 1"});
  CHECK(host.run({"lock", "export"}) == (missing == "WAIT" ? fails(78, {"has no WAIT", "wait_replicas"}) : exits(0)));
}

TEST_CASE("a replica that Dragonfly lists must confirm a lock, once it is in step") {
  const RedisServer redis;
  for (const std::string state : {"online", "stable_sync", "full_sync"}) {
    const auto as_dragonfly = [&](std::string& reply) {
      if (!reply.starts_with("*3\r\n$6\r\nmaster")) return true;
      reply = "*2\r\n+master\r\n*1\r\n*3\r\n+127.0.0.1\r\n+1\r\n+" + state + "\r\n";
      return true;
    };
    const TcpServer dragonfly([&](const Descriptor& client) {
      forward(client, connect_to(redis.port()), [](const std::string&) { return true; }, as_dragonfly);
    });
    const Host host("web", {cluster_at(loopback(dragonfly.port()), "1s")});

    CHECK(host.run({"lock", state}) == (state == "full_sync" ? exits(0) : fails(69, {"0 of 1 Redis replicas"})));
  }
}

TEST_CASE("a server that refuses TIME in a script is told from other faults") {
  const FakeIssuer issuer;
  RedisOptions options;
  SUBCASE("since it has none") { options.config = "rename-command TIME \"\""; }
  SUBCASE("by its ACL") { options.config = "user default on nopass ~* +@all -time"; }
  const RedisServer redis(options);
  const Host host("web", {redis.config(), issuer.app()});

  CHECK(host.run({"get"}) == fails(78, {"TIME", "script"}));
  CHECK(host.run({"lock", "import"}) == fails(78, {"TIME", "script"}));
  CHECK(host.run({"doctor"}).out == containing("TIME"));
}

}  // namespace
}  // namespace wxtoken::test
