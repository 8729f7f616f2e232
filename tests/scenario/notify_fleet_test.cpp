// Which host tells what, and how often.

#include "support/alerts.hpp"
#include "support/platform_scenario.hpp"

namespace wxtoken::test {
namespace {

const App blog{.name = "blog", .appid = "wxfedcba9876543210"};

// An output that fails while `break_output` is in force.
std::string output(const std::string& key) { return "publish = [{ key = " + quote(key) + " }]\n"; }
void break_output(RedisServer& redis, const std::string& key) { redis.command({"LPUSH", key, "not a string"}); }

TEST_CASE("three hosts with a wrong secret send one alert and one recovery") {
  const FakeIssuer issuer;
  const RedisServer redis;
  const FakeRobot robot;
  const Fleet fleet({redis.config(), robot.config(), issuer.app(with_wrong_secret())});

  fleet.tick(3);

  REQUIRE(robot.states() == Strings{critical});
  for (const char* part : {"on web", "shop [issuer]", "40125", "secret"}) CHECK(robot.texts()[0] == containing(part));

  fleet.configure({redis.config(), robot.config(), issuer.app()});
  fleet.tick(3);

  REQUIRE(robot.states() == Strings{critical, recovery});
  CHECK(robot.texts()[1] == containing("over: shop [issuer]"));
}

TEST_CASE("a healthy fleet says nothing, also when all its hosts start cold at once") {
  FakeIssuer issuer;
  RedisServer redis;
  const FakeRobot robot;
  issuer.delay(200ms);

  Fleet({redis.config(), robot.config(), issuer.app() + R"(tickets = ["jsapi"])"}).tick(3);

  CHECK(issuer.alive(issuer.latest()));
  CHECK(robot.bodies().empty());
}

TEST_CASE("with Redis down each host sends one alert, and one recovery when it is back") {
  const FakeIssuer issuer;
  RedisServer redis;
  const FakeRobot robot;
  const Fleet fleet({redis.config(), robot.config(), issuer.app()});
  fleet.tick();
  std::string expected = warning;
  SUBCASE("while the copies serve") {}
  SUBCASE("without copies") {
    fleet.configure({redis.config(), fallback_config("fail"), robot.config(), issuer.app()});
    expected = critical;
  }

  redis.command({"SAVE"});
  redis.stop();
  fleet.tick();
  CHECK(robot.texts().size() == (expected == critical ? 3 : 0));
  fleet.tick(3);

  REQUIRE(robot.states() == Strings(3, expected));
  for (const Host& host : fleet.hosts) CHECK(join(robot.texts(), "\n") == containing("[redis] on " + host.name()));

  redis.restart();
  for (const Host& host : fleet.hosts) tick(host);
  fleet.tick(2);

  CHECK(robot.states() == concat(Strings(3, expected), Strings(3, recovery)));
}

TEST_CASE("a wrong secret and Redis down are one message from each host, and are not told again when Redis is back") {
  const FakeIssuer issuer;
  RedisServer redis;
  const FakeRobot robot;
  const Fleet fleet({redis.config(), robot.config(), issuer.app(with_wrong_secret())});
  redis.stop();

  fleet.tick(3);
  REQUIRE(robot.states() == Strings(3, critical));
  CHECK(robot.texts()[0] == containing("40125"));
  CHECK(robot.texts()[0] == containing("Redis [redis]"));

  redis.restart();
  tick(fleet.hosts[0]);
  tick(fleet.hosts[0]);

  REQUIRE(robot.texts().size() == 4);
  CHECK(robot.texts()[3] == containing("over: Redis"));
  CHECK(robot.texts()[3] == containing("still critical: shop"));
}

TEST_CASE("a flush of Redis neither repeats an alert nor loses its recovery") {
  const FakeIssuer issuer;
  RedisServer redis;
  const FakeRobot robot;
  const Fleet fleet({redis.config(), robot.config(), issuer.app(with_wrong_secret())});
  fleet.tick(2);

  redis.command({"FLUSHALL"});
  fleet.tick(2);
  CHECK(robot.states() == Strings{critical});

  redis.command({"FLUSHALL"});
  fleet.configure({redis.config(), robot.config(), issuer.app()});
  fleet.tick(2);
  CHECK(robot.states() == Strings{critical, recovery});
}

TEST_CASE("a backup from before an alert does not lose its recovery") {
  const FakeIssuer issuer;
  RedisServer redis;
  const FakeRobot robot;
  const Host host("cron", {redis.config(), robot.config(), issuer.app() + output("key")});
  break_output(redis, "key");
  tick(host);
  redis.command({"SAVE"});
  tick(host);

  redis.restart();
  redis.command({"DEL", "key"});
  tick(host);

  CHECK(robot.states() == Strings{warning, recovery});
}

TEST_CASE("a Redis that refuses our password is told at once") {
  const FakeIssuer issuer;
  const RedisServer redis({.args = {"--requirepass", "right"}});
  const FakeRobot robot;
  const Host host("cron", {redis.config() + setting("password", "wrong"), robot.config(), issuer.app()});

  CHECK(host.run({"refresh"}) == fails(78, {"password"}));
  tick(host);
  CHECK(robot.states() == Strings{critical});

  host.configure({redis.config() + setting("password", "right"), robot.config(), issuer.app()});
  CHECK(host.run({"refresh"}) == succeeds_silently());
  CHECK(robot.states() == Strings{critical, recovery});
}

TEST_CASE("one host with a wrong secret among sound ones does not flap") {
  const FakeIssuer issuer;
  const RedisServer redis;
  const FakeRobot robot;
  const Host good("good", {redis.config(), robot.config(), issuer.app()});
  const Host bad("bad", {redis.config(), robot.config(), issuer.app(with_wrong_secret())});
  tick(good);

  for (int round = 0; round < 3; ++round) {
    CHECK(bad.run({"refresh", "--now"}) == exits(77));
    CHECK(bad.run({"refresh", "--now"}) == exits(77));
    CHECK(good.run({"refresh", "--now"}) == exits(0));
  }
  REQUIRE(robot.states() == Strings{warning});
  CHECK(robot.texts()[0] == containing("failed on bad"));

  bad.configure({redis.config(), robot.config(), issuer.app()});
  tick(bad);
  CHECK(robot.states() == Strings{warning, recovery});
}

TEST_CASE("a failing output is told at the second run, and cleared only by its host") {
  const FakeIssuer issuer;
  RedisServer redis;
  const FakeRobot robot;
  const Host one("one", {redis.config(), robot.config(), issuer.app() + output("for-one")});
  const Host two("two", {redis.config(), robot.config(), issuer.app() + output("for-two")});
  break_output(redis, "for-one");

  tick(one);
  tick(two);
  CHECK(robot.texts().empty());
  tick(one);
  REQUIRE(robot.states() == Strings{warning});
  CHECK(robot.texts()[0] == containing("shop [publish] on one"));

  redis.command({"DEL", "for-one"});
  tick(two);
  tick(two);
  CHECK(robot.states() == Strings{warning});
  tick(one);
  tick(two);
  CHECK(robot.states() == Strings{warning, recovery});
}

TEST_CASE("a failing command is told on a host without the secret, also while Redis is down") {
  const FakeIssuer issuer;
  RedisServer redis;
  const FakeRobot robot;
  const TempDir dir;
  const std::string command = R"(publish = [{ command = ["/bin/sh", "-c", "test -e )" + dir.path("ok") + R"("] }])";
  const Host web("web", {redis.config(), robot.config(), issuer.app(without_secret()) + command});
  tick(Host("cron", {redis.config(), issuer.app()}));
  tick(web);
  redis.command({"SAVE"});
  SUBCASE("with Redis") {}
  SUBCASE("without it") { redis.stop(); }

  tick(web);
  REQUIRE(robot.states() == Strings{warning});
  CHECK(robot.texts()[0] == containing("shop [publish] on web"));

  redis.restart();
  write_file(dir.path("ok"), "");
  tick(web);
  CHECK(robot.states() == Strings{warning, recovery});
}

TEST_CASE("the failing output of a host without [[notify]] is told by another") {
  const FakeIssuer issuer;
  RedisServer redis;
  const FakeRobot robot;
  const Host silent("silent", {redis.config(), issuer.app() + output("key")});
  const Host cron("cron", {redis.config(), robot.config(), issuer.app()});
  break_output(redis, "key");

  tick(silent);
  tick(cron);
  tick(cron);
  redis.command({"DEL", "key"});
  tick(silent);
  tick(cron);

  REQUIRE(robot.states() == Strings{warning, recovery});
  CHECK(robot.texts()[0] == containing("on silent"));
}

TEST_CASE("a secret that one host cannot load is told although the token is fresh") {
  const FakeIssuer issuer;
  const RedisServer redis;
  const FakeRobot robot;
  const Host good("good", {redis.config(), robot.config(), issuer.app()});
  const Host bad("bad", {redis.config(), robot.config(), issuer.app(without_secret()) + setting("secret_file", "s")});

  for (int round = 0; round < 3; ++round) {
    tick(good);
    tick(bad);
  }
  REQUIRE(robot.states() == Strings{warning});
  CHECK(robot.texts()[0] == containing("shop [config] on bad"));

  write_file(bad.path("s"), app_secret);
  tick(bad);
  CHECK(robot.states() == Strings{warning, recovery});
}

TEST_CASE("a run that sees only some apps, or calls them otherwise, neither clears nor repeats a problem") {
  const FakeIssuer issuer;
  const RedisServer redis;
  const FakeRobot robot;
  const Host cron("cron", {redis.config(), robot.config(), issuer.app(with_wrong_secret()), issuer.app(blog)});
  tick(cron);
  REQUIRE(robot.states() == Strings{critical});

  tick(cron, {"blog"});
  tick(Host("cron", {redis.config(), robot.config(), issuer.app(blog)}));
  tick(Host("web", {redis.config(), robot.config(), issuer.app(without_secret({.name = "store"}))}));

  CHECK(robot.states() == Strings{critical});
}

TEST_CASE("the problem of an app is over once it has left the config of each host that saw it") {
  const FakeIssuer issuer;
  const RedisServer redis;
  const FakeRobot robot;
  const Fleet fleet({redis.config(), robot.config(), issuer.app(with_wrong_secret())});
  fleet.tick(2);
  REQUIRE(robot.states() == Strings{critical});
  const Strings without_it{redis.config(), robot.config(), issuer.app(blog)};

  fleet.hosts.front().configure(without_it);
  fleet.tick();
  CHECK(robot.states() == Strings{critical});

  fleet.configure(without_it);
  fleet.tick(2);
  CHECK(robot.states() == Strings{critical, recovery});
}

TEST_CASE("a tick ends neither a job's problem, nor that of an app whose config has become faulty") {
  const FakeIssuer issuer;
  const FakeRobot robot;
  const Host host("cron", {robot.config(), issuer.app(with_wrong_secret())});
  REQUIRE(host.run({"lock", "--record", "backup", "--", "false"}) == exits(1));
  tick(host);

  host.configure({robot.config(), issuer.app() + "typo = 1\n"});
  tick(host);

  CHECK(robot.states() == Strings{critical, critical, critical});
  CHECK(join(robot.texts(), "\n") != containing("over:"));
}

TEST_CASE("a merchant's problem is over when it leaves, and naming it afterwards raises no alert") {
  PlatformFleet fleet;
  const FakeRobot robot;
  fleet.start_with({"wxa"});
  fleet.cron.configure({fleet.redis.config(), robot.config(), fleet.wechat.app()});
  fleet.mark_dead("wxa");
  fleet.issuer.fail(Call::merchant_token, wechat_error(61007));
  tick(fleet.cron);
  REQUIRE(robot.states() == Strings{critical});

  push(fleet.cron, fleet.wechat.leave("wxa"));
  tick(fleet.cron);
  CHECK(robot.states() == Strings{critical, recovery});

  CHECK(fleet.cron.run({"refresh", "platform/wxa"}) == fails(64));
  CHECK(robot.states() == Strings{critical, recovery});
}

TEST_CASE("a reader that cannot write tells only what no other host does") {
  const FakeIssuer issuer;
  RedisServer redis;
  const FakeRobot robot;
  admit_documented_users(redis);
  const Host cron("cron", {redis.config() + as_writer(), robot.config(), issuer.app(with_wrong_secret())});
  const Host web("web", {redis.config() + as_reader(), robot.config(), issuer.app(without_secret())});

  SUBCASE("beside a writer") {
    for (const Host* host : {&web, &cron, &web, &web}) tick(*host);
    CHECK(robot.texts().at(0) == containing("critical on cron"));
  }
  SUBCASE("when the writer's timer has stopped") {
    for (int round = 0; round < 3; ++round) tick(web);
    CHECK(robot.texts().at(0) == containing("shop [timer]"));
  }
  cron.configure({redis.config() + as_writer(), robot.config(), issuer.app()});
  for (const Host* host : {&cron, &web, &web}) tick(*host);

  CHECK(robot.states() == Strings{critical, recovery});
}

TEST_CASE("groups with their own receivers share one Redis") {
  const FakeIssuer issuer;
  const RedisServer redis;
  const FakeRobot ours;
  const FakeRobot theirs;
  const FakeRobot both;
  const Host one("one", {redis.config(), ours.config(), both.config(), issuer.app(with_wrong_secret())});
  const Host two("two", {redis.config(), both.config(), theirs.config(), issuer.app(with_wrong_secret()),
                         issuer.app(with_wrong_secret(blog))});

  for (const Host* host : {&two, &one, &two, &one}) tick(*host);

  for (const FakeRobot* robot : {&ours, &theirs, &both}) REQUIRE(robot->states() == Strings{critical});
  CHECK(ours.texts()[0] != containing("blog"));
  CHECK(theirs.texts()[0] == containing("blog"));
}

TEST_CASE("another host sends what a killed sender may not have") {
  const FakeIssuer issuer;
  const RedisServer redis;
  FakeRobot robot;
  const Fleet fleet({redis.config(), http_config("1s"), robot.config(), issuer.app(with_wrong_secret())});
  robot.hold();
  const Process sender = fleet.hosts[0].start({"refresh"});
  REQUIRE(eventually([&] { return !robot.texts().empty(); }));
  sender.kill();
  robot.release();

  fleet.tick(2);

  CHECK(robot.states() == Strings{critical, critical});
}

}  // namespace
}  // namespace wxtoken::test
