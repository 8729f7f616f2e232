// What a receiver gets, and what the commands say about it.

#include <sys/stat.h>
#include <unistd.h>

#include "support/alerts.hpp"

namespace wxtoken::test {
namespace {

// Runs the enclosing test case once for each format.
void for_each_format(const std::function<void(FakeRobot&)>& scenario) {
  for (const char* format : {"wecom", "dingtalk", "feishu", "slack", "json"}) {
    SUBCASE(format) {
      FakeRobot robot(format);
      scenario(robot);
    }
  }
}

std::string url_in_file() { return "[[notify]]\n" + setting("format", "wecom") + setting("url_file", "group.url"); }

TEST_CASE("each kind of robot gets a problem once, and its end") {
  for_each_format([](const FakeRobot& robot) {
    const FakeIssuer issuer;
    const Host host("cron", {robot.config(), issuer.app(with_wrong_secret())});

    CHECK(host.run({"refresh"}) == fails(77, {"40125"}));
    tick(host);
    host.configure({robot.config(), issuer.app()});
    CHECK(host.run({"refresh"}) == succeeds_silently());
    tick(host);

    CHECK(robot.states() == Strings{critical, recovery});
    CHECK(robot.bodies().size() == 2);
  });
}

TEST_CASE("json posts the state, the host and the text") {
  const FakeIssuer issuer;
  const FakeRobot robot("json");
  tick(Host("cron", {robot.config(), issuer.app(with_wrong_secret())}));

  CHECK(robot.bodies() == Strings{R"({"host":"cron","state":"critical","text":)" + quote(robot.texts().at(0)) + "}"});
}

TEST_CASE("a warning is told at the second run in a row, and again when it becomes critical") {
  FakeIssuer issuer;
  const FakeRobot robot;
  const Host host("cron", {robot.config(), issuer.app()});
  const auto failing_tick = [&] {
    issuer.fail(Call::token, wechat_error(40164), 1);
    CHECK(host.run({"refresh", "--now"}) == exits(77));
  };
  const std::string token = host.token();

  failing_tick();
  CHECK(host.run({"refresh", "--now"}) == exits(0));
  failing_tick();
  CHECK(robot.texts().empty());
  failing_tick();
  CHECK(robot.states() == Strings{warning});

  issuer.revoke(token);
  issuer.fail(Call::token, wechat_error(40164));
  (void)host.reject(token);
  tick(host, {"--now"});
  REQUIRE(robot.states() == Strings{warning, critical});
  CHECK(robot.texts()[1] == containing("now critical: shop"));
  CHECK(robot.texts()[1] == containing(caller_ip));
}

TEST_CASE("a problem that lasts is told again after an hour") {
  const FakeIssuer issuer;
  RedisServer redis;
  const FakeRobot robot;
  const Fleet fleet({redis.config(), robot.config(), issuer.app(with_wrong_secret())});
  fleet.tick();
  const auto age_by = [&](std::chrono::milliseconds time) {
    const std::string key = redis.keys("wxtoken:alerts:*").at(0);
    const Json record(redis.command({"GET", key}));
    const std::string told_at = "/entries/0/told_at";
    redis.command({"SET", key, record.with(told_at, std::to_string(record.number(told_at) - time.count()))});
  };

  age_by(55min);
  fleet.tick();
  CHECK(robot.states() == Strings{critical});
  age_by(5min);
  fleet.tick(2);

  REQUIRE(robot.states() == Strings{critical, critical});
  CHECK(robot.texts()[1] == containing("still critical: shop"));
}

TEST_CASE("a thousand failing apps are one message, and so is their recovery") {
  FakeIssuer issuer;
  const RedisServer redis;
  const FakeRobot robot;
  std::string apps;
  for (int i = 0; i < 1000; ++i) {
    apps += issuer.app({.name = "商店" + std::to_string(i), .appid = "wx" + std::to_string(1'000'000'000'000'000 + i)});
  }
  const Host host("cron", {redis.config(), fallback_config("fail"), http_config("30s"), robot.config(), apps});
  issuer.fail(Call::token, wechat_error(40164));

  tick(host);
  issuer.heal();
  tick(host, {"--now"});

  REQUIRE(robot.states() == Strings{critical, recovery});
  for (const char* part : {"1000 problems", "and 997 more", "40164"}) CHECK(robot.texts()[0] == containing(part));
  CHECK(robot.texts()[1] == containing("1000 problems over"));
}

TEST_CASE("a name or an issuer's text cannot mention anyone or break the JSON") {
  for_each_format([](const FakeRobot& robot) {
    FakeIssuer issuer;
    issuer.fail(Call::token, error_reply(48001, "<!channel> <@lee> @all <at user_id=\"all\"> \"},\n\\ @13800001111"));
    const Host host("<@ops>", {robot.config(), "[apps.'<@all> \"}']\n" + app_keys(issuer.url())});

    tick(host);

    REQUIRE(robot.states() == Strings{critical});
    CHECK(robot.texts()[0] == containing("13800001111"));
    CHECK(robot.texts()[0].find_first_of("<>@") == std::string::npos);
    CHECK(lines(robot.texts()[0]).size() == 3);
  });
}

TEST_CASE("a refused message is shown and tried again, and the URL appears in no output") {
  for_each_format([](FakeRobot& robot) {
    const FakeIssuer issuer;
    RedisServer redis;
    const Host host("cron", {redis.config(), robot.config(), issuer.app(with_wrong_secret())});
    robot.refuse();

    std::string everything;
    for (const Strings& args : {Strings{"refresh", "--verbose"}, {"status"}, {"doctor"}, {"doctor", "--notify"}}) {
      const Result result = host.run(args);
      CHECK(result.out + result.err == containing("it answered HTTP"));
      everything += result.out + result.err;
    }
    for (const char* format : {"--json", "--prometheus"}) everything += host.run({"status", format}).out;
    everything += host.run({"refresh", "--dry-run"}).out + redis.dump();
    for (const std::string& file : files_under(host.state_dir())) everything += file + read_file(file);
    CHECK(everything != containing(robot_key));
    CHECK(everything != containing("/send"));

    robot.heal();
    tick(host);
    tick(host);
    CHECK(robot.states() == Strings{critical});
    CHECK(host.run({"status"}).out != containing("it answered HTTP"));
  });
}

TEST_CASE("status warns on every host while an alert is not delivered") {
  const FakeIssuer issuer;
  const RedisServer redis;
  FakeRobot robot;
  const Fleet fleet({redis.config(), robot.config(), issuer.app(with_wrong_secret())});
  const Host& other = fleet.hosts[1];
  tick(fleet.hosts[0]);
  fleet.configure({redis.config(), robot.config(), issuer.app()});
  robot.refuse();

  CHECK(fleet.hosts[0].run({"refresh"}) == fails(69, {"notify 1 (wecom)", "93000", "next tick"}));
  const Result status = other.run({"status", "--json"});
  CHECK(status == exits(1));
  CHECK(Json(status.out).text("/undelivered_alerts/0/host") == "web1");
  CHECK(other.run({"status", "--prometheus"}).out == containing("wxtoken_alert_receivers_failing 1"));

  robot.heal();
  CHECK(other.run({"refresh"}) == succeeds_silently());
  CHECK(robot.states() == Strings{critical, recovery});
  CHECK(fleet.hosts[0].run({"status"}) == exits(0));
}

TEST_CASE("one receiver's failure makes no other miss or repeat a message") {
  const FakeIssuer issuer;
  FakeRobot failing("feishu");
  const FakeRobot sound;
  const Host host("cron", {http_config("1s"), failing.config(), sound.config(), issuer.app(with_wrong_secret())});
  SUBCASE("it refuses") { failing.refuse(); }
  SUBCASE("a gateway answers for it") { failing.refuse(HttpReply{.body = "<html>Please log in</html>"}); }
  SUBCASE("it hangs") { failing.refuse(HttpReply{.body = R"({"code":0})", .delivery = HttpReply::Delivery::trickled}); }

  CHECK(host.run({"refresh"}).err == containing("notify 1 (feishu): an alert was not delivered"));
  failing.heal();
  tick(host);

  CHECK(sound.states() == Strings{critical});
  CHECK(failing.states() == Strings{critical});
}

TEST_CASE("a URL that cannot be used stops no get and no renewal, and the other commands name it") {
  const FakeIssuer issuer;
  const Host host("cron", {url_in_file(), issuer.app()});
  std::string cause = "group.url";
  SUBCASE("its file is missing") {}
  SUBCASE("it is no URL") {
    write_file(host.path("group.url"), robot_key);
    cause = "https://";
  }

  const Result refresh = host.run({"refresh"});
  CHECK(refresh == fails(78, {"notify 1", cause}));
  CHECK(refresh.err != containing(robot_key));
  CHECK(issuer.fetches() == 1);
  CHECK(host.run({"get"}) == prints(issuer.latest()));
  CHECK(host.run({"status"}) == exits(1));
  CHECK(host.run({"doctor"}).out == containing("FAILED   notify 1"));
}

TEST_CASE("a mistake in [[notify]] gets one line") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"[notify]\nformat = 'json'\nurl_env = 'U'", "[[notify]]"},
      {"[[notify]]\nurl_env = 'U'", "`format` is missing"},
      {"[[notify]]\nformat = 'wecon'\nurl_env = 'U'", "did you mean `wecom`"},
      {"[[notify]]\nformat = 'json'", "`url` is missing"},
      {"[[notify]]\nformat = 'json'\nurl_env = 'U'\nurl_file = 'u'", "keep one"}};
  for (const auto& [table, advice] : cases) CHECK(Host("cron", {table}).run({"refresh"}) == fails(78, {advice}));
}

TEST_CASE("an app whose config is faulty is told, and is over when it is mended or taken out") {
  const FakeIssuer issuer;
  const FakeRobot robot;
  const Host host("cron", {robot.config(), issuer.app(), "[apps.blog]\napid = 'x'"});

  tick(host);
  tick(host, {"shop"});
  REQUIRE(robot.states() == Strings{critical});
  CHECK(robot.texts()[0] == containing("blog [config] on cron"));

  host.configure({robot.config(), issuer.app()});
  tick(host);
  CHECK(robot.states() == Strings{critical, recovery});
}

TEST_CASE("a state_dir that cannot be used is told, with nowhere to note that") {
  const FakeIssuer issuer;
  const FakeRobot robot;
  const Host host("cron", {robot.config(), issuer.app()});
  REQUIRE(::rmdir(host.state_dir().c_str()) == 0);
  write_file(host.state_dir(), "a file");

  tick(host);

  CHECK(robot.states() == Strings{critical});
}

TEST_CASE("a dry run says what it would send, and sends and writes nothing") {
  const FakeIssuer issuer;
  RedisServer redis;
  const FakeRobot robot;
  const Host host("cron", {redis.config(), robot.config(), issuer.app(with_wrong_secret())});
  CHECK(host.run({"refresh", "--dry-run"}).out == containing("notify 1 (wecom): nothing to send"));
  CHECK(host.run({"get"}) == exits(77));
  const std::string before = redis.dump();

  const Result result = host.run({"refresh", "--dry-run"});

  CHECK(result.out == containing("notify 1 (wecom): would send"));
  CHECK(result.out == containing("critical: shop [issuer]"));
  CHECK(robot.bodies().empty());
  CHECK(redis.dump() == before);
}

TEST_CASE("doctor sends a test only with --notify, and finds a URL that all can read") {
  const FakeRobot robot;
  const Host host("cron", {url_in_file()});
  write_file(host.path("group.url"), robot.url() + "\n");
  REQUIRE(::chmod(host.path("group.url").c_str(), 0644) == 0);

  const Result plain = host.run({"doctor"});
  CHECK(plain.out == containing("every user can read the secret in " + host.path("group.url")));
  CHECK(robot.bodies().empty());

  CHECK(host.run({"doctor", "--notify"}) == exits(0));
  CHECK(robot.states() == Strings{"wxtoken test"});
  CHECK(Host("bare", {""}).run({"doctor", "--notify"}) == exits(1));
}

TEST_CASE("an idle tick writes nothing about alerts") {
  const FakeIssuer issuer;
  RedisServer redis;
  const FakeRobot robot;
  const Host host("cron", {redis.config(), robot.config(), issuer.app()});

  CHECK(host.run({"refresh"}) == succeeds_silently());
  CHECK(host.run({"refresh"}) == succeeds_silently());

  CHECK(redis.keys("wxtoken:alerts:*").empty());
  CHECK(robot.bodies().empty());
}

Strings job(const std::string& script) { return {"lock", "backup", "--record", "--", "sh", "-c", script}; }

TEST_CASE("a recorded job that fails is told once, and is over when it succeeds") {
  on_both_stores([](const std::string& store) {
    const FakeIssuer issuer;
    const FakeRobot robot;
    const Host host("cron", {store, robot.config(), issuer.app()});

    CHECK(host.run({"lock", "backup", "--", "false"}) == exits(1));
    CHECK(host.run(job("true")) == succeeds_silently());
    CHECK(robot.texts().empty());

    CHECK(host.run(job("exit 3 # password")) == exits(3));
    CHECK(host.run(job("exit 3")) == exits(3));
    tick(host);
    REQUIRE(robot.states() == Strings{critical});
    for (const char* part : {"backup", "on cron", "exit status 3"}) CHECK(robot.texts()[0] == containing(part));
    CHECK(robot.texts()[0] != containing("password"));

    CHECK(host.run(job("true")) == succeeds_silently());
    CHECK(robot.states() == Strings{critical, recovery});
  });
}

TEST_CASE("a job's alert changes neither its status nor how long its lock is held") {
  const FakeIssuer issuer;
  const RedisServer redis;
  FakeRobot robot;
  const Host host("cron", {redis.config(), http_config("30s"), robot.config(), issuer.app()});

  SUBCASE("while the robot is slow") {
    robot.hold();
    const Process failing = host.start(job("exit 3"));
    REQUIRE(eventually([&] { return !robot.texts().empty(); }));
    CHECK(host.run({"lock", "backup", "--", "true"}) == succeeds_silently());
    robot.release();
    CHECK(failing.wait() == exits(3));
  }
  SUBCASE("when it refuses, and the next tick delivers") {
    robot.refuse();
    CHECK(host.run(job("exit 3")) == fails(3, {"not delivered"}));
    robot.heal();
    tick(host);
  }
  CHECK(robot.states() == Strings{critical});
}

}  // namespace
}  // namespace wxtoken::test
