#include "token/record_store.hpp"

#include "token/credential_state.hpp"

namespace wxtoken::token {

using rules::History;
using rules::Record;

namespace {

// Then even a record that was written a moment ago is from the future.
bool was_set_back(StoreTime before, StoreTime after) { return after + rules::clock_tolerance < before; }

}  // namespace

rules::LocalView local_view_of(const Credential& credential, const LocalCopy* copy, const store::Snapshot& shared) {
  rules::LocalView local{.may_restore = credential.renewed_here};
  if (copy == nullptr) return local;
  local.record = copy->on_clock_of(shared);
  local.dead = local.record->dead;
  local.may_be_newer = true;
  return local;
}

RecordStore::RecordStore(Connections& connections, const Credential& credential, store::Store& shared,
                         const LocalCopy* copy)
    : process_(connections.process()),
      system_(connections.system()),
      credential_(credential),
      store_(shared),
      keys_(credential.keys),
      may_move_(!credential.rules.request.empty()),
      copy_(copy),
      local_{.may_restore = credential.renewed_here} {}

RecordStore::RecordStore(Connections& connections, const Credential& credential, const LocalCopy& copy,
                         rules::LocalView local)
    : process_(connections.process()),
      system_(connections.system()),
      credential_(credential),
      store_(*connections.copies()),
      keys_(copy.keys()),
      local_(std::move(local)) {}

const Seen& RecordStore::read() {
  seen_ = key_.read();
  reconcile();
  return seen_;
}

std::optional<store::Snapshot> RecordStore::read_with(const std::string& other_key) {
  auto snapshots = store_.read_many({other_key, key_.name()});
  seen_ = snapshots[1] ? key_.decode(std::move(*snapshots[1])) : key_.read();
  reconcile();
  return std::move(snapshots[0]);
}

void RecordStore::adopt(const CredentialState& preloaded) {
  const Millis age = at_least_between(preloaded.read_at, system_.now());
  seen_ = preloaded.seen;
  seen_.snapshot.now += age;
  seen_.snapshot.asked += age;
  if (preloaded.lives_apart) use_own_keys();
  reconcile();
  adopted_ = true;
}

bool RecordStore::peek() {
  auto snapshot = store_.peek(key_.name());
  Seen seen;
  if (!snapshot || !best_effort([&] { seen = key_.decode(std::move(*snapshot)); })) return false;
  if (may_move_ && seen.record.request != credential_.rules.request) return false;
  if (reconciled(seen.record, credential_.rules, local_view_of(credential_, copy_, seen.snapshot), seen.now()))
    return false;
  seen_ = std::move(seen);
  seen_at_ = system_.now();
  return true;
}

bool RecordStore::swap(Record next, store::Durability durability) {
  const StoreTime before = now();
  const bool swapped = write(std::move(next), durability);
  if (swapped) {
    refusal_.reset();
    remember();
  }
  if (!swapped || was_set_back(before, seen_.now())) reconcile();
  return swapped;
}

bool RecordStore::write(Record next, store::Durability durability) {
  if (next.lineage == 0) next.lineage = seen_.now().time_since_epoch().count();
  // A copy keeps the flag of the record that it was made from.
  next.is_apart = is_apart_ || (next.is_apart && next.copied_at != StoreTime{});
  return key_.swap(seen_, std::move(next), durability);
}

void RecordStore::reconcile() {
  if (copy_ != nullptr) local_ = local_view_of(credential_, std::exchange(copy_, nullptr), seen_.snapshot);
  refusal_.reset();
  for (int conflicts = 0; !refusal_; ++conflicts) {
    move_if_claimed();
    const std::optional<Record> mended = reconciled(seen_.record, credential_.rules, local_, seen_.now());
    if (!mended) break;
    try {
      if (conflicts == max_conflicts) throw store::too_contended(store_, key_.name());
      const StoreTime before = seen_.now();
      if (write(*mended, store::Durability::relaxed) && !was_set_back(before, seen_.now())) break;
    } catch (const Error& error) {
      refusal_ = error;
      seen_.record = *mended;
    }
  }
  remember();
}

void RecordStore::move_if_claimed() {
  const rules::Rules& rules = credential_.rules;
  if (!may_move_ || seen_.record.request == rules.request) return;
  Seen own = store::RecordKey<Record>(store_, keys_.record + credential_.own_suffix()).read();
  const bool has_own = own.snapshot.value || (local_.record && local_.record->is_apart);
  if (!lives_apart(seen_.record, rules, has_own, credential_.renewed_here)) return;
  use_own_keys();
  seen_ = std::move(own);
}

void RecordStore::use_own_keys() {
  keys_ = keys_.with_suffix(credential_.own_suffix());
  key_ = {store_, keys_.record};
  may_move_ = false;
  is_apart_ = true;
}

// Should the store lose the record while this command runs, it is put back from here.
void RecordStore::remember() {
  seen_at_ = system_.now();
  adopted_ = false;
  if (refusal_ || !seen_.snapshot.value) return;
  if (seen_.record.value.empty() && local_.record && !local_.record->value.empty()) {
    local_.record->spending = seen_.record.spending;
    local_.record->lineage = seen_.record.lineage;
    local_.may_restore = local_.may_restore && seen_.record.certainty.attempt.empty();
    return;
  }
  local_.record = seen_.record;
  local_.record->copied_at = seen_.now();
  local_.may_be_newer = local_.in_doubt = false;  // from here on, the issuer's word counts
}

void RecordStore::expect(Record record, StoreTime checked_at) {
  if (record.value.empty() && local_.record && !local_.record->value.empty()) {
    local_.record->spending = record.spending;
    return;
  }
  record.copied_at = checked_at;
  local_.record = std::move(record);
  local_.may_restore = credential_.renewed_here;
}

void RecordStore::keep_unsaved(Seen seen) {
  seen.snapshot.value.reset();
  unsaved_ = std::move(seen);
}

Seen RecordStore::best_known() const {
  Seen best = unsaved_.value_or(seen_);
  if (refusal_) best.snapshot.value.reset();
  return best;
}

void RecordStore::note(rules::Event event) {
  event.host = process_.host;
  event.trace = process_.log.trace();
  best_effort([&] {
    const store::RecordKey<History> key(store_, keys_.history);
    // A swap that finds another value reads it, so to guess that there is none costs no round trip, and may save one.
    store::Seen<History> seen{.snapshot = {.now = now()}};
    key.update(seen, [&](History history, StoreTime at) {
      event.at = at;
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
