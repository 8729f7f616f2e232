#include "token/record_store.hpp"

namespace wxtoken::token {

using rules::History;
using rules::Record;

RecordStore::RecordStore(Connections& connections, const Credential& credential, store::Store& store,
                         rules::Knowledge knowledge)
    : process_(connections.process()),
      system_(connections.system()),
      credential_(credential),
      store_(store),
      key_(store, credential.keys.record),
      knowledge_(std::move(knowledge)) {}

const Seen& RecordStore::read() {
  seen_ = key_.read();
  share_knowledge();
  return seen_;
}

std::optional<store::Snapshot> RecordStore::read_with(const std::string& other_key) {
  auto snapshots = store_.read_many({other_key, key_.name()});
  seen_ = snapshots[1] ? key_.decode(std::move(*snapshots[1])) : key_.read();
  share_knowledge();
  return std::move(snapshots[0]);
}

void RecordStore::adopt(Seen seen, Millis age) {
  seen_ = std::move(seen);
  seen_.snapshot.now += age;
  seen_.snapshot.asked += age;
  share_knowledge();
  adopted_ = true;
}

bool RecordStore::peek() {
  auto snapshot = store_.peek(key_.name());
  if (!snapshot || !best_effort([&] { seen_ = key_.decode(std::move(*snapshot)); })) return false;
  return !informed(seen_.record, knowledge_, seen_.now());
}

bool RecordStore::swap(Record next, store::Durability durability) {
  const bool swapped = key_.swap(seen_, std::move(next), durability);
  share_knowledge();
  return swapped;
}

void RecordStore::share_knowledge() {
  const auto inform = [&](const Record& record, StoreTime now) { return informed(record, knowledge_, now); };
  amended_ = !best_effort([&] { key_.update(seen_, inform); });
  if (amended_) {
    seen_.record = inform(seen_.record, seen_.now()).value_or(seen_.record);
  } else {
    knowledge_.newest_issued_at = {};  // from here on, the issuer's word counts
  }
  seen_at_ = system_.now();
  adopted_ = false;
}

void RecordStore::keep_unsaved(Seen seen) {
  seen.snapshot.value.reset();
  unsaved_ = std::move(seen);
}

Seen RecordStore::best_known() const {
  Seen best = unsaved_.value_or(seen_);
  if (amended_) best.snapshot.value.reset();
  return best;
}

void RecordStore::note(rules::Event event) {
  event.host = process_.host;
  event.trace = process_.log.trace();
  best_effort([&] {
    const store::RecordKey<History> key(store_, credential_.keys.history);
    auto seen = key.read();
    event.at = seen.now();
    key.update(seen, [&](History history, StoreTime) {
      if (history.events.size() >= History::max_events) history.events.erase(history.events.begin());
      history.events.push_back(event);
      return history;
    });
  });
}

void RecordStore::nap(Millis limit) {
  constexpr Millis longest = 100ms;
  system_.sleep(std::min(nap_, limit));
  nap_ = std::min(nap_ * 2, longest);
}

}  // namespace wxtoken::token
