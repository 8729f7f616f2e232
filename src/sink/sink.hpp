#pragma once

#include "base/error.hpp"
#include "sink/format.hpp"
#include "store/store.hpp"

namespace wxtoken::sink {

// The stores that sinks write to, for one thread.
class Stores {
 public:
  virtual ~Stores() = default;
  // The shared store, or another database of the same Redis.
  virtual store::Store& database(std::optional<std::int64_t> db) = 0;
  // The Redis of the table [publish_redis.NAME]. Its failures are never an Outage, which is the shared store's alone.
  virtual store::Store& other_redis(const std::string& name, std::optional<std::int64_t> db) = 0;
};

// Where an output is. A credential's outputs are served in this order, which has those that may hang last.
enum class Place { file, command, shared_redis, other_redis };

// Whether each host serves its own, with or without the secret.
constexpr bool is_local(Place place) { return place == Place::file || place == Place::command; }

// What an output holds, compared with what it should.
enum class Standing {
  current,
  missing,         // or emptied by the SDK
  outdated,        // our last token, or ours with the wrong TTL
  undelivered,     // written, but `deliver` has not succeeded yet
  dead,            // our token, which was found dead or has ended
  other_token,     // so some other program fetches
  other_encoding,  // which overwriting could break
};

// By default, the shared store.
struct Database {
  std::string redis;
  std::optional<std::int64_t> db;

  [[nodiscard]] store::Store& open(Stores& stores) const {
    return redis.empty() ? stores.database(db) : stores.other_redis(redis, db);
  }
  auto operator<=>(const Database&) const = default;
};

// Where a sink's content is, if one round trip can read it together with others.
struct StoreKey {
  Database database;
  std::string name;
};

// One place where a consumer finds a credential. A sink has no state, and is safe on any thread. Its errors name it,
// and hold no secret.
class Sink {
 public:
  virtual ~Sink() = default;

  // For people.
  [[nodiscard]] virtual std::string name() const = 0;
  [[nodiscard]] virtual Place place() const = 0;
  [[nodiscard]] virtual std::optional<StoreKey> store_key() const { return std::nullopt; }

  virtual store::Snapshot read(Stores& stores) const = 0;
  [[nodiscard]] virtual Standing compare(const store::Snapshot& held, const Item& item) const = 0;
  // Puts the item in place of `held`, or takes a dead one out, unless the content has changed since. Returns what it
  // holds afterwards.
  virtual store::Snapshot write(Stores& stores, const store::Snapshot& held, const Item& item) const = 0;
  // The slow part of a write, which no renewal may wait for.
  virtual void deliver(const Item& /*item*/) const {}

  // Why a local output failed the last time, if it did.
  [[nodiscard]] virtual std::optional<Error> last_failure() const { return std::nullopt; }
  // Throws if a local output would fail for this user. It changes nothing.
  virtual void check() const {}
};

}  // namespace wxtoken::sink
