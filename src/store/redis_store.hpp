#pragma once

#include "redis/client.hpp"
#include "store/store.hpp"

namespace wxtoken::store {

// Reads and swaps with one short EVAL on one key, which every Redis shape and proxy allows. Connects on first use.
class RedisStore final : public Store {
 public:
  // Stores with different deadlines can share one client, and so its connections.
  explicit RedisStore(redis::Client& client, LocalTime retry_until = LocalTime::max())
      : client_(client), retry_until_(retry_until) {}

  Snapshot read(const std::string& key) override;
  std::vector<std::optional<Snapshot>> read_many(const std::vector<std::string>& keys) override;
  Snapshot swap(const std::string& key, const std::optional<std::string>& expected, const std::string& value,
                Millis keep, Durability durability) override;
  std::vector<std::string> list(const std::string& prefix) override;
  std::unique_ptr<Doorbell> listen(const std::string& channel) override;
  void ring(const std::string& channel) override;
  std::optional<Snapshot> peek(const std::string& key) override;
  std::optional<Millis> uptime(const std::string& key) override;
  [[nodiscard]] std::string locate(const std::string& key) const override { return "Redis key " + key; }

 private:
  Snapshot run_script(const redis::Request& request);

  redis::Client& client_;
  LocalTime retry_until_;
};

}  // namespace wxtoken::store
