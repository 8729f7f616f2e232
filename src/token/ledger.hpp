#pragma once

#include "lock/lock.hpp"
#include "store/record_key.hpp"
#include "token/context.hpp"
#include "token/history.hpp"
#include "token/transitions.hpp"

namespace wxtoken::token {

using Seen = store::Seen<Record>;

// One command's access to one credential's record, history and locks in one store.
class Ledger {
 public:
  Ledger(const Context& context, store::Store& store, Knowledge knowledge = {});

  // Also passes this host's knowledge on to the fleet. Where that is refused, the result still reflects it.
  const Seen& read();
  // A read that may lag, if the store has one and it does not contradict what this host knows.
  const Seen* peek();
  // As of the last read or write.
  [[nodiscard]] const Seen& seen() const { return seen_; }

  // Whether that holds knowledge which the store refused to take.
  [[nodiscard]] bool is_amended() const { return amended_; }

  bool swap(Record next, store::Durability durability) { return record_key_.swap(seen_, std::move(next), durability); }

  // Reads afresh, then applies `change` as RecordKey::update does.
  template <class Change>
  bool update(const Change& change, store::Durability durability = store::Durability::relaxed) {
    read();
    return record_key_.update(seen_, change, durability);
  }

  // For a token that was fetched but could not be stored.
  void keep_unsaved(Seen seen);
  void remember_dead(const Secret& token) { knowledge_.dead = token.fingerprint(); }
  // The best that this command knows, for the local copy. A record that the store lacks has no snapshot value.
  [[nodiscard]] Seen best_known() const;

  // Adds the time, host and trace id. It never fails the work that it records.
  void note(Event event);

  // A lock that is held for one request to the issuer.
  lock::Lock lock_for(const store::LockKeys& keys, std::string description);

  // Sleeps between two looks at the store: briefly at first, and never past `limit`.
  void nap(Millis limit = Millis::max());

 private:
  const Context& context_;
  store::Store& store_;
  store::RecordKey<Record> record_key_;
  Knowledge knowledge_;
  Seen seen_;
  bool amended_ = false;  // `seen_.record` is ahead of its snapshot
  std::optional<Seen> unsaved_;
  Millis nap_ = 5ms;
};

}  // namespace wxtoken::token
