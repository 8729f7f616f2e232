// `lock --wait`: first come, first served.

#include "support/both_stores.hpp"
#include "support/locks.hpp"
#include "support/scenario.hpp"

namespace wxtoken::test {
namespace {

Strings queued(const std::string& script) { return locked_script(script, {"--wait", "1m"}); }

// Five waiters queue behind a job, and each writes down its place. Returns what they wrote.
std::string order_of_service(const Host& host) {
  const RunningJob holder(host);
  std::vector<Process> line;
  for (const std::string place : {"1", "2", "3", "4", "5"}) {
    line.push_back(start_waiter(host, queued("printf " + place + " >>" + holder.path("order"))));
  }
  CHECK(holder.finish() == succeeds_silently());
  for (const Process& waiter : line) CHECK(waiter.wait() == succeeds_silently());
  return read_file(holder.path("order"));
}

TEST_CASE("waiters are served in order of arrival") {
  on_both_stores([](const std::string& store) { CHECK(order_of_service(Host("web", {store})) == "12345"); });
}

TEST_CASE("waiters are served in order by a Redis that refuses pub/sub") {
  RedisServer redis;
  redis.command({"ACL", "SETUSER", "default", "-@pubsub"});
  CHECK(order_of_service(Host("web", {redis.config()})) == "12345");
}

TEST_CASE("freeing a lock rings the bell that the next waiter listens to") {
  RedisServer redis;
  Relay relay(redis.port());
  const Host holder("a", {redis_config(relay.url("redis"))});
  const Host other("b", {redis.config()});
  const RunningJob job(holder);
  const Process waiter = start_waiter(other, queued("true"));
  Strings channels;
  REQUIRE(eventually([&] { return !(channels = lines(redis.command({"PUBSUB", "CHANNELS"}))).empty(); }));

  CHECK(job.finish() == succeeds_silently());

  CHECK(relay.sent() == containing("PUBLISH"));
  CHECK(relay.sent() == containing(channels.front()));
  CHECK(waiter.wait() == succeeds_silently());
}

TEST_CASE("a newcomer cannot jump the queue while the lock passes to the next in line") {
  const Host host("web", {});
  const std::string owner = host.run({"lock", "import"}).value();
  const Process waiter = start_waiter(host, queued("echo served"));
  waiter.pause();

  REQUIRE(host.run({"unlock", "import", "--owner", owner}) == exits(0));

  CHECK(host.run({"lock", "import"}) == fails(75, {"next in line", "1 waiting"}));
  waiter.resume();
  CHECK(waiter.wait() == prints("served"));
}

TEST_CASE("a killed waiter costs the others one turn of under 2 s") {
  on_both_stores([](const std::string& store) {
    const Host host("web", {store});
    const std::string owner = host.run({"lock", "import"}).value();
    start_waiter(host, queued("true")).kill();
    const Process second = start_waiter(host, queued("echo served"));
    second.pause();  // so that the turn ends by the clock alone, however slow the machine

    REQUIRE(host.run({"unlock", "import", "--owner", owner}) == exits(0));
    let_pass(2s);

    CHECK(waiters(host) < 2);
    second.resume();
    CHECK(second.wait() == prints("served"));
    CHECK(host.run({"lock", "import"}) == exits(0));
  });
}

TEST_CASE("a waiter whose time runs out is told who has the lock, and leaves the queue") {
  on_both_stores([](const std::string& store) {
    const Host host("web", {store});
    REQUIRE(host.run({"lock", "import", "--desc", "nightly prices"}) == exits(0));

    CHECK(host.run(locked_script("echo ran", {"-w", "300ms"})) == fails(75, {"nightly prices"}));
    CHECK(waiters(host) == 0);
  });
}

TEST_CASE("a waiter that is signalled leaves the queue and runs nothing") {
  on_both_stores([](const std::string& store) {
    const Host host("web", {store});
    REQUIRE(host.run({"lock", "import"}) == exits(0));
    for (const int signal : {SIGTERM, SIGINT, SIGHUP, SIGQUIT}) {
      const Process waiter = start_waiter(host, queued("echo ran"));

      waiter.signal(signal);

      CHECK(waiter.wait() == exits(128 + signal));
      CHECK(waiter.out().empty());
      CHECK(waiters(host) == 0);
    }
  });
}

TEST_CASE("a waiter takes over a lease that runs out, and prints its owner id") {
  on_both_stores([](const std::string& store) {
    const Host host("web", {store});
    REQUIRE(host.run({"lock", "import", "--ttl", "500ms"}) == exits(0));

    const std::string owner = host.run({"lock", "import", "--wait", "30s"}).value();

    CHECK(host.run({"unlock", "import", "--owner", owner}) == succeeds_silently());
  });
}

TEST_CASE("a waiter sits out an outage, and queues again if the queue was lost") {
  RedisServer redis;
  Relay relay(redis.port());
  const Host near("a", {redis.config()});
  const Host far("b", {redis_config(relay.url("redis"))});
  const RunningJob job(near);
  const Process waiter = start_waiter(far, queued("echo served"));
  REQUIRE(eventually([&] { return contains(relay.sent(), "SUBSCRIBE"); }));

  relay.refuse();
  redis.command({"DEL", import_queue_key});
  let_pass(1s);
  relay.restore();

  CHECK(eventually([&] { return waiters(near) == 1; }));
  CHECK(job.finish() == succeeds_silently());
  CHECK(waiter.wait() == prints("served"));
}

TEST_CASE("a distant waiter gives up on time although others always change the queue before it can") {
  RedisServer redis;
  Relay relay(redis.port());
  const Host near("a", {redis.config()});
  const Host far("b", {redis_config(relay.url("redis"))});
  REQUIRE(near.run({"lock", "import"}) == exits(0));
  const Process first = start_waiter(near, queued("true"));
  const Json queue(redis.command({"GET", import_queue_key}));
  relay.delay(200ms);

  const Process waiter = far.start({"lock", "import", "--wait", "1s"});

  int changes = 0;
  REQUIRE(eventually([&] {
    redis.command({"SET", import_queue_key, queue.with("/changes", std::to_string(++changes))});
    return !waiter.running();
  }));
  CHECK(waiter.wait() == fails(75));
}

TEST_CASE("with 200 waiters, a holder 50 ms from Redis keeps its lease, and then all are served") {
  const RedisServer redis;
  Relay relay(redis.port());
  relay.delay(50ms);
  const Host far("a", {redis_config(relay.url("redis"))});
  const Host near("b", {redis.config()});
  const RunningJob job(far, {"--ttl", "5s"});

  std::vector<Process> crowd;
  crowd.reserve(200);
  for (int i = 0; i < 200; ++i) crowd.push_back(near.start({"lock", "import", "--wait", "5m", "--", "true"}));
  REQUIRE(eventually([&] { return waiters(near) == 200; }, 3 * patience));
  let_pass(5s);

  CHECK(waiters(near) == 200);
  CHECK(job.finish() == succeeds_silently());
  for (const Process& waiter : crowd) CHECK(waiter.wait() == succeeds_silently());
}

TEST_CASE("a lock and its queue leave nothing in Redis for more than a few minutes") {
  RedisServer redis;
  order_of_service(Host("web", {redis.config()}));

  REQUIRE_FALSE(redis.keys().empty());
  for (const std::string& key : redis.keys()) {
    const int seconds_left = std::stoi(redis.command({"TTL", key}));
    CHECK(seconds_left != -1);
    CHECK(seconds_left < 180);
  }
}

TEST_CASE("a free lock is not called busy because its old record expires just as it is taken") {
  RedisServer redis;
  Relay relay(redis.port());
  const Host host("web", {redis_config(relay.url("redis"))});
  REQUIRE(host.run(locked_script("true")) == exits(0));
  relay.stall_request("deadline");
  const Process next = host.start(locked_script("echo ran"));
  REQUIRE(eventually([&] { return relay.caught() == 1; }));

  redis.command({"DEL", import_lock_key});
  relay.restore();

  CHECK(next.wait() == prints("ran"));
}

TEST_CASE("a queue lasts two minutes, and a live waiter keeps it from running out") {
  RedisServer redis;
  const Host host("web", {redis.config()});
  REQUIRE(host.run({"lock", "import"}) == exits(0));
  const Process waiter = start_waiter(host, {"lock", "import", "--wait", "24h"});
  const auto ttl = [&] { return std::stol(redis.command({"TTL", import_queue_key})); };
  CHECK(ttl() <= 120);

  redis.command({"EXPIRE", import_queue_key, "50"});

  CHECK(eventually([&] { return ttl() > 60; }, 10s));
}

TEST_CASE("a long queue is served in order, without those who left it, from a record that stays small") {
  RedisServer redis;
  const Host host("web", {redis.config()});
  const RunningJob holder(host);
  std::vector<Process> line;
  line.reserve(40);
  std::size_t size_at_20 = 0;
  for (int place = 0; place < 40; ++place) {
    line.push_back(start_waiter(host, queued("echo " + std::to_string(place) + " >>" + holder.path("order"))));
    if (place == 20) size_at_20 = redis.command({"GET", import_queue_key}).size();
  }
  CHECK(redis.command({"GET", import_queue_key}).size() < size_at_20 + 10);

  Strings expected;
  for (std::size_t place = 0; place < line.size(); ++place) {
    if (place % 13 == 0) {
      line[place].signal(SIGTERM);
      CHECK(line[place].wait() == exits(128 + SIGTERM));
    } else {
      expected.push_back(std::to_string(place));
    }
  }
  CHECK(waiters(host) == 36);
  CHECK(holder.finish() == succeeds_silently());

  CHECK(line[38].wait() == succeeds_silently());
  CHECK(lines(read_file(holder.path("order"))) == expected);
}

TEST_CASE("--wait rides out a Redis that is stalled or full of clients at the start") {
  RedisServer redis;
  Relay relay(redis.port());
  const Host host("web", {redis_config(relay.url("redis"), "200ms")});
  std::optional<Process> only_client;
  SUBCASE("stalled") { relay.blackhole(); }
  SUBCASE("full") {
    const Strings fill = {"CONFIG SET maxclients 1", "BLPOP nothing 0", ""};
    only_client.emplace(Strings{"redis-cli", "-s", redis.socket_path()}, RunOptions{.input = join(fill, "\n")});
    REQUIRE(eventually([&] { return contains(only_client->out(), "OK"); }));
  }

  const Process waiter = host.start(queued("echo served"));
  CHECK(host.run(locked_script("echo ran", {"--wait", "4s"})) == fails(69, {"Redis"}));
  only_client.reset();
  relay.restore();

  CHECK(waiter.wait() == prints("served"));
}

TEST_CASE("a waiter can be interrupted before Redis has ever answered") {
  const RedisServer redis;
  Relay relay(redis.port());
  relay.blackhole();
  const Host host("web", {redis_config(relay.url("redis"), "200ms")});
  const Process waiter = host.start(locked_script("echo ran", {"--wait", "1h"}));
  REQUIRE(eventually([&] { return relay.connections() > 0; }));

  waiter.signal(SIGTERM);

  CHECK(waiter.wait() == exits(128 + SIGTERM));
}

}  // namespace
}  // namespace wxtoken::test
