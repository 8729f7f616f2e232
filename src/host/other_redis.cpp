#include "host/other_redis.hpp"

#include <fmt/core.h>

#include "base/system.hpp"

namespace wxtoken::host {
namespace {

constexpr Millis retry_after = 5s;

}  // namespace

std::optional<std::string> KnownOutages::blocks(const std::string& name, Millis timeout) {
  const std::scoped_lock lock(mutex_);
  const auto outage = outages_.find(name);
  if (outage == outages_.end()) return std::nullopt;
  Known& known = outage->second;
  if (real_system().now() < known.retry_at) return known.reason;
  known.retry_at = real_system().now() + timeout + retry_after;
  return std::nullopt;
}

void KnownOutages::note_failure(const std::string& name, const std::string& reason) {
  const std::scoped_lock lock(mutex_);
  outages_[name] = {reason, real_system().now() + retry_after};
}

void KnownOutages::note_success(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  outages_.erase(name);
}

Error OtherRedis::failure(const std::string& name, const Error& cause) {
  return {cause.code(), fmt::format("cannot publish to [publish_redis.{}]: {}", name, cause.final_word())};
}

template <class Step>
auto OtherRedis::guarded(const Step& step) {
  if (const auto reason = outages_.blocks(name_, client_.options().timeout)) throw failure(name_, Outage(*reason));
  try {
    auto result = step();
    outages_.note_success(name_);
    return result;
  } catch (const Outage& outage) {
    outages_.note_failure(name_, outage.what());
    throw failure(name_, outage);
  } catch (const Error& refusal) {
    outages_.note_success(name_);
    throw failure(name_, refusal);
  }
}

store::Snapshot OtherRedis::read(const std::string& key) {
  return guarded([&] { return store_.read(key); });
}

std::vector<std::optional<store::Snapshot>> OtherRedis::read_many(const std::vector<std::string>& keys) {
  return guarded([&] { return store_.read_many(keys); });
}

store::Snapshot OtherRedis::swap(const std::string& key, const std::optional<std::string>& expected,
                                 const std::string& value, Millis keep, store::Durability durability) {
  return guarded([&] { return store_.swap(key, expected, value, keep, durability); });
}

std::vector<std::string> OtherRedis::list(const std::string& prefix) {
  return guarded([&] { return store_.list(prefix); });
}

}  // namespace wxtoken::host
