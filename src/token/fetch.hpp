#pragma once

#include "lock/lease.hpp"
#include "token/context.hpp"

namespace wxtoken::token {

// For a command's last calls to a store that has fallen silent.
constexpr Millis time_to_wind_up = 2s;

struct FetchTerms {
  rules::Need need;
  rules::Caller caller;
  Secret parent_value;
  store::Seen<lock::Lease> lease;  // under which it is sent
  LocalTime last_start;            // after which the command could not begin another
  bool may_retry = true;
  bool is_waited_for = false;  // by the caller of `get`
};

struct FetchResult {
  bool stored = false;                     // the issuer's token is in the record
  std::optional<issuer::Trouble> trouble;  // which is in the record too
  std::optional<rules::Event> event;       // for the history, once the lock is free
};

// Sends at most one request, and writes down what came of it. The caller holds the lock. Nothing is sent if the record
// has changed since it was last read. A failed write is retried until the command's deadline. The request never is.
FetchResult fetch(const Context& context, const FetchTerms& terms);

}  // namespace wxtoken::token
