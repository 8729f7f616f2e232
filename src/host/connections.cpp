#include "host/connections.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <future>

#include "base/file.hpp"
#include "issuer/http_issuer.hpp"

namespace wxtoken::host {

namespace {

// How many threads the limit on descriptors has room for. Each has connections to Redis and to issuers, and a few
// files.
std::size_t threads_with_descriptors(const config::Config& config) {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  const Fd lowest_free{::dup(STDERR_FILENO)};
  if (!lowest_free) return 1;
  const bool is_cluster = config.redis && config.redis->shape == redis::Options::Shape::cluster;
  const std::size_t each = 12 + (is_cluster ? std::max<std::size_t>(config.redis->addresses.size(), 8) : 0);
  return (limit.rlim_cur - static_cast<std::size_t>(lowest_free.get())) / each;
}

}  // namespace

using Contents = store::FileStore::Contents;

Connections::Connections(const config::Config& config, Log log)
    : Connections(config,
                  std::make_shared<token::Process>(
                      config.host, ::getpid(), std::move(log), config.strategy, config.redis.has_value(),
                      config.redis && config.redis->shape == redis::Options::Shape::cluster,
                      config.redis ? config.redis->describe() : "", config.file),
                  std::make_shared<KnownOutages>()) {}

Connections::Connections(const config::Config& config, std::shared_ptr<const token::Process> process,
                         std::shared_ptr<KnownOutages> outages)
    : config_(config),
      process_(std::move(process)),
      outages_(std::move(outages)),
      embedded_(config.state_dir, Contents::original),
      copies_(config.state_dir, Contents::copies),
      secrets_(config.state_dir, Contents::secrets),
      http_(config.http) {
  if (config.redis) breaker_.emplace(copies_, real_system(), config.redis->describe(), config.breaker);
}

store::Store& Connections::database(std::optional<std::int64_t> db) {
  if (!config_.redis) return embedded_;
  return open_database(db.value_or(config_.redis->db)).store;
}

store::Store& Connections::other_redis(const std::string& name, std::optional<std::int64_t> db) {
  const auto& server = config_.publish_redis.at(name);
  if (const auto* error = std::get_if<Error>(&server)) throw OtherRedis::failure(name, *error);
  redis::Options options = std::get<redis::Options>(server);
  options.db = db.value_or(options.db);
  return other_databases_.try_emplace({name, options.db}, name, options, *outages_).first->second;
}

store::Store& Connections::shared_without_retries() {
  if (!config_.redis) return embedded_;
  return open_database(config_.redis->db).without_retries;
}

Connections::Database& Connections::open_database(std::int64_t db) {
  if (const auto open = databases_.find(db); open != databases_.end()) return open->second;
  redis::Options options = config_.redis.value();
  options.db = db;
  return databases_.try_emplace(db, std::move(options)).first->second;
}

std::unique_ptr<store::Store> Connections::open_shared(LocalTime retry_until) {
  if (!config_.redis) return std::make_unique<store::FileStore>(config_.state_dir, Contents::original);
  return std::make_unique<store::RedisStore>(redis(), retry_until);
}

store::Store* Connections::copies() {
  return config_.redis && config_.strategy != token::Strategy::fail ? &copies_ : nullptr;
}

std::unique_ptr<issuer::Issuer> Connections::issuer_of(const token::Credential& credential) {
  auto plain = std::make_unique<issuer::HttpIssuer>(*credential.account, *credential.grant, http_);
  if (credential.wrap_issuer) return credential.wrap_issuer(*this, std::move(plain));
  return plain;
}

void Connections::in_parallel(std::size_t threads, const std::function<void(token::Connections&)>& work) {
  threads = std::min(threads, threads_with_descriptors(config_));
  std::vector<std::future<void>> others;
  try {
    while (others.size() + 1 < threads) {
      others.push_back(std::async(std::launch::async, [&] {
        Connections own(config_, process_, outages_);
        work(own);
      }));
    }
  } catch (const std::system_error& error) {
    log().step("workers", {{"error", error.what()}});  // a limit on threads only slows us down
  }
  work(*this);
  for (std::future<void>& other : others) other.get();
}

store::Snapshot Connections::sample() {
  return shared_without_retries().read(store::named_lock_keys(config_.prefix, "").lease);
}

}  // namespace wxtoken::host
