#include <filesystem>

#include "bench.hpp"
#include "support/wait.hpp"

namespace wxtoken::test {
namespace {

void bench_lock() {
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

const Benchmark benchmark("lock", bench_lock);

}  // namespace
}  // namespace wxtoken::test
