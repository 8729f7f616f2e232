#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/time.hpp"

namespace wxtoken::store {

// What a key held at one instant of the store's clock.
struct Snapshot {
  std::optional<std::string> value;
  std::optional<Millis> ttl;  // nothing if the key is missing or never expires
  StoreTime now;
  LocalTime asked;  // no later than `now`

  // A deadline on the store's clock as a local one, erring early.
  [[nodiscard]] LocalTime local(StoreTime time) const { return asked + (time - now); }
};

// A store retries a failed command until a deadline, to sit out a failover or a restart. With this one it fails at
// once.
constexpr LocalTime no_retries{};

// How long to keep what has no TTL.
constexpr Millis forever = std::chrono::years{1000};

enum class Durability {
  relaxed,
  // The write must outlive the primary: replicas confirm it, or it reaches the disk. If that fails, the swap throws
  // although the value may have been written.
  confirmed,
};

// A subscription to wake-up calls. They are hints: one can be lost, so a listener also polls.
class Doorbell {
 public:
  virtual ~Doorbell() = default;
  // Sleeps for `limit` at most. Returns whether the bell rang. Never throws.
  virtual bool wait(Millis limit) = 0;
};

// The one storage primitive: read with the clock, and compare-and-swap. Every rule about tokens and locks is built on
// it in C++, so none is written a second time in Lua. A failure is thrown, and is never a missing value. For one
// thread.
class Store {
 public:
  virtual ~Store() = default;

  virtual Snapshot read(const std::string& key) = 0;

  // One result for each key, in as few round trips as possible. It is empty where that key alone is at fault;
  // `read` then says why.
  virtual std::vector<std::optional<Snapshot>> read_many(const std::vector<std::string>& keys);

  // Stores `value` for `keep` if the key holds `expected`, or already holds `value`, which makes it safe to repeat.
  // Returns what the key holds afterwards.
  virtual Snapshot swap(const std::string& key, const std::optional<std::string>& expected, const std::string& value,
                        Millis keep, Durability durability) = 0;

  // The sorted keys that start with `prefix`. Slow: for reports only.
  virtual std::vector<std::string> list(const std::string& prefix) = 0;

  // Neither throws.
  virtual std::unique_ptr<Doorbell> listen(const std::string& channel) = 0;
  virtual void ring(const std::string& channel) = 0;

  // Drops a copy that can no longer be written. A store of originals keeps it. Never throws.
  virtual void discard(const std::string& /*key*/) {}

  // A read that may lag behind the latest write, from a store that has a cheaper one. Never throws.
  virtual std::optional<Snapshot> peek(const std::string& /*key*/) { return std::nullopt; }

  // How long the server of this key has been running, rounded up, if it is one that can restart from a snapshot and it
  // says. Never throws.
  virtual std::optional<Millis> uptime(const std::string& /*key*/) { return std::nullopt; }

  // How an operator finds this key.
  [[nodiscard]] virtual std::string locate(const std::string& key) const { return "key " + key; }
};

}  // namespace wxtoken::store
