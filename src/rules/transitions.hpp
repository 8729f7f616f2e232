#pragma once

#include "issuer/issuer.hpp"
#include "rules/record.hpp"
#include "rules/rules.hpp"

// How a request and its outcome change the record, as pure functions.
//
// A lock is not enough, because the issuer checks no fencing number: a refresher that is paused, killed or loses the
// reply may have killed the stored token. So a replacing request is announced in the record before it is sent, and the
// record stays unsettled, and due, until somebody stores a reply that no other request can have overtaken.
namespace wxtoken::rules {

// One request to the issuer.
struct Attempt {
  std::string id;
  Need need;
  Caller caller;
  Record before;    // as read under the lock
  StoreTime start;  // of that read
  Millis took{};    // from then until the outcome
};

// The record to write before a replacing request is sent.
Record announced(const Attempt& attempt, const Rules& rules);

// As if the attempt had never been announced, since it issued nothing. Nothing if the record has moved on.
std::optional<Record> withdrawn(Record record, const Attempt& attempt);

// The record once the attempt has its outcome. Nothing if it should stay as it is.
// `last_chance` says that the command has no time for another attempt.
std::optional<Record> concluded(Record record, const Rules& rules, const Attempt& attempt,
                                const issuer::Fetched& outcome, bool last_chance, StoreTime now);

}  // namespace wxtoken::rules
