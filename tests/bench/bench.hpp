// What the benchmarks share. Each NAME_bench.cpp registers one, and scripts/bench runs them.
#pragma once

#include "race.hpp"
#include "support/fake_issuer.hpp"
#include "support/host.hpp"
#include "support/redis_server.hpp"

namespace wxtoken::test {

/// Makes `run` known under `name`.
struct Benchmark {
  Benchmark(const char* name, void (*run)());
};

/// Tokens as long as WeChat's.
inline IssuerRules real_tokens() { return {.token_length = 157}; }

/// Where `redis-cli` finds the same token.
inline constexpr const char* plain_key = "access_token";

std::function<void()> wxtoken(const Host& host, const Strings& args);
Strings redis_cli(const RedisServer& server, const Strings& args);

/// Writes "app0", "app1" and so on into the host's apps.d. `more` is further keys for each.
void add_apps(const Host& host, const FakeIssuer& issuer, int count, const std::string& more = "");

}  // namespace wxtoken::test
