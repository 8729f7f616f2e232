// A job never outlives its lease, and is not stopped for trouble that passes in time.

#include "support/both_stores.hpp"
#include "support/locks.hpp"
#include "support/scenario.hpp"
#include "support/sentinel_group.hpp"

namespace wxtoken::test {
namespace {

// One stays in the job's process group, one has a group of its own, and one is an orphan with a session of its own.
constexpr const char* stubborn_grandchild =
    "trap '' TERM; sleep 120 & bash -mc 'sleep 120 & wait' & setsid -f sleep 120; trap - TERM";

// The next holder's job fails if anything of `job` is left when it starts.
Process queue_successor(const Host& host, const RunningJob& job) {
  REQUIRE_FALSE(job.is_gone());
  return start_waiter(host, concat({"lock", "import", "--wait", "30s", "--"}, job.gone_check()));
}

void wait_for_renewal(RedisServer& redis) {
  const auto deadline = [&] { return Json(redis.command({"GET", import_lock_key})).number("/deadline"); };
  const std::int64_t before = deadline();
  wait_for("the lease to be renewed", [&] { return deadline() > before; });
}

void signal_watchdog(const RunningJob& job, int signal) {
  const std::string wrapper = std::to_string(job.wrapper().pid());
  for (const std::string& child : split(read_file("/proc/" + wrapper + "/task/" + wrapper + "/children"), ' ')) {
    if (read_file("/proc/" + child + "/comm") == "lock-watchdog\n") ::kill(std::stoi(child), signal);
  }
}

TEST_CASE("when the holder is cut off from Redis, a grandchild that ignores TERM is dead before the next job starts") {
  const RedisServer redis;
  Relay relay(redis.port());
  // The timeout is longer than the lease, so the wrapper is still waiting for a reply when the job must be stopped.
  const Host holder("a", {redis_config(relay.url("redis"), "20s")});
  const Host other("b", {redis.config()});
  const RunningJob job(holder, {"--ttl", "4s"}, stubborn_grandchild);
  const Process successor = queue_successor(other, job);

  SUBCASE("by a partition") { relay.blackhole(); }
  SUBCASE("by refused connections") { relay.refuse(); }

  CHECK(successor.wait() == succeeds_silently());
  relay.refuse();
  CHECK(job.wrapper().wait() == fails(76, {"import", "could not be renewed"}));
}

TEST_CASE("when the holder is killed, a grandchild that ignores TERM is dead before the next job starts") {
  on_both_stores([](const std::string& store) {
    const Host host("web", {store});
    const RunningJob job(host, {"--ttl", "3s"}, stubborn_grandchild);
    const Process successor = queue_successor(host, job);

    ::kill(-job.wrapper().pid(), SIGKILL);

    CHECK(successor.wait() == succeeds_silently());
  });
}

TEST_CASE("when the holder is stopped, a grandchild that ignores TERM is dead before the next job starts") {
  on_both_stores([](const std::string& store) {
    const Host host("web", {store});
    const RunningJob job(host, {"--ttl", "4s"}, stubborn_grandchild);
    const Process successor = queue_successor(host, job);

    job.wrapper().pause();

    CHECK(successor.wait() == succeeds_silently());
    REQUIRE(host.run({"lock", "import"}) == exits(0));
    job.wrapper().resume();
    CHECK(job.wrapper().wait() == fails(76, {"could not be renewed"}));
    CHECK(is_locked(host));
  });
}

TEST_CASE("a job that has to be stopped gets TERM first, and time to clean up") {
  const Host host("web", {});
  const RunningJob job(host, {}, "trap 'sleep 0.2; : >cleaned; exit' TERM");

  job.wrapper().kill();

  REQUIRE(eventually([&] { return job.is_gone(); }));
  CHECK(file_exists(job.path("cleaned")));
}

TEST_CASE("a job is not left to run without its watchdog") {
  const Host host("web", {});
  const RunningJob job(host, {}, stubborn_grandchild);

  signal_watchdog(job, SIGKILL);

  CHECK(job.wrapper().wait() == fails(76, {"watchdog"}));
  CHECK(job.is_gone());
}

TEST_CASE("a lock that is evicted during a job stops the job, and is not recreated") {
  RedisServer redis;
  const Host host("web", {redis.config()});
  const RunningJob job(host, {"--ttl", "4s"}, stubborn_grandchild);

  redis.command({"DEL", import_lock_key});

  CHECK(job.wrapper().wait() == fails(76, {"evicted"}));
  CHECK(job.is_gone());
  CHECK(redis.keys().empty());
}

TEST_CASE("a job whose lock is freed by force is stopped, and leaves the next holder's lock alone") {
  on_both_stores([](const std::string& store) {
    const Host host("web", {store});
    const RunningJob job(host, {"--ttl", "4s"});

    REQUIRE(host.run({"unlock", "import", "--force"}) == exits(0));
    const std::string next = host.run({"lock", "import"}).value();

    CHECK(job.wrapper().wait() == fails(76, {"freed"}));
    CHECK(host.run({"unlock", "import", "--owner", next}) == succeeds_silently());
  });
}

TEST_CASE("a job that ends before it learns that its lock was lost still exits 76") {
  const Host host("web", {});
  const RunningJob job(host);

  REQUIRE(host.run({"unlock", "import", "--force"}) == exits(0));

  CHECK(job.finish() == fails(76, {"lost"}));
}

TEST_CASE("a job rides out a connection that drops, loses a reply, stalls or is refused") {
  RedisServer redis;
  Relay relay(redis.port());
  const Host host("web", {redis_config(relay.url("redis"), "1s")});
  const RunningJob job(host, {"--ttl", "10s"});

  relay.cut();
  relay.drop_reply_to("deadline");
  wait_for_renewal(redis);
  REQUIRE(eventually([&] { return relay.caught() == 1; }));

  relay.blackhole();
  let_pass(3500ms);
  relay.refuse();
  let_pass(500ms);
  relay.restore();
  wait_for_renewal(redis);

  CHECK(job.finish() == succeeds_silently());
  CHECK_FALSE(is_locked(host));
}

TEST_CASE("a job rides out the death of the primary under Sentinel") {
  SentinelGroup group;
  const Host host("web", {group.config()});
  const RunningJob job(host);

  group.wait_for_replicas();
  group.fail_over();

  wait_for_renewal(group.primary());
  CHECK(host.run({"lock", "import"}) == fails(75));
  CHECK(job.finish() == succeeds_silently());
  CHECK_FALSE(is_locked(host));
}

// The old primary goes on taking writes for some seconds, and all of them are lost.
TEST_CASE("after SENTINEL FAILOVER a job turns to the new primary") {
  SentinelGroup group;
  const Host host("web", {group.config()});
  const RunningJob job(host);
  const int old_primary = group.primary().port();
  let_pass(1s);  // for as long as a Sentinel's answer is trusted

  group.wait_for_replicas();
  group.sentinels().front().command({"SENTINEL", "FAILOVER", SentinelGroup::master_name});
  REQUIRE(eventually([&] { return group.primary().port() != old_primary; }));

  SUBCASE("to renew its lease") { wait_for_renewal(group.primary()); }
  SUBCASE("to unlock, if it ends before the next renewal") {}

  CHECK(job.finish() == succeeds_silently());
  CHECK_FALSE(is_locked(host));
}

TEST_CASE("a job that ends while Redis is down keeps its exit status, with a note on its lock") {
  RedisServer redis;
  const Host host("web", {redis.config()});
  const RunningJob job(host);

  redis.kill();

  CHECK(job.finish() == fails(0, {"run out", "Redis"}));
}

TEST_CASE("when the reply to freeing a lock is lost, the job still counts as guarded") {
  const RedisServer redis;
  Relay relay(redis.port());
  const Host host("web", {redis_config(relay.url("redis"))});
  const RunningJob job(host);

  relay.drop_reply_to("deadline");

  CHECK(job.finish() == succeeds_silently());
  CHECK(relay.caught() == 1);
  CHECK_FALSE(is_locked(host));
}

TEST_CASE("a job is stopped although its watchdog is frozen") {
  const Host host("web", {});
  const RunningJob job(host, {"--ttl", "4s"});
  signal_watchdog(job, SIGSTOP);

  REQUIRE(host.run({"unlock", "import", "--force"}) == exits(0));

  CHECK(job.wrapper().wait() == exits(76));
  CHECK(job.is_gone());
}

TEST_CASE("--hold is kept although Redis is away when the job ends") {
  RedisServer redis;
  Relay relay(redis.port());
  const Host host("web", {redis_config(relay.url("redis"))});
  const RunningJob job(host, {"--hold", "1h"});
  relay.drop_request("EVAL", 8);

  CHECK(job.finish() == succeeds_silently());

  CHECK(std::stol(redis.command({"TTL", import_lock_key})) > 3000);
}

}  // namespace
}  // namespace wxtoken::test
