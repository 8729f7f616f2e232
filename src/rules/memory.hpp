// What to believe when the store has lost a record, has gone back to an older one, or has had its clock set back. Pure.
#pragma once

#include "rules/record.hpp"
#include "rules/rules.hpp"

namespace wxtoken::rules {

// Two clocks that are this much further apart than they were have been stepped.
constexpr Millis clock_tolerance = 2s;

// What one command knows apart from the store.
struct LocalView {
  std::string dead;              // the fingerprint of a token that it found dead
  std::optional<Record> record;  // the last that it saw, on the store's clock; `copied_at` says when
  bool may_be_newer = false;     // than the store's: it comes from the host's copy
  bool may_restore = false;      // a missing record; only a host that can fetch does that
  bool in_doubt = false;         // a request that the record does not show may have replaced the token
};

// The stored record with what `local` knows added. Nothing if there is nothing to add.
std::optional<Record> reconciled(const Record& stored, const Rules& rules, const LocalView& local, StoreTime now);

// Whether `known` has a token that was issued after the last request that `stored` knows of.
bool is_newer(const Record& known, const Record& stored);

// With its certainty cut to what is left when other hosts may renew unseen from `checked_at` on.
Record unwatched(Record record, const Rules& rules, StoreTime checked_at);

// What to store in place of a lost record that was last known to be right at `checked_at`.
Record restored(Record known, const Rules& rules, StoreTime checked_at, StoreTime now);

// With every time moved by `offset`.
Record shifted(Record record, Millis offset);

// For two apps with one identity and different requests. The first writer claims the identity's record, and the other
// app has a record of its own. `has_own` says that one exists already.
bool lives_apart(const Record& claimed, const Rules& rules, bool has_own, bool is_writer);

}  // namespace wxtoken::rules
