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
  // `key` comes from store::secret_key. Without `shared`, as while Redis is down, all work is done on the file.
  Vault(Connections& connections, store::Store* shared, const std::string& key)
      : store_(shared), file_(connections.secret_files(), key) {
    if (shared != nullptr && connections.process().has_redis) shared_.emplace(*shared, key);
  }
  Vault(Connections& connections, store::Store& shared, const std::string& key) : Vault(connections, &shared, key) {}

  // What the disk and the store know together. It writes nothing, and does without one of them that cannot be read,
  // though not without a store that is down.
  [[nodiscard]] Record read() const {
    Record stored;
    if (!shared_ || error_from([&] { stored = shared_->read().record; })) return read_file();
    best_effort([&] { stored = merged(stored, read_file()); });
    return stored;
  }

  // What this host's disk has.
  [[nodiscard]] Record read_file() const { return file_.read().record; }

  // NOLINTBEGIN(modernize-use-nodiscard): these write, and not every caller needs the result

  // Changes the record on this host's disk alone. The next `sync` takes it to the store.
  template <class Change>
  Record update_file(const Change& change) const {
    auto seen = file_.read();
    write(file_, seen, change);
    return std::move(seen.record);
  }

  // Brings the disk and the store up to date with each other, and returns what they hold.
  Record sync() const {
    auto on_disk = file_.read();
    if (!shared_ || store_->read(file_.name()).value == on_disk.snapshot.value) {
      return std::move(on_disk.record);
    }
    return update([](const Record&) { return std::optional<Record>{}; });
  }

  // Merges `news` into the disk and then into the store, and returns what they hold. The store alone is enough if the
  // disk fails. A failure of the store is thrown, although the disk may have the news.
  Record add(const Record& news) const {
    Record known = news;
    const auto absorb = [&](const Record& record) { return std::optional{merged(record, known)}; };
    if (!shared_) return update_file(absorb);
    best_effort([&] { known = update_file(absorb); });
    auto seen = shared_->read();
    write(*shared_, seen, absorb);
    return std::move(seen.record);
  }

  // Merges `news` into the store alone, with what the disk has, in case the store has lost that. It writes even what
  // the store has already, so that a replica confirms it.
  Record add_to_store(Record news) const {
    best_effort([&] { news = merged(read_file(), news); });
    auto seen = shared_.value().read();
    const auto absorb = [&](const Record& stored, StoreTime) { return std::optional{merged(stored, news)}; };
    shared_->update(seen, absorb, store::Durability::confirmed);
    return std::move(seen.record);
  }

  // Makes a change that all hosts must agree on: it is made in the store, and a replica confirms it.
  template <class Change>
  Record update(const Change& change) const {
    return revise([&](const Record& known, const Record&, StoreTime) { return change(known).value_or(known); }, {});
  }

  // The same with `change(known, stored, now)`, which also sees what the store alone holds, and its clock. `now` stands
  // in for that where the file is all there is.
  template <class Change>
  Record revise(const Change& change, StoreTime now) const {
    if (!shared_) return update_file([&](const Record& record) { return std::optional{change(record, record, now)}; });
    const Record on_disk = read_file();
    auto seen = shared_->read();
    write(*shared_, seen, [&](const Record& stored) { return change(merged(stored, on_disk), stored, seen.now()); });
    return update_file([&](const Record& record) { return std::optional{merged(record, seen.record)}; });
  }

  // NOLINTEND(modernize-use-nodiscard)

 private:
  template <class Change>
  static void write(const store::RecordKey<Record>& key, store::Seen<Record>& seen, const Change& change) {
    const auto if_new = [&](const Record& record, StoreTime) -> std::optional<Record> {
      std::optional<Record> next = change(record);
      return next && store::to_json(*next).dump() != store::to_json(record).dump() ? next : std::nullopt;
    };
    key.update(seen, if_new, store::Durability::confirmed);
  }

  store::Store* store_;
  store::RecordKey<Record> file_;
  std::optional<store::RecordKey<Record>> shared_;
};

}  // namespace wxtoken::token
