#include <algorithm>
#include <filesystem>
#include <map>

#include "bench.hpp"

namespace wxtoken::test {
namespace {

void bench_scale() {
  FakeIssuer issuer(real_tokens());
  issuer.delay(50ms);
  RedisServer redis;
  std::map<int, Host> hosts;
  for (const int apps : {1, 1000, 10'000})
    add_apps(hosts.try_emplace(apps, "cron", Strings{redis.config()}).first->second, issuer, apps);
  const auto forget = [&] {
    redis.command({"FLUSHALL"});
    for (const auto& host : hosts) std::filesystem::remove_all(host.second.state_dir());
  };
  const auto tick = [&](int apps) { return wxtoken(hosts.at(apps), {"refresh"}); };
  std::vector<Strings> one_by_one(1000);
  std::ranges::generate(
      one_by_one, [&, i = 0]() mutable { return hosts.at(1000).command({"refresh", "app" + std::to_string(i++)}); });

  race("A cold `refresh`, issuer at 50 ms", 1,
       {{"1,000 apps", tick(1000), forget},
        {"1,000 apps, one at a time", commands(one_by_one), forget},
        {"10,000 apps", tick(10'000), forget}});
  for (const int apps : {1000, 10'000}) {
    forget();
    weigh("a cold `refresh` of " + std::to_string(apps) + " apps", hosts.at(apps).command({"refresh"}));
  }
  race("An idle `refresh`", 21, {{"1 app", tick(1)}, {"1,000 apps", tick(1000)}, {"10,000 apps", tick(10'000)}});
}

const Benchmark benchmark("scale", bench_scale);

}  // namespace
}  // namespace wxtoken::test
