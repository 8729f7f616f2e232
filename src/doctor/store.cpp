#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "doctor/doctor.hpp"
#include "redis/replicas.hpp"

namespace wxtoken::doctor {
namespace {

using enum Check::Result;

// Every key of ours has a TTL, so the volatile policies evict them too.
Check check_eviction(redis::Connection& node) {
  std::string info;
  if (!best_effort([&] { info = node.call({"INFO", "memory"}).text; })) {
    return {warning, "eviction",
            node.name() + " does not answer INFO: check yourself that its maxmemory-policy is noeviction"};
  }
  const std::string policy = redis::info_field(info, "maxmemory_policy");
  if (policy == "noeviction" || redis::info_field(info, "maxmemory") == "0") {
    return {ok, "eviction", node.name() + " never evicts"};
  }
  return {warning, "eviction",
          fmt::format("{} has the policy {}, so when it is full it may evict tokens and locks: set maxmemory-policy to "
                      "noeviction",
                      node.name(), policy)};
}

void check_replica_commands(redis::Connection& primary, Checks& checks) {
  const std::vector<std::string> missing = redis::missing_replica_commands(primary);
  if (missing.empty()) return;
  checks.push_back({warning, "replicas",
                    fmt::format("{} has no {}, so no replica confirms a write, as with `url`, and a failover may lose "
                                "the newest lock or token: to accept that, set redis.wait_replicas = 0",
                                primary.name(), join(missing, " or "))});
}

void check_nodes(redis::Client& client, Checks& checks) {
  const redis::Options& options = client.options();
  if (options.shape == redis::Options::Shape::sentinel) {
    for (const net::Address& sentinel : options.addresses) {
      redis::Options alone = options;
      alone.addresses = {sentinel};
      try {
        const net::Address primary = redis::Sentinels(alone).primary_address();
        checks.push_back({ok, "redis", fmt::format("Sentinel at {} names {}", sentinel.text(), primary.text())});
      } catch (const Error& error) {
        checks.push_back(
            {warning, "redis", fmt::format("{}; mend that Sentinel, or take it out of `sentinels`", error.what())});
      }
    }
  }
  // A failover can bring any node into use, so each must let us in.
  const std::vector<net::Address> primaries = client.nodes(/*with_replicas=*/false);
  for (const net::Address& address : client.nodes(/*with_replicas=*/true)) {
    const bool has_keys = std::ranges::count(primaries, address) > 0;
    try {
      redis::Connection node(address, options);
      if (options.shape == redis::Options::Shape::cluster) node.call({"PING"});
      checks.push_back(check_eviction(node));
      if (has_keys && options.shape != redis::Options::Shape::single && !options.wait_replicas) {
        check_replica_commands(node, checks);
      }
    } catch (const Error& error) {
      checks.push_back({has_keys ? failed : warning, "redis",
                        fmt::format("{}; every node must be reachable from here", error.what())});
    }
  }
}

Check check_writes(host::Connections& connections) {
  try {
    const std::string key =
        store::named_lock_keys(connections.config().prefix, "doctor-" + real_system().random_id()).queue;
    connections.shared_without_retries().swap(key, std::nullopt, "trial", 1s, store::Durability::confirmed);
    return {ok, "rights", "this user can read and write"};
  } catch (const Error& error) {
    if (connections.config().apps.empty() || connections.config().names_a_secret())
      return {failed, "rights", error.what()};
    return {ok, "rights", "this user can read but not write, which is enough for `get` and `status`"};
  }
}

Check check_clock(const store::Snapshot& sample) {
  const Millis skew = std::chrono::abs(wall_clock() - (real_system().now() - sample.asked) - sample.now);
  if (skew < 5s) return {ok, "clock", "this host and Redis agree"};
  return {
      warning, "clock",
      fmt::format("this host and Redis are {} apart; only Redis's clock decides expiry, but a step in it moves every "
                  "deadline: run NTP on both",
                  format_duration(skew))};
}

}  // namespace

Checks check_store(host::Connections& connections) {
  const config::Config& config = connections.config();
  if (!config.redis) {
    return {{ok, "store", "no [redis], so tokens and locks are shared on this host only"}};
  }
  Checks checks;
  try {
    const store::Snapshot sample = connections.sample();
    checks.push_back({ok, "redis", config.redis->describe() + " answers"});
    checks.push_back(check_clock(sample));
    checks.push_back(check_writes(connections));
    std::ranges::move(check_lasting_secrets(connections), std::back_inserter(checks));
    check_nodes(connections.redis(), checks);
  } catch (const Outage& outage) {
    checks.push_back(
        {failed, "redis", fmt::format("{}; start it, or correct its address under [redis]", outage.what())});
  } catch (const Error& error) {
    checks.push_back({failed, "redis", error.what()});
  }
  return checks;
}

}  // namespace wxtoken::doctor
