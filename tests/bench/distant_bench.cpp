// What a distant Redis costs.

#include <filesystem>
#include <iostream>

#include "bench.hpp"
#include "support/relay.hpp"

namespace wxtoken::test {
namespace {

constexpr const char* publishes = "publish = [{ key = 'app:token' }]\n";

void count_round_trips() {
  const FakeIssuer issuer(real_tokens());
  RedisServer redis;
  Relay relay(redis.port());
  const std::string store = redis_config(relay.url("redis"));
  const Host classic("cron",
                     {store, issuer.app({.provider = "wechat-classic"}) + publishes + setting("renew_every", "1ms")});
  const Host stable("cron", {store, issuer.app() + "publish = [{ key = 'stable:token' }]"});
  const auto count = [&](const char* what, const Host& host, const Strings& args) {
    const int before = relay.round_trips();
    wxtoken(host, args)();
    std::cout << "| " << what << " | " << relay.round_trips() - before << " |\n";
  };
  wxtoken(classic, {"refresh"})();
  wxtoken(stable, {"refresh"})();

  std::cout << "### Round trips to Redis, with one published key\n\n| | Round trips |\n|---|--:|\n";
  count("a warm `get`", stable, {"get"});
  count("an idle `refresh`", stable, {"refresh"});
  count("a renewal of a classic token", classic, {"refresh"});
  count("`refresh --now`, with its probe", stable, {"refresh", "--now"});
  stable.configure({store, issuer.app() + setting("renew_every", "1ms") + "publish = [{ key = 'stable:token' }]"});
  count("asking again, as `refresh --now` does before its probe", stable, {"refresh"});
  std::cout << '\n';
}

void bench_distant() {
  count_round_trips();

  const FakeIssuer issuer(real_tokens());
  RedisServer redis;
  Relay relay(redis.port());
  relay.delay(25ms);
  const Host host("cron", {redis_config(relay.url("redis"))});
  add_apps(host, issuer, 1000, "tickets = ['jsapi']\n");
  const auto forget = [&] {
    redis.command({"FLUSHALL"});
    std::filesystem::remove_all(host.state_dir());
  };
  race("1,000 apps with a ticket each, and Redis 50 ms away: cold", 1,
       {{"`refresh`", wxtoken(host, {"refresh"}), forget}});
  race("The same, idle", 3, {{"`refresh`", wxtoken(host, {"refresh"})}});
}

const Benchmark benchmark("distant", bench_distant);

}  // namespace
}  // namespace wxtoken::test
