// How long a stored token can be used, and when it is due. Pure functions of its record and the store's clock.
#pragma once

#include "rules/record.hpp"
#include "rules/rules.hpp"

namespace wxtoken::rules {

// The timer runs this often, and may be this late.
constexpr Millis tick_interval = 1min;
constexpr Millis tick_jitter = 5s;

// A little less than `interval`, so that a timer of that period finds the work due at each run, also when the last
// run was late.
Millis less_jitter(Millis interval);

// Two counts of a lifetime that differ by less than this may mean the same end.
constexpr Millis extension_proof = 2s;

// A little before it expires, since a token that is printed must last until the caller has used it.
StoreTime usable_until(const Record& record);

// Until when the token works without any doubt. Zero if there is none, or it is dead.
StoreTime certain_until(const Record& record);

// The same, or for as long as the last probe vouches for it.
StoreTime good_until(const Record& record);

// Whether `get` may print it.
bool serves(const Record& record, StoreTime now);

// Until when it is sure to work. Our own timer ends a `replaces` token before it expires.
StoreTime sure_until(const Record& record, const Rules& rules, StoreTime now);

// Whether it serves, and is sure to work for `min_ttl` more.
bool lasts(const Record& record, const Rules& rules, StoreTime now, Millis min_ttl);

// The life that a token is sure to have when it is new.
Millis fresh_life(const Record& record, const Rules& rules);

// Whether it comes from a copy, and so may have been replaced without the record showing it.
bool is_restored(const Record& record);

// Until when it may stand in an output. Nothing if it may not be written there now.
std::optional<StoreTime> publishable_until(const Record& record, const Rules& rules, StoreTime now);

// Whether only a doubt stands in the way, which the probe could lift.
bool is_in_doubt(const Record& record, StoreTime now);

// When the timer should next ask the issuer about a sound token.
StoreTime due_at(const Record& record, const Rules& rules);

// Whether the timer has missed its moment by so much that it must have stopped or be failing.
bool is_overdue(const Record& record, const Rules& rules, StoreTime now);

// From when the issuer can return the unchanged token only if it has extended its life.
StoreTime extension_proven_at(const Record& record);

}  // namespace wxtoken::rules
