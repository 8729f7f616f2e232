// Refresh tokens while replies, processes, disks and the way to Redis fail.

#include <algorithm>
#include <csignal>

#include "support/both_stores.hpp"
#include "support/grant_scenario.hpp"

namespace wxtoken::test {
namespace {

// With `http_config("1s")`, a command has eight seconds, and a lease is shorter still.
constexpr auto past_every_limit = 9s;

// No file can grow. The messages go through a pipe, which has no such limit.
Result run_with_full_disk(const Strings& command) {
  return run(concat({"bash", "-o", "pipefail", "-c", R"(trap '' XFSZ; (ulimit -f 0; exec "$@") 2>&1 | cat >&2)", "-"},
                    command));
}

bool is_on_disk(const Host& host, const std::string& refresh_token) {
  return std::ranges::any_of(files_under(host.state_dir()), [&](const std::string& file) {
    return file.ends_with(".secret") && contains(read_file(file), refresh_token);
  });
}

TEST_CASE("a host that is cut off from Redis never sends the refresh token, whatever its strategy") {
  FakeGrants issuer({.lifetime = 3s});
  RedisServer redis;
  const Host host("cron", {redis.config() + "retries = 0", fallback_config("fetch"), issuer.app() + always_due});
  issuer.authorize(host);
  (void)host.token();
  redis.stop();

  CHECK(host.run({"refresh"}) == fails(69));
  CHECK(host.run({"refresh", "--force"}) == fails(69));
  let_pass(3s);
  CHECK(host.run({"get"}) == fails(69, {"until Redis is back"}));

  CHECK(issuer.uses() == 1);
}

TEST_CASE("the refresh token is not sent until a replica has confirmed the announcement") {
  FakeGrants issuer;
  RedisServer primary(group_member({}));
  RedisServer replica(group_member({.args = {"--replicaof", "127.0.0.1", std::to_string(primary.port())}}));
  wait_until_replicated(primary, replica);
  const Host host("cron", {redis_config(primary.url(), "2s") + "wait_replicas = 1", issuer.app() + always_due});
  issuer.authorize(host);
  (void)host.token();

  replica.pause();
  CHECK(host.run({"refresh"}) == fails(69, {"replicas confirmed"}));
  CHECK(issuer.uses() == 1);

  replica.resume();
  CHECK(host.run({"refresh"}) == succeeds_silently());
  CHECK(issuer.uses() == 2);
}

TEST_CASE("a host whose disk is full does not send the refresh token") {
  on_both_stores([](const std::string& store) {
    FakeGrants issuer;
    const Host host("cron", {store, issuer.app() + always_due});
    issuer.authorize(host);
    (void)host.token();

    CHECK(run_with_full_disk(host.command({"refresh"})) == fails(69, {host.state_dir()}));
    CHECK(issuer.uses() == 1);

    CHECK(host.run({"refresh"}) == succeeds_silently());
    CHECK(issuer.uses() == 2);
  });
}

TEST_CASE("a tick waits for a slow reply past every other limit, and no other process sends meanwhile") {
  on_both_stores([](const std::string& store) {
    FakeGrants issuer;
    const Host host("cron", {store, http_config("1s"), issuer.app() + always_due});
    issuer.authorize(host);
    const std::string old = host.token();
    const Process tick = start_renewal(issuer, host);

    let_pass(past_every_limit);
    CHECK(host.run({"refresh"}) == succeeds_silently());
    CHECK(host.run({"refresh", "--force"}) == fails(69, {"waits for the reply"}));
    CHECK(host.run({"get"}) == prints(old));
    issuer.release();

    CHECK(tick.wait() == succeeds_silently());
    CHECK(host.token() != old);
    CHECK(issuer.uses() == 2);
    CHECK(host.run({"refresh"}) == succeeds_silently());
    CHECK(issuer.reuses() == 0);
  });
}

TEST_CASE("a reply that arrives while the process is stopped still counts") {
  on_both_stores([](const std::string& store) {
    FakeGrants issuer;
    const Host host("web", {store, http_config("1s"), issuer.app()});
    issuer.authorize(host);
    const Process get = start_renewal(issuer, host, {"get"});

    get.pause();
    issuer.release();
    let_pass(past_every_limit);
    get.resume();

    CHECK(get.wait() == prints("access-0"));
    CHECK(host.run({"refresh", "--force"}) == exits(0));
    CHECK(issuer.reuses() == 0);
  });
}

TEST_CASE("a signal to stop waits for the reply, and then ends the process") {
  for (const int signal : {SIGTERM, SIGINT, SIGHUP}) {
    CAPTURE(signal);
    FakeGrants issuer;
    const RedisServer redis;
    const Host host("cron", {redis.config(), issuer.app()});
    issuer.authorize(host);
    const Process tick = start_renewal(issuer, host);

    tick.signal(signal);
    let_pass(200ms);
    issuer.release();

    CHECK(tick.wait().status == 128 + signal);
    REQUIRE(is_on_disk(host, issuer.refresh_tokens().back()));
    CHECK(host.run({"get"}) == prints("access-0"));
    CHECK(issuer.uses() == 1);
  }
}

TEST_CASE_FIXTURE(TwoHosts, "a reply that cannot reach Redis is on the disk, and a later tick stores it") {
  const Process tick = start_renewal(issuer, a);
  link.refuse();
  issuer.release();
  REQUIRE(eventually([&] { return is_on_disk(a, issuer.refresh_tokens().back()); }));
  SUBCASE("the sender gives up") { CHECK(tick.wait() == exits(69)); }
  SUBCASE("the sender is killed") { tick.kill(); }
  CHECK(b.run({"refresh", "--force"}) == fails(69, {"waits for the reply"}));

  link.restore();
  CHECK(a.run({"refresh"}) == succeeds_silently());

  check_grant_lives();
}

TEST_CASE("after an outage that outlasts the access token, the others give the sender's host time to tick") {
  TwoHosts fleet({.lifetime = 12s});
  const Process tick = start_renewal(fleet.issuer, fleet.a);
  fleet.link.refuse();
  fleet.issuer.release();
  CHECK(tick.wait() == exits(69));
  let_pass(12s);
  fleet.link.restore();

  const Process get = fleet.b.start({"get"});
  const std::string key = fleet.redis.keys("wxtoken-secret:*").at(0);
  REQUIRE(eventually([&] { return !get.running() || Json(fleet.redis.command({"GET", key})).has("/checked_in"); }));
  CHECK(fleet.a.run({"refresh"}) == succeeds_silently());

  CHECK(fleet.issuer.grant_of(get.wait().value()) == fleet.first);
}

TEST_CASE("after a lost reply the refresh token is not sent again while the access token lasts") {
  const std::vector<FakeGrants::Edit> losses{
      lose,
      [](HttpReply& reply) { reply = {"Bad Gateway", 502}; },
      [](HttpReply& reply) { reply.body.resize(reply.body.size() / 2); },
  };
  for (const FakeGrants::Edit& loss : losses) {
    const RedisServer redis;
    for (const std::string& store : {redis.config(), std::string()}) {
      FakeGrants issuer;
      const Host host("cron", {store, issuer.app() + always_due});
      issuer.authorize(host);
      const std::string token = host.token();
      issuer.edit_next_reply(loss);

      for (const Strings& args : {Strings{"refresh"}, Strings{"refresh", "--now"}, Strings{"refresh", "--force"}})
        CHECK(host.run(args) == fails(69, {"was lost"}));

      CHECK(host.run({"get"}) == prints(token));
      const Result status = host.run({"status"});
      CHECK(status == exits(1));
      CHECK(status.out == containing("was lost"));
      CHECK(issuer.uses() == 2);
    }
  }
}

TEST_CASE("after a lost reply the refresh token is tried once when the access token has ended") {
  on_both_stores([](const std::string& store) {
    FakeGrants issuer({.lifetime = 4s});
    const Host host("cron", {store, issuer.app("spared") + setting("account", "spared") + always_due,
                             issuer.app("spent") + setting("account", "spent") + always_due});
    const std::string spared = issuer.authorize(host, "spared");
    issuer.authorize(host, "spent");
    REQUIRE(host.run({"refresh"}) == succeeds_silently());
    issuer.answer_next_with({"{}", 503});
    CHECK(host.run({"refresh", "spared"}) == fails(69));
    issuer.edit_next_reply(lose);
    CHECK(host.run({"refresh", "spent"}) == fails(69));
    let_pass(4s);

    CHECK(issuer.grant_of(host.token({"spared"})) == spared);
    for (int i = 0; i < 2; ++i) CHECK(host.run({"get", "spent"}) == fails(77, {"wxtoken authorize"}));

    CHECK(issuer.uses() == 6);
  });
}

TEST_CASE("inside retry_within a lost reply is asked for again at once") {
  on_both_stores([](const std::string& store) {
    FakeGrants issuer({.forgives = true});
    const Host host("cron", {store, issuer.app() + always_due + setting("retry_within", "30m")});
    const std::string first = issuer.authorize(host);
    (void)host.token();
    issuer.edit_next_reply(lose);

    for (int i = 0; i < 2; ++i) CHECK(host.run({"refresh"}) == succeeds_silently());

    CHECK(issuer.reuses() == 1);
    CHECK(issuer.grant_of(host.token()) == first);
    CHECK(host.run({"status"}) == exits(0));
  });
}

TEST_CASE("inside retry_within a tick asks again for the reply that --force lost, although the token is not due") {
  FakeGrants issuer({.forgives = true});
  const RedisServer redis;
  const Strings config{redis.config(), http_config("1s"), issuer.app() + setting("retry_within", "30m")};
  const Host admin("admin", config);
  const Host cron("cron", config);
  const std::string first = issuer.authorize(admin);
  const std::string old_token = admin.token();
  SUBCASE("on the way") {
    for (int i = 0; i < 3; ++i) issuer.edit_next_reply(lose);
    REQUIRE(admin.run({"refresh", "--force"}) == fails(69));
    CHECK(admin.run({"status"}).out == containing("--now"));
  }
  SUBCASE("with its process") {
    Process force = start_renewal(issuer, admin, {"refresh", "--force"});
    force.kill();
    issuer.release();
  }

  wait_for("the new token", [&] { return cron.run({"refresh"}).status == 0 && cron.token() != old_token; });

  const int uses = issuer.uses();
  CHECK(cron.run({"refresh"}) == succeeds_silently());
  CHECK(issuer.uses() == uses);
  CHECK(issuer.grant_of(cron.token()) == first);
}

TEST_CASE("retry_within counts from the first use") {
  FakeGrants issuer({.forgives = true});
  const Host host("cron", {http_config("1s"), issuer.app() + always_due + setting("retry_within", "3s")});
  issuer.authorize(host);
  (void)host.token();
  for (int i = 0; i < 3; ++i) issuer.edit_next_reply(lose);
  CHECK(host.run({"refresh"}) == fails(69));
  const int uses = issuer.uses();
  let_pass(2s);

  CHECK(host.run({"refresh", "--now"}) == fails(69, {"was lost"}));

  CHECK(issuer.uses() == uses);
}

TEST_CASE("a request to a URL that has moved or is not found has spent nothing, but after other errors it may have") {
  FakeGrants issuer;
  const Host host("cron", {http_config("1s"), issuer.app() + always_due});
  issuer.authorize(host);
  (void)host.token();

  for (const int status : {308, 404}) {
    for (int i = 0; i < 3; ++i) issuer.answer_next_with({"<html></html>", status});
    CHECK(host.run({"refresh"}) == fails(69, {"HTTP " + std::to_string(status)}));
    CHECK(host.run({"refresh", "--now"}) == succeeds_silently());
  }
  HttpReply doubtful;
  SUBCASE("a gateway's timeout") { doubtful = {R"({"error":"request_timeout"})", 408}; }
  SUBCASE("the server's own fault") { doubtful = {R"({"error":"server_error"})", 400}; }
  SUBCASE("a redirect that can follow the work") { doubtful = {"", 303}; }
  issuer.edit_next_reply([&](HttpReply& reply) { reply = doubtful; });
  CHECK(host.run({"refresh"}) == fails(69, {"was lost"}));
  CHECK(issuer.reuses() == 0);
}

TEST_CASE("a request that could not connect has spent nothing") {
  FakeGrants issuer;
  Relay route(issuer.port());
  const Host host("cron", {issuer.app("books", "s3cret", route.port()) + always_due});
  issuer.authorize(host);
  (void)host.token();
  route.refuse();
  CHECK(host.run({"refresh"}) == fails(69, {"cannot reach"}));
  route.restore();

  CHECK(host.run({"refresh", "--now"}) == succeeds_silently());

  CHECK(issuer.uses() == 2);
}

}  // namespace
}  // namespace wxtoken::test
