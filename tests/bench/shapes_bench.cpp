#include "bench.hpp"
#include "support/redis_cluster.hpp"
#include "support/sentinel_group.hpp"

namespace wxtoken::test {
namespace {

void bench_shapes() {
  const FakeIssuer issuer(real_tokens());
  const auto compare = [&](const std::string& shape, const std::string& config, RedisServer& owner,
                           std::vector<Strings> calls) {
    const Host host("web", {config, issuer.app()});
    owner.command({"SET", plain_key, host.token()});
    race("`get` under " + shape, 300,
         {{"`wxtoken get`", wxtoken(host, {"get"})}, {"`redis-cli`", commands(std::move(calls))}});
  };
  {
    SentinelGroup group;
    compare("Sentinel", group.config(), group.primary(),
            {redis_cli(group.sentinels().front(), {"SENTINEL", "get-master-addr-by-name", SentinelGroup::master_name}),
             redis_cli(group.primary(), {"GET", plain_key})});
  }
  {
    RedisCluster cluster;
    compare("Cluster", cluster.config(), cluster.owner(plain_key),
            {redis_cli(cluster.nodes().front(), {"-c", "GET", plain_key})});
  }
}

const Benchmark benchmark("shapes", bench_shapes);

}  // namespace
}  // namespace wxtoken::test
