// For scenarios in which minutes pass, or a clock is set back.
#pragma once

#include "support/host.hpp"
#include "support/json.hpp"
#include "support/redis_server.hpp"

namespace wxtoken::test {

/// Runs `wxtoken ARGS...` with this host's wall clock, which is the embedded store's, off by `offset`, such as "+61s".
inline Result run_at(const std::string& offset, const Host& host, const Strings& args) {
  return run(concat({"faketime", "--exclude-monotonic", "-f", offset}, host.command(args)));
}

/// Makes a token's record in Redis look `age` older. A negative age is what a step back of Redis's clock leaves.
inline void age_record(RedisServer& redis, const std::string& key, std::chrono::milliseconds age) {
  std::string record = redis.command({"GET", key});
  for (const std::string field : {"/issued_at", "/expires_at", "/ends_by", "/asked_at", "/probed_at", "/alive_until",
                                  "/alive_at", "/debt_at", "/reported_at", "/probe_retry_at"}) {
    const Json json(record);
    if (json.has(field)) record = json.with(field, std::to_string(json.number(field) - age.count()));
  }
  redis.command({"SET", key, record, "EX", "86400"});
}

}  // namespace wxtoken::test
