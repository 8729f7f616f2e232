#include "ops/session.hpp"

#include "store/keys.hpp"

namespace wxtoken::ops {

Session::Session(const config::Config& config, Log log)
    : config_(config),
      log_(std::move(log)),
      embedded_(config.state_dir, store::FileStore::Contents::original),
      copies_(config.state_dir, store::FileStore::Contents::copies),
      http_(config.http) {
  if (!config.redis) return;
  redis_.emplace(*config.redis);
  breaker_.emplace(copies_, real_system(), config.redis->describe(), config.breaker);
}

store::Store& Session::shared() {
  if (redis_) return *redis_;
  return embedded_;
}

store::Store& Session::database(std::optional<std::int64_t> db) {
  if (!db || !config_.redis) return shared();
  redis::Options options = *config_.redis;
  options.db = *db;
  return databases_.try_emplace(*db, std::move(options)).first->second;
}

store::Snapshot Session::sample() { return shared().read(store::named_lock_keys(config_.prefix, "").lease); }

void Session::expect_outage(std::optional<std::string> cause) {
  shared().set_patient(!cause);
  outage_ = std::move(cause);
}

token::Stores Session::stores() {
  const bool may_be_partial = outage_ && config_.redis->shape == redis::Options::Shape::cluster;
  const bool keeps_copies = redis_ && config_.strategy != token::Strategy::fail;
  return {.shared = shared(),
          .copies = keeps_copies ? &copies_ : nullptr,
          .breaker = breaker_ && !may_be_partial ? &*breaker_ : nullptr,
          .strategy = config_.strategy,
          .outage = may_be_partial ? std::nullopt : outage_};
}

}  // namespace wxtoken::ops
