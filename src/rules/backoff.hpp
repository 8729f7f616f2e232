#pragma once

#include "issuer/issuer.hpp"
#include "rules/record.hpp"
#include "rules/rules.hpp"

// Retries and backoff, as pure functions. Both live in the record, so that two hundred waiters share three attempts and
// one error instead of trying in turn.
namespace wxtoken::rules {

constexpr Millis between_attempts = 200ms;

// The failure whose backoff holds this caller back, or null.
const Failure* holding_back(const Record& record, const Caller& caller, const Need& need, StoreTime now);

// Whether no fetch has succeeded since.
bool is_outstanding(const Record& record, const Failure& failure);

// The failure that a tick repeats even when nothing is due, or null.
const Failure* standing_failure(const Record& record, const Caller& caller, StoreTime now);

// Whether it is recent enough to be kept and shown.
bool is_current(const Failure& failure, StoreTime now);

// When the next request may be sent, backoff aside.
StoreTime ready_at(const Record& record, const Caller& caller, const Need& need);

// Which of the endpoints is next, counting round the list.
std::size_t next_endpoint(const Record& record, const Caller& caller, const Need& need);

// With the failure noted. It begins a backoff if it is a refusal, the third in a row, or the `last_chance`.
Record failed(Record record, const Caller& caller, const Need& need, const issuer::Trouble& trouble, bool last_chance,
              StoreTime now);

// Without the failures that a success on `host` disproves.
std::vector<Failure> failures_after_success(const Record& record, const std::string& host, StoreTime now);

Error error_of(const Failure& failure, const Caller& caller, StoreTime now);

}  // namespace wxtoken::rules
