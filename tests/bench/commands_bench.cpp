#include "bench.hpp"

namespace wxtoken::test {
namespace {

void bench_commands() {
  const FakeIssuer issuer(real_tokens());
  const RedisServer redis;
  for (const bool shared : {true, false}) {
    const std::string store = shared ? redis.config() : "";
    const Host one("one", {store, issuer.app() + "tickets = [\"jsapi\"]\n"});
    const Host many("many", {store});
    add_apps(many, issuer, 1000);
    for (const Host* host : {&one, &many}) wxtoken(*host, {"refresh"})();

    race(shared ? "On Redis" : "On the embedded store", 15,
         {{"`get`", wxtoken(one, {"get"})},
          {"`get --ticket`", wxtoken(one, {"get", "--ticket", "jsapi"})},
          {"`refresh`, idle", wxtoken(one, {"refresh"})},
          {"`refresh --now`", wxtoken(one, {"refresh", "--now"})},
          {"`lock`, then `unlock`", commands({one.command({"lock", "a"}), one.command({"unlock", "a", "--force"})})},
          {"`lock -- /bin/true`", wxtoken(one, {"lock", "--", "/bin/true"})},
          {"`status`", wxtoken(one, {"status"})},
          {"`api`", wxtoken(one, {"api", "/cgi-bin/get_api_domain_ip"})},
          {"`doctor`", wxtoken(one, {"doctor"})},
          {"`refresh`, idle, 1,000 apps", wxtoken(many, {"refresh"})},
          {"`status`, 1,000 apps", wxtoken(many, {"status"})},
          {"`status --history`, 1,000 apps", wxtoken(many, {"status", "--history"})},
          {"`status --locks`, 1,000 apps", wxtoken(many, {"status", "--locks"})},
          {"`doctor`, 1,000 apps", wxtoken(many, {"doctor"})}});
  }
}

const Benchmark benchmark("commands", bench_commands);

}  // namespace
}  // namespace wxtoken::test
