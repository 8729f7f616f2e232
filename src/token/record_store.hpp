#pragma once

#include "rules/history.hpp"
#include "rules/memory.hpp"
#include "rules/transitions.hpp"
#include "store/record_key.hpp"
#include "token/connections.hpp"
#include "token/local_copy.hpp"

namespace wxtoken::token {

struct CredentialState;

// What this host's copy adds to the record in `shared`.
rules::LocalView local_view_of(const Credential& credential, const LocalCopy* copy, const store::Snapshot& shared);

// One command's access to one credential's record and history in one store.
class RecordStore {
 public:
  // On the shared store. `copy` may be null.
  RecordStore(Connections& connections, const Credential& credential, store::Store& shared, const LocalCopy* copy);
  // On the host's copy.
  RecordStore(Connections& connections, const Credential& credential, const LocalCopy& copy, rules::LocalView local);

  // Each read also mends the record with what this host knows. Where that is refused, the result still reflects it.
  const Seen& read();
  // Also reads `other_key`, first and in the same round trip.
  std::optional<store::Snapshot> read_with(const std::string& other_key);
  // Starts from what `read_states` has read. Each write checks that it still holds.
  void adopt(const CredentialState& preloaded);
  // Reads a replica, if there is one and it does not contradict what this host knows.
  bool peek();

  // As of the last read or write.
  [[nodiscard]] const Seen& seen() const { return seen_; }
  // The store's clock, going by that. It errs early.
  [[nodiscard]] StoreTime now() const { return seen_.now() + at_least_between(seen_at_, system_.now()); }
  [[nodiscard]] bool was_read() const { return seen_.now() != StoreTime{}; }
  [[nodiscard]] bool is_adopted() const { return adopted_; }
  // Set if `seen` holds news which the store did not take.
  [[nodiscard]] const std::optional<Error>& refusal() const { return refusal_; }

  bool swap(rules::Record next, store::Durability durability);

  // Applies `change` as RecordKey::update does. It starts from the last read, which saves a round trip.
  template <class Change>
  bool update(const Change& change, store::Durability durability = store::Durability::relaxed) {
    for (int conflicts = 0; conflicts < max_conflicts; ++conflicts) {
      const std::optional<rules::Record> next = change(seen_.record, now());
      if (!next) return false;
      if (swap(*next, durability)) return true;
    }
    throw store::too_contended(store_, key_.name());
  }

  // The record to put back if the store turns out to have lost it, and when that was last known to be right.
  void expect(rules::Record record, StoreTime checked_at);
  // For a token that was fetched but could not be stored.
  void keep_unsaved(Seen seen);
  void remember_dead(const Secret& token) { local_.dead = token.fingerprint(); }
  // The best that this command knows, for the local copy. A record that the store lacks has no snapshot value.
  [[nodiscard]] Seen best_known() const;

  // Adds to the history, with the time, host and trace id. It never fails the work that it records.
  void note(rules::Event event);

  // Sleeps between two looks at the store: briefly at first, and never longer than `limit`.
  void nap(Millis limit = Millis::max());

  [[nodiscard]] store::Store& store() const { return store_; }
  [[nodiscard]] const store::CredentialKeys& keys() const { return keys_; }

 private:
  static constexpr int max_conflicts = 20;

  void reconcile();
  bool write(rules::Record next, store::Durability durability);
  void move_if_claimed();
  void use_own_keys();
  void remember();

  const Process& process_;
  System& system_;
  const Credential& credential_;
  store::Store& store_;
  store::CredentialKeys keys_;
  store::RecordKey<rules::Record> key_{store_, keys_.record};
  bool may_move_ = false;  // to keys of its own, if another app has claimed these
  bool is_apart_ = false;
  const LocalCopy* copy_ = nullptr;  // until it has been taken into `local_`
  rules::LocalView local_;
  Seen seen_;
  LocalTime seen_at_;
  bool adopted_ = false;
  std::optional<Error> refusal_;
  std::optional<Seen> unsaved_;
  Millis nap_ = 5ms;
};

}  // namespace wxtoken::token
