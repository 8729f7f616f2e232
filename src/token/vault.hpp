#pragma once

#include "store/record_key.hpp"
#include "token/connections.hpp"

namespace wxtoken::token {

// One record of what cannot be fetched again, such as a refresh token. It has no TTL, and lives both in Redis and in a
// file on each host that has the secret, so that either can make up for the other.
//
// `merged(a, b)` gives the record that knows all that `a` and `b` know, in whichever order they come. A `change` takes
// the record and gives the next, or nothing to leave it. Its result must win a merge with what it was given.
template <store::Stored Record>
class Vault {
 public:
  // `key` comes from store::secret_key.
  Vault(Connections& connections, store::Store& shared, const std::string& key)
      : has_redis_(connections.process().has_redis), file_(connections.secret_files(), key), shared_(shared, key) {}

  // What this host's disk has.
  [[nodiscard]] Record read_file() const { return file_.read().record; }

  // Changes the record on this host's disk alone. The next `sync` takes it to the store.
  template <class Change>
  Record update_file(const Change& change) const {
    auto seen = file_.read();
    write(file_, seen, change);
    return std::move(seen.record);
  }

  // Brings the disk and the store up to date with each other, and returns what they hold.
  Record sync() const {
    return update([](const Record&) { return std::optional<Record>{}; });
  }

  // The same with a change that all hosts must agree on: it is made in the store, and a replica confirms it.
  template <class Change>
  Record update(const Change& change) const {
    if (!has_redis_) return update_file(change);
    const Record on_disk = read_file();
    auto seen = shared_.read();
    write(shared_, seen, [&](const Record& stored) {
      Record known = merged(stored, on_disk);
      return change(std::as_const(known)).value_or(known);
    });
    return update_file([&](const Record& record) { return std::optional{merged(record, seen.record)}; });
  }

 private:
  template <class Change>
  static void write(const store::RecordKey<Record>& key, store::Seen<Record>& seen, const Change& change) {
    const auto if_new = [&](const Record& record, StoreTime) -> std::optional<Record> {
      std::optional<Record> next = change(record);
      return next && store::to_json(*next).dump() != store::to_json(record).dump() ? next : std::nullopt;
    };
    key.update(seen, if_new, store::Durability::confirmed);
  }

  bool has_redis_;
  store::RecordKey<Record> file_;
  store::RecordKey<Record> shared_;
};

}  // namespace wxtoken::token
