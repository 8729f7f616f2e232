#pragma once

#include "sink/sink.hpp"
#include "sink/target.hpp"

namespace wxtoken::sink {

// A Redis key in which an application looks for the token. It always gets a TTL. A value in another encoding is never
// overwritten, and is Exit::config.
class RedisKey final : public Sink {
 public:
  RedisKey(const Target& target, const issuer::Account& account, std::string merchant = "")
      : target_(target), account_(account), merchant_(std::move(merchant)) {}

  [[nodiscard]] std::string name() const override;
  [[nodiscard]] Place place() const override {
    return target_.redis.empty() ? Place::shared_redis : Place::other_redis;
  }
  [[nodiscard]] std::optional<StoreKey> store_key() const override;
  store::Snapshot read(Stores& stores) const override;
  [[nodiscard]] Standing compare(const store::Snapshot& held, const Item& item) const override;
  store::Snapshot write(Stores& stores, const store::Snapshot& held, const Item& item) const override;

 private:
  [[nodiscard]] std::string encode(Item item) const;
  template <class Step>
  store::Snapshot on_key(Stores& stores, const Step& step) const;

  const Target& target_;
  const issuer::Account& account_;
  std::string merchant_;
};

}  // namespace wxtoken::sink
