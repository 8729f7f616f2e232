#pragma once

#include "sink/format.hpp"
#include "store/store.hpp"

namespace wxtoken::sink {

// The stores that sinks write to, for one thread.
class Stores {
 public:
  virtual ~Stores() = default;
  // The shared store, or another database of the same Redis.
  virtual store::Store& database(std::optional<std::int64_t> db) = 0;
};

// What an output holds, compared with what it should.
enum class Standing {
  current,
  missing,         // or emptied by the SDK
  outdated,        // our last token, or ours with the wrong TTL
  dead,            // our token, which was found dead
  other_token,     // so some other program fetches
  other_encoding,  // which overwriting could break
};

// Where a sink's content is, if one round trip can read it together with others.
struct StoreKey {
  std::optional<std::int64_t> db;
  std::string name;
};

// One place where a consumer finds a credential. A sink has no state, and is safe on any thread. Its errors hold no
// secret.
class Sink {
 public:
  virtual ~Sink() = default;

  // For people.
  [[nodiscard]] virtual std::string name() const = 0;
  [[nodiscard]] virtual std::optional<StoreKey> store_key() const { return std::nullopt; }

  virtual store::Snapshot read(Stores& stores) const = 0;
  [[nodiscard]] virtual Standing compare(const store::Snapshot& held, const Item& item) const = 0;
  // Puts the item in place of `held`, or takes a dead one out, unless the content has changed since. Returns what it
  // holds afterwards.
  virtual store::Snapshot write(Stores& stores, const store::Snapshot& held, const Item& item) const = 0;
};

}  // namespace wxtoken::sink
