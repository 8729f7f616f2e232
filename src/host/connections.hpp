#pragma once

#include <map>

#include "config/config.hpp"
#include "host/other_redis.hpp"
#include "net/http.hpp"
#include "store/file_store.hpp"
#include "store/redis_store.hpp"
#include "token/connections.hpp"

namespace wxtoken::host {

// One thread's real stores and issuers, as the config describes them. Nothing is opened before it is used.
class Connections final : public token::Connections {
 public:
  Connections(const config::Config& config, Log log);
  Connections(const Connections&) = delete;
  Connections& operator=(const Connections&) = delete;

  [[nodiscard]] const token::Process& process() const override { return *process_; }
  System& system() override { return real_system(); }
  store::Store& database(std::optional<std::int64_t> db) override;
  store::Store& other_redis(const std::string& name, std::optional<std::int64_t> db) override;
  std::unique_ptr<store::Store> open_shared(LocalTime retry_until) override;
  store::Store* copies() override;
  store::Breaker* breaker() override { return breaker_ ? &*breaker_ : nullptr; }
  store::Store& secret_files() override { return secrets_; }
  std::unique_ptr<issuer::Issuer> issuer_of(const token::Credential& credential) override;
  void in_parallel(std::size_t threads, const std::function<void(token::Connections&)>& work) override;

  [[nodiscard]] const config::Config& config() const { return config_; }
  [[nodiscard]] const Log& log() const { return process_->log; }

  // Redis, or else the embedded store.
  store::Store& shared() { return database(std::nullopt); }
  // For what this host notes about itself, with or without Redis.
  store::Store& notes() { return copies_; }
  // `shared` for a report, which should not sit out a failover.
  store::Store& shared_without_retries();
  store::Store& embedded() { return embedded_; }
  // The config must have a Redis.
  redis::Client& redis() { return open_database(config_.redis.value().db).client; }
  net::Http& http() { return http_; }

  // Reads a key that never exists, to learn whether the shared store answers and what its clock says.
  store::Snapshot sample();

 private:
  struct Database {
    explicit Database(redis::Options options) : client(std::move(options)) {}

    redis::Client client;
    store::RedisStore store{client};
    store::RedisStore without_retries{client, store::no_retries};
  };

  Connections(const config::Config& config, std::shared_ptr<const token::Process> process,
              std::shared_ptr<KnownOutages> outages);
  Database& open_database(std::int64_t db);

  const config::Config& config_;
  std::shared_ptr<const token::Process> process_;
  std::shared_ptr<KnownOutages> outages_;
  store::FileStore embedded_;
  store::FileStore copies_;
  store::FileStore secrets_;
  std::optional<store::Breaker> breaker_;
  std::map<std::int64_t, Database> databases_;
  std::map<std::pair<std::string, std::int64_t>, OtherRedis> other_databases_;
  net::Http http_;
};

}  // namespace wxtoken::host
