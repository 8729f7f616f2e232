// Where a refresh token is kept, and who can read it.

#include <sys/stat.h>

#include "support/alerts.hpp"
#include "support/fake_grants.hpp"

namespace wxtoken::test {
namespace {

// In each refresh token of the fake, however it is escaped.
constexpr const char* refresh_token_mark = "rT0ken";

TEST_CASE("no output has a refresh token, though the issuer's errors quote it") {
  on_both_stores([](const std::string& store) {
    FakeGrants issuer;
    const FakeRobot robot;
    const Host host("cron", {store, robot.config(), issuer.app() + always_due});
    std::string seen;
    const auto note = [&](const Result& result) { seen += result.out + result.err; };
    const auto run_everything = [&] {
      for (const char* line : {"refresh --now", "refresh --dry-run", "get --json", "status", "status --json",
                               "status --history", "status --prometheus", "doctor"}) {
        const Result result = host.run(concat({"-v"}, split(line, ' ')));
        CHECK(result != exits(64));
        note(result);
      }
    };

    const std::string first = issuer.log_in();
    note(host.run({"-v", "authorize", "books", "-"}, {.input = first}));
    run_everything();
    note(pipe_in(host, first));
    issuer.edit_next_reply([](HttpReply& reply) { reply.body.pop_back(); });
    run_everything();
    issuer.authorize(host);
    issuer.revoke_all();
    run_everything();

    CHECK(seen == containing("cannot use ***"));
    CHECK(seen != containing(refresh_token_mark));
    CHECK(join(robot.texts(), "\n") == containing("wxtoken authorize"));
    CHECK(join(robot.bodies(), "\n") != containing(refresh_token_mark));
  });
}

TEST_CASE("on disk only the owner of state_dir can read the refresh token") {
  on_both_stores([](const std::string& store) {
    FakeGrants issuer;
    const Host host("cron", {store, issuer.app()});
    REQUIRE(::chmod(host.state_dir().c_str(), 02770) == 0);
    issuer.authorize(host);
    (void)host.token();

    int holders = 0;
    int shared = 0;
    for (const std::string& file : files_under(host.state_dir())) {
      const std::string mode = run({"stat", "-c", "%a", file}).value();
      if (contains(read_file(file), refresh_token_mark)) {
        ++holders;
        CHECK(mode == "600");
      } else if (mode == "660") {
        ++shared;
      }
    }
    CHECK(holders == 1);
    CHECK(shared > 0);
  });
}

TEST_CASE("in Redis the refresh token has no TTL, and the documented reader gets only the access token") {
  FakeGrants issuer;
  RedisServer redis;
  admit_documented_users(redis);
  const Host cron("cron", {redis.config() + as_writer(), issuer.app()});
  const Host web("web", {redis.config() + as_reader(), issuer.app("books", "")});
  issuer.authorize(cron);
  CHECK(cron.run({"refresh"}) == succeeds_silently());

  CHECK(web.run({"refresh"}) == succeeds_silently());
  CHECK(web.run({"get"}) == prints("access-0"));
  CHECK(web.run({"status"}) == exits(0));

  Strings holders = redis.keys();
  std::erase_if(holders, [&](const auto& key) { return !contains(redis.command({"GET", key}), refresh_token_mark); });
  REQUIRE(holders.size() == 1);
  CHECK(redis.command({"TTL", holders[0]}) == "-1");
  CHECK(redis.command({"ACL", "DRYRUN", "wxtoken-reader", "GET", holders[0]}) == containing("no permissions"));
  for (const std::string& file : files_under(web.state_dir())) CHECK(read_file(file) != containing(refresh_token_mark));
}

TEST_CASE("doctor warns where the config's group has a Redis login that can read refresh tokens") {
  const FakeGrants issuer;
  RedisServer redis;
  const auto diagnosis = [&](const std::string& login, mode_t mode) {
    const Host host("web", {redis.config() + login, issuer.app("books", "")});
    REQUIRE(::chmod(host.config_file().c_str(), mode) == 0);
    return host.run({"doctor"}).out;
  };
  const auto warns = containing("warning  secrets");
  const auto approves = containing("ok       secrets");

  CHECK(diagnosis("", 0600) == warns);
  admit_documented_users(redis);
  CHECK(diagnosis(as_writer(), 0640) == warns);
  CHECK(diagnosis(as_writer(), 0600) == approves);
  CHECK(diagnosis(as_reader(), 0640) == approves);
}

TEST_CASE("doctor does not warn of a shared config whose Redis password is in `url_env`") {
  const FakeGrants issuer;
  RedisServer redis;
  redis.command({"CONFIG", "SET", "requirepass", "hunter2"});
  const Host host("cron", {"[redis]\nurl_env = 'REDIS_URL'\n", issuer.app()});
  REQUIRE(::chmod(host.config_file().c_str(), 0640) == 0);
  const std::string url = "redis://:hunter2@127.0.0.1:" + std::to_string(redis.port());

  CHECK(host.run({"doctor"}, {.env = {{"REDIS_URL", url}}}).out == containing("ok       secrets"));
}

TEST_CASE("a writer whose ACL lacks the prefix of secrets is told so") {
  FakeGrants issuer;
  RedisServer redis;
  admit_documented_users(redis);
  redis.command({"ACL", "SETUSER", "wxtoken-writer", "resetkeys", "~wxtoken:*"});
  const Host host("cron", {redis.config() + as_writer(), issuer.app()});

  CHECK(pipe_in(host, issuer.log_in()) == fails(78, {"on this host's disk"}));
  CHECK(host.run({"refresh"}) == fails(78));
  CHECK(host.run({"doctor"}).out == containing("add `~wxtoken-secret:*`"));

  CHECK(issuer.uses() == 0);
}

}  // namespace
}  // namespace wxtoken::test
