#include "sink/redis_key.hpp"

#include <fmt/core.h>

#include "base/error.hpp"
#include "base/text.hpp"

namespace wxtoken::sink {

// The store's errors name the key, which may be built from a secret.
template <class Step>
store::Snapshot RedisKey::on_key(Stores& stores, const Step& step) const {
  const Key key = key_of(target_, account_, merchant_);
  store::Snapshot held;
  if (const auto error = error_from([&] { held = step(Database{target_.redis, target_.db}.open(stores), key.name); })) {
    throw Error(error->code(), replace_all(error->what(), key.name, key.shown));
  }
  return held;
}

std::string RedisKey::name() const {
  std::string shown = target_.prefix + target_.pattern;
  best_effort([&] { shown = key_of(target_, account_, merchant_).shown; });
  return target_.redis.empty() ? shown : fmt::format("{} in [publish_redis.{}]", shown, target_.redis);
}

std::optional<StoreKey> RedisKey::store_key() const {
  return StoreKey{{target_.redis, target_.db}, key_of(target_, account_, merchant_).name};
}

store::Snapshot RedisKey::read(Stores& stores) const {
  return on_key(stores, [](store::Store& store, const std::string& key) { return store.read(key); });
}

Standing RedisKey::compare(const store::Snapshot& held, const Item& item) const {
  // npm's wechat-api drops a refused token by saving null in its place.
  if (!held.value || held.value->empty() || held.value == "null") return Standing::missing;
  const std::optional<Secret> token = target_.format->decode(*held.value);
  if (item.is_dead && token == item.value) return Standing::dead;
  if (held.value == encode(item)) {
    // Another Redis has a clock of its own.
    const bool ends_on_time =
        target_.redis.empty() ? held.ttl && std::chrono::abs(held.now + *held.ttl - item.good_until) <= ttl_tolerance
                              : item.ends_with(held);
    return ends_on_time ? Standing::current : Standing::outdated;
  }
  if (!token) return Standing::other_encoding;
  const bool ours = token->empty() || token == item.value || token->fingerprint() == item.previous;
  return ours ? Standing::outdated : Standing::other_token;
}

store::Snapshot RedisKey::write(Stores& stores, const store::Snapshot& held, const Item& item) const {
  if (compare(held, item) == Standing::other_encoding) {
    throw Error(Exit::config, fmt::format("the published key {} holds a value that is not in the format `{}`, and was "
                                          "left alone: correct `publish`, or delete the key",
                                          name(), target_.format->name));
  }
  return on_key(stores, [&](store::Store& store, const std::string& key) {
    // The store has no deletion, so the key of a dead token is made to expire.
    const Millis keep = item.is_dead ? 1ms : item.good_until - item.now;
    return store.swap(key, held.value, item.is_dead ? held.value.value_or("") : encode(item), keep,
                      store::Durability::relaxed);
  });
}

std::string RedisKey::encode(Item item) const {
  item.is_ticket = !target_.ticket.empty();
  return target_.format->encode(item);
}

}  // namespace wxtoken::sink
