#include "bench.hpp"
#include "support/relay.hpp"

namespace wxtoken::test {
namespace {

void bench_get() {
  const FakeIssuer issuer(real_tokens());
  RedisServer redis;
  Relay silent(redis.port());
  const Host host("web", {redis.config(), issuer.app()});
  const Host crowded("crowded", {redis.config()});
  const Host embedded("embedded", {issuer.app()});
  const Host cut_off("cut-off", {redis_config(silent.url("redis"), "1s"), issuer.app()});
  add_apps(crowded, issuer, 1000);
  redis.command({"SET", plain_key, host.token()});
  for (const Host* warm : {&embedded, &cut_off}) static_cast<void>(warm->token());
  silent.blackhole();

  race("A warm `get`", 1000,
       {{"`wxtoken get`", wxtoken(host, {"get"})},
        {"`redis-cli GET`", commands({redis_cli(redis, {"GET", plain_key})})},
        {"the floor: connect, GET, exit", commands({{WXTOKEN_FLOOR, std::to_string(redis.port()), plain_key}})},
        {"`get` with 1,000 apps in `apps.d`", wxtoken(crowded, {"get", "app500"})},
        {"`get`, Redis silent and the breaker open", wxtoken(cut_off, {"get"})},
        {"`get --local`", wxtoken(host, {"get", "--local"})},
        {"`get` on the embedded store", wxtoken(embedded, {"get"})}});
  weigh("a warm `get`", host.command({"get"}));
}

const Benchmark benchmark("get", bench_get);

}  // namespace
}  // namespace wxtoken::test
