#pragma once

#include <map>
#include <mutex>

#include "store/redis_store.hpp"

namespace wxtoken::host {

// Which of the [publish_redis] servers this process has found down, so that each app need not wait to find out again.
// Safe on any thread.
class KnownOutages {
 public:
  // Why the caller should skip the server. Every few seconds one caller is let through, for up to `timeout`.
  std::optional<std::string> blocks(const std::string& name, Millis timeout);
  void note_failure(const std::string& name, const std::string& reason);
  void note_success(const std::string& name);

 private:
  struct Known {
    std::string reason;
    LocalTime retry_at;
  };

  std::mutex mutex_;
  std::map<std::string, Known> outages_;
};

// One database of a Redis that only gets published keys. Its outage is a plain Error, and no failover is waited for.
class OtherRedis final : public store::Store {
 public:
  OtherRedis(std::string name, redis::Options options, KnownOutages& outages)
      : name_(std::move(name)), client_(std::move(options)), outages_(outages) {}

  // `cause`, as an error of the server with this name.
  static Error failure(const std::string& name, const Error& cause);

  store::Snapshot read(const std::string& key) override;
  std::vector<std::optional<store::Snapshot>> read_many(const std::vector<std::string>& keys) override;
  store::Snapshot swap(const std::string& key, const std::optional<std::string>& expected, const std::string& value,
                       Millis keep, store::Durability durability) override;
  std::vector<std::string> list(const std::string& prefix) override;
  std::unique_ptr<store::Doorbell> listen(const std::string& channel) override { return store_.listen(channel); }
  void ring(const std::string& channel) override { store_.ring(channel); }

 private:
  template <class Step>
  auto guarded(const Step& step);

  std::string name_;
  redis::Client client_;
  store::RedisStore store_{client_, store::no_retries};
  KnownOutages& outages_;
};

}  // namespace wxtoken::host
