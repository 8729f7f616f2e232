// Refresh tokens after Redis has lost them, or a person has made a mistake.

#include "support/both_stores.hpp"
#include "support/grant_scenario.hpp"

namespace wxtoken::test {
namespace {

TEST_CASE_FIXTURE(TwoHosts, "after a flush, status and doctor send the reader to refresh before a new login") {
  redis.command({"FLUSHALL"});

  for (const char* command : {"status", "doctor"}) {
    CHECK(a.run({command}).out == containing("if Redis has lost it"));
  }
}

TEST_CASE_FIXTURE(TwoHosts, "when Redis loses the refresh token, a host with an old one waits for the newest") {
  redis.command({"SAVE"});
  REQUIRE(b.run({"refresh"}) == succeeds_silently());
  REQUIRE(a.run({"refresh"}) == succeeds_silently());
  SUBCASE("in a flush") { redis.command({"FLUSHALL"}); }
  SUBCASE("in a restored backup") { redis.restart(); }
  const int uses = issuer.uses();

  CHECK(b.run({"refresh"}) == succeeds_silently());
  CHECK(issuer.grant_of(b.token()) == first);
  CHECK(issuer.uses() == uses);
  CHECK(a.run({"refresh"}) == succeeds_silently());

  check_grant_lives();
}

TEST_CASE_FIXTURE(TwoHosts,
                  "after a restart from a snapshot, a host that has not heard of the lost rotation waits too") {
  redis.command({"SAVE"});
  REQUIRE(b.run({"refresh"}) == succeeds_silently());
  let_pass(2s);  // Redis tells its uptime in whole seconds
  redis.restart();
  const int uses = issuer.uses();

  CHECK(a.run({"refresh"}) == succeeds_silently());
  CHECK(issuer.uses() == uses);
  CHECK(b.run({"refresh"}) == succeeds_silently());

  check_grant_lives();
}

TEST_CASE("a token of two minutes leaves the other hosts a whole tick to deliver") {
  TwoHosts fleet({.lifetime = 2min});
  fleet.redis.command({"FLUSHALL"});

  CHECK(fleet.b.run({"refresh", "--force"}) == fails(69, {"try again in 1m"}));
}

TEST_CASE_FIXTURE(TwoHosts, "after a flush, --force waits too if another host's timer may have rotated") {
  REQUIRE(b.run({"refresh"}) == succeeds_silently());
  redis.command({"FLUSHALL"});

  CHECK(a.run({"refresh", "--force"}) == fails(69, {"another host may have a newer"}));
  CHECK(b.run({"refresh"}) == succeeds_silently());

  check_grant_lives();
}

TEST_CASE("a host that has seen a later access token never sends its old refresh token") {
  FakeGrants issuer;
  RedisServer redis;
  const Host a("a", {redis.config(), issuer.app()});
  const Host b("b", {redis.config(), issuer.app()});
  const std::string first = issuer.authorize(b);
  (void)b.token();
  REQUIRE(a.run({"refresh", "--force"}) == exits(0));
  (void)b.token();
  redis.command({"FLUSHALL"});

  CHECK(b.run({"refresh", "--force"}) == fails(69, {"run `wxtoken refresh` on a"}));
  CHECK(b.run({"status"}).out == containing("run `wxtoken refresh` on a"));
  CHECK(a.run({"refresh"}) == succeeds_silently());

  CHECK(b.run({"refresh", "--force"}) == exits(0));
  CHECK(issuer.grant_of(b.token()) == first);
}

TEST_CASE("a new grant is used at once, although the old one has spent the budget") {
  FakeGrants issuer;
  const Host host("cron", {issuer.app() + always_due});
  issuer.authorize(host);
  for (int i = 0; i < 10; ++i) REQUIRE(host.run({"refresh"}) == succeeds_silently());
  REQUIRE(host.run({"refresh"}) == fails(69, {"budget"}));

  const std::string second = issuer.authorize(host);

  CHECK(host.run({"refresh"}) == succeeds_silently());
  CHECK(issuer.grant_of(host.token()) == second);
}

TEST_CASE_FIXTURE(TwoHosts, "piping in a host's old refresh token after a flush does not cut that wait short") {
  const Strings tokens = issuer.refresh_tokens();
  redis.command({"FLUSHALL"});

  CHECK(pipe_in(b, tokens.at(tokens.size() - 2)) == succeeds_silently());
  CHECK(b.run({"refresh"}) == succeeds_silently());
  CHECK(a.run({"refresh"}) == succeeds_silently());

  check_grant_lives();
}

TEST_CASE_FIXTURE(TwoHosts, "a later grant beats an earlier one with more rotations") {
  redis.command({"SAVE"});
  first = issuer.authorize(b);
  redis.restart();

  for (const Host* host : {&b, &a}) CHECK(host->run({"refresh"}) == succeeds_silently());

  check_grant_lives();
}

TEST_CASE_FIXTURE(TwoHosts, "a use that only a disk remembers is not repeated") {
  redis.command({"SAVE"});
  issuer.edit_next_reply(lose);
  CHECK(a.run({"refresh"}) == fails(69));
  redis.restart();

  for (const Host* host : {&a, &b}) CHECK(host->run({"refresh"}) == fails(69, {"was lost"}));

  CHECK(issuer.reuses() == 0);
}

TEST_CASE_FIXTURE(TwoHosts, "authorize keeps the refresh token on the disk while Redis is down") {
  link.refuse();
  first = issuer.log_in();
  CHECK(pipe_in(a, first) == fails(69, {"on this host's disk"}));
  link.restore();

  CHECK(a.run({"refresh"}) == succeeds_silently());

  check_grant_lives();
}

TEST_CASE_FIXTURE(TwoHosts, "authorize --undo goes back to the newest refresh token of the displaced grant") {
  SUBCASE("which this host had not heard of") {
    REQUIRE(b.run({"refresh"}) == succeeds_silently());
    link.refuse();
    REQUIRE(pipe_in(a, "a-typo") == fails(69));
    CHECK(a.run({"authorize", "books", "--undo"}) == fails(69));
    link.restore();
  }
  SUBCASE("which was still on its way") {
    const Process tick = start_renewal(issuer, b);
    REQUIRE(pipe_in(a, "a-typo") == succeeds_silently());
    issuer.release();
    (void)tick.wait();
  }

  CHECK(a.run({"authorize", "books", "--undo"}) == succeeds_silently());

  check_grant_lives();
}

TEST_CASE("authorize --undo loses no refresh token that was never tried") {
  FakeGrants issuer;
  const Host host("cron", {issuer.app()});
  issuer.authorize(host);
  (void)host.token();
  const std::string second = issuer.authorize(host);

  for (int i = 0; i < 2; ++i) CHECK(host.run({"authorize", "books", "--undo"}) == succeeds_silently());

  CHECK(issuer.grant_of(host.token()) == second);
}

TEST_CASE("authorize --undo brings back a refresh token that wrong ones have displaced") {
  on_both_stores([](const std::string& store) {
    FakeGrants issuer;
    const Host host("cron", {store, issuer.app()});
    const std::string first = issuer.authorize(host);
    (void)host.token();
    for (const char* wrong : {"of-another-app", "a-typo"}) REQUIRE(pipe_in(host, wrong) == succeeds_silently());

    for (int wrong = 0; wrong < 2; ++wrong) {
      CHECK(host.run({"refresh"}) == fails(77, {"wxtoken authorize books --undo"}));
      CHECK(host.run({"authorize", "books", "--undo"}) == succeeds_silently());
    }

    CHECK(host.run({"refresh"}) == succeeds_silently());
    CHECK(issuer.grant_of(host.token()) == first);
    issuer.authorize(host);
    CHECK(host.run({"refresh"}) == succeeds_silently());
    CHECK(host.run({"authorize", "books", "--undo"}) == fails(64, {"no earlier refresh token"}));
  });
}

TEST_CASE("a config with another Redis neither sends nor replaces the refresh token in a shared state_dir") {
  FakeGrants issuer;
  const RedisServer redis;
  RedisServer other_redis;
  const Host host("cron", {other_redis.config(), issuer.app()});
  const std::string staging = host.path("staging.toml");
  write_file(staging, read_file(host.config_file()));
  const std::string alone = host.path("alone.toml");
  host.configure({issuer.app()});
  write_file(alone, read_file(host.config_file()));
  host.configure({redis.config(), issuer.app()});
  const std::string first = issuer.authorize(host);

  CHECK(run({wxtoken_binary(), "-c", staging, "refresh"}) == fails(78, {"its own `state_dir`"}));
  CHECK(run({wxtoken_binary(), "-c", staging, "authorize", "books", "-"}, {.input = issuer.log_in()}) == fails(78));
  other_redis.stop();
  CHECK(run({wxtoken_binary(), "-c", staging, "authorize", "books", "-"}, {.input = issuer.log_in()}) == fails(78));
  other_redis.restart();
  CHECK(run({wxtoken_binary(), "-c", alone, "get"}) == fails(78, {"its own `state_dir`"}));
  CHECK(issuer.uses() == 0);

  // The config that it belongs to can move.
  host.configure({other_redis.config(), issuer.app()});
  CHECK(issuer.grant_of(host.token()) == first);
}

}  // namespace
}  // namespace wxtoken::test
