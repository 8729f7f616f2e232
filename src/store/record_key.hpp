#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/error.hpp"
#include "store/fields.hpp"
#include "store/store.hpp"

namespace wxtoken::store {

// Raised only when an older wxtoken could no longer use a record safely. New fields alone do not need it.
constexpr std::int64_t record_format = 1;

constexpr std::size_t envelope_members = 2;  // "kind" and "format"

// Parses a stored value. Throws Exit::config, naming the key, unless it is a record of this kind and format.
Json open_envelope(const std::string& value, std::string_view kind, const Store& store, const std::string& key);
Error foreign_data(const Store& store, const std::string& key);
Error too_contended(const Store& store, const std::string& key);

// A record as it stood at one instant. A missing record reads as a default-constructed one.
template <class Record>
struct Seen {
  Record record;
  Snapshot snapshot;

  [[nodiscard]] StoreTime now() const { return snapshot.now; }
};

// One key that holds a Record: a stored struct with a `kind`, and a `keep(now)` that says how long it is worth keeping.
template <Stored Record>
class RecordKey {
 public:
  RecordKey(Store& store, std::string key) : store_(&store), key_(std::move(key)) {}

  [[nodiscard]] const std::string& name() const { return key_; }

  [[nodiscard]] Seen<Record> read() const { return decode(store_->read(key_)); }

  // Brings `seen` up to a result of Store::read_many, and spares the decoding when nothing has changed.
  void absorb(Seen<Record>& seen, std::optional<Snapshot> snapshot) const {
    if (!snapshot) {
      seen = read();
    } else if (snapshot->value == seen.snapshot.value) {
      seen.snapshot = std::move(*snapshot);
    } else {
      seen = decode(std::move(*snapshot));
    }
  }

  [[nodiscard]] Seen<Record> decode(Snapshot snapshot) const {
    Record record;
    if (snapshot.value &&
        !from_json(open_envelope(*snapshot.value, Record::kind, *store_, key_), record, envelope_members)) {
      throw foreign_data(*store_, key_);
    }
    return {std::move(record), std::move(snapshot)};
  }

  // Writes `next` if the key is still as `seen`, and says whether it did. Either way `seen` is brought up to date.
  bool swap(Seen<Record>& seen, Record next, Durability durability = Durability::relaxed) const {
    const std::string value = to_json(next, {{"kind", Record::kind}, {"format", record_format}}).dump();
    Snapshot after = store_->swap(key_, seen.snapshot.value, value, next.keep(seen.now()), durability);
    const bool swapped = after.value == value;
    seen = swapped ? Seen<Record>{std::move(next), std::move(after)} : decode(std::move(after));
    return swapped;
  }

  // Applies `change(record, now)`, which gives the next record or nothing to leave it, until no other writer gets in
  // between. Says whether it wrote. After a lost reply, `change` may meet its own result.
  template <class Change>
  bool update(Seen<Record>& seen, const Change& change, Durability durability = Durability::relaxed) const {
    constexpr int max_conflicts = 2000;  // each one is another writer's success
    for (int conflicts = 0; conflicts < max_conflicts; ++conflicts) {
      std::optional<Record> next = change(std::as_const(seen.record), seen.now());
      if (!next) return false;
      if (swap(seen, std::move(*next), durability)) return true;
    }
    throw too_contended(*store_, key_);
  }

 private:
  Store* store_;
  std::string key_;
};

// A record, or why its key could not be read.
template <class Record>
struct Reading {
  Seen<Record> seen;
  std::optional<Error> error;
};

// Reads in a few round trips however many keys there are. A bad key spoils only its own reading; an Outage is thrown.
template <Stored Record>
std::vector<Reading<Record>> read_each(Store& store, const std::vector<std::string>& keys) {
  auto snapshots = store.read_many(keys);
  std::vector<Reading<Record>> readings(keys.size());
  for (std::size_t i = 0; i < keys.size(); ++i) {
    const RecordKey<Record> record_key(store, keys[i]);
    readings[i].error = error_from([&] { record_key.absorb(readings[i].seen, std::move(snapshots[i])); });
  }
  return readings;
}

}  // namespace wxtoken::store
