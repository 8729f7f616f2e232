#pragma once

#include <map>

#include "config/config.hpp"
#include "store/file_store.hpp"
#include "store/redis_store.hpp"

namespace wxtoken::ops {

// One thread's stores and connections, as the config describes them. Nothing is opened before it is used.
class Session {
 public:
  Session(const config::Config& config, Log log);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  [[nodiscard]] const config::Config& config() const { return config_; }
  [[nodiscard]] const Log& log() const { return log_; }

  // Redis, or else the embedded store.
  store::Store& shared();
  store::Store& embedded() { return embedded_; }
  // Null without Redis.
  store::RedisStore* redis() { return redis_ ? &*redis_ : nullptr; }
  // The same Redis in another database, or `shared`.
  store::Store& database(std::optional<std::int64_t> db);
  // Reads a key that never exists, to learn whether the shared store answers and what its clock says.
  store::Snapshot sample();

  token::Stores stores();
  net::Http& http() { return http_; }

  // With a cause, the next errand goes straight to the local copies. A Cluster may have lost only one shard, so there
  // it first tries its own keys, briefly.
  void expect_outage(std::optional<std::string> cause);

 private:
  const config::Config& config_;
  Log log_;
  store::FileStore embedded_;
  store::FileStore copies_;
  std::optional<store::RedisStore> redis_;
  std::optional<store::Breaker> breaker_;
  std::map<std::int64_t, store::RedisStore> databases_;
  net::Http http_;
  std::optional<std::string> outage_;
};

}  // namespace wxtoken::ops
