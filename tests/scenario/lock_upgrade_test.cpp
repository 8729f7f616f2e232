// Hosts are upgraded one at a time, so the released binary and this one share locks and queues.

#include "support/locks.hpp"
#include "support/scenario.hpp"

namespace wxtoken::test {
namespace {

struct Fleet {
  RedisServer redis;
  Host old{"old", {redis.config()}};
  Host upgraded{"new", {redis.config()}};

  Fleet() { old.use_released_binary(); }
};

TEST_CASE_FIXTURE(Fleet, "each version is refused while the other holds or keeps the lock") {
  for (const auto& [holder, other] : {std::pair{&old, &upgraded}, std::pair{&upgraded, &old}}) {
    const RunningJob job(*holder, {"--once", "1h"});
    CHECK(other->run({"lock", "import"}) == fails(75, {"held by", "on " + holder->name()}));
    CHECK(job.finish() == succeeds_silently());
    CHECK(other->run({"lock", "import"}) == fails(75));
    CHECK(other->run({"unlock", "import", "--force"}) == exits(0));
  }
  REQUIRE(old.run({"lock", "import"}) == exits(0));
  CHECK(upgraded.run({"lock", "import"}) == fails(75, {"held by"}));
}

TEST_CASE_FIXTURE(Fleet, "waiters of both versions are served in order of arrival") {
  const RunningJob job(old);
  std::vector<Process> line;
  for (const std::string place : {"1", "2", "3", "4", "5", "6"}) {
    const Strings args = locked_script("printf " + place + " >>" + job.path("order"), {"--wait", "1m"});
    line.push_back(start_waiter(line.size() % 2 == 0 ? upgraded : old, args));
  }

  CHECK(job.finish() == succeeds_silently());

  for (const Process& waiter : line) CHECK(waiter.wait() == succeeds_silently());
  CHECK(read_file(job.path("order")) == "123456");
}

TEST_CASE_FIXTURE(Fleet, "a crowd of both versions that increments a file under the lock loses no update") {
  write_file(old.path("count"), "0\n");
  const Strings increment = locked_script("read n <count; sleep 0.01; echo $((n + 1)) >count", {"--wait", "1m"});
  const RunningJob job(upgraded);
  std::vector<Process> crowd;
  crowd.reserve(60);
  for (int i = 0; i < 60; ++i) {
    crowd.push_back((i % 3 == 0 ? old : upgraded).start(increment, {.directory = old.path("")}));
  }
  REQUIRE(eventually([&] { return waiters(upgraded) == 60; }));

  CHECK(job.finish() == succeeds_silently());

  for (const Process& worker : crowd) CHECK(worker.wait() == succeeds_silently());
  CHECK(read_file(old.path("count")) == "60\n");
}

}  // namespace
}  // namespace wxtoken::test
