#include <cstdio>
#include <filesystem>
#include <future>
#include <map>

#include "bench.hpp"
#include "support/locks.hpp"
#include "support/wait.hpp"

namespace wxtoken::test {
namespace {

void bench_rivals() {
  const RedisServer redis;
  const Host host("web", {redis.config()});
  const std::string client = "http://" + loopback(free_port());
  const std::string peer = "http://" + loopback(free_port());
  const std::string data = "/dev/shm/wxtoken-bench-" + std::to_string(redis.port());
  const Process etcd({"etcd", "--data-dir", data, "--listen-client-urls", client, "--advertise-client-urls", client,
                      "--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster",
                      "default=" + peer});
  wait_for("etcd", [&] { return run({"etcdctl", "--endpoints", client, "endpoint", "health"}).status == 0; });

  std::vector<Contestant> locks{
      {"`wxtoken lock`", wxtoken(host, {"lock", "job", "--wait", "1m", "--", "/bin/true"})},
      {"`etcdctl lock`", commands({{"etcdctl", "--endpoints", client, "lock", "job", "/bin/true"}})},
      {"`flock`, on one host only", commands({{"flock", host.path("flock"), "/bin/true"}})}};
  race("`/bin/true` under a lock", 300, locks);
  for (Contestant& lock : locks) lock.run = crowd(16, 20, lock.run);
  race("16 contenders, 320 jobs", 5, locks);
  std::filesystem::remove_all(data);
}

struct Cost {
  double milliseconds;
  double bytes;
};

double bytes_sent_by(RedisServer& redis) {
  const std::string stats = redis.command({"INFO", "stats"});
  const std::string name = "total_net_output_bytes:";
  return std::stod(stats.substr(stats.find(name) + name.size()));
}

// Of one job, while a queue of `count` waiters is served to its end.
Cost serve_queue(int count) {
  RedisServer redis;
  const Host host("web", {redis.config()});
  const std::string owner = host.run({"lock", "import", "--ttl", "1h"}).value();
  const auto wait = wxtoken(host, {"lock", "import", "--wait", "10m", "--", "/bin/true"});
  auto served = std::async(std::launch::async, crowd(count, 1, wait));
  wait_for("the queue to fill", [&] { return waiters(host) == count; });

  const double bytes_before = bytes_sent_by(redis);
  const auto start = std::chrono::steady_clock::now();
  wxtoken(host, {"unlock", "import", "--owner", owner})();
  served.get();
  const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
  return {time.count() / count, (bytes_sent_by(redis) - bytes_before) / count};
}

void bench_queue() {
  constexpr int rounds = 5;
  std::map<int, std::vector<double>> times;
  std::map<int, std::vector<double>> bytes;
  for (int round = 0; round < rounds; ++round) {
    for (const int count : {100, 1000}) {
      const Cost cost = serve_queue(count);
      times[count].push_back(cost.milliseconds);
      bytes[count].push_back(cost.bytes);
    }
  }
  std::printf("\n| One job of a queue (%d rounds) | ms | ratio | bytes from Redis | ratio |\n", rounds);
  std::printf("|---|--:|--:|--:|--:|\n");
  for (const int count : {100, 1000}) {
    std::printf("| %d waiters | %.2f | %.2f | %.0f | %.2f |\n", count, median(times[count]),
                median(times[count]) / median(times[100]), median(bytes[count]),
                median(bytes[count]) / median(bytes[100]));
  }
}

const Benchmark lock_benchmark("lock", [] {
  bench_rivals();
  bench_queue();
});

}  // namespace
}  // namespace wxtoken::test
