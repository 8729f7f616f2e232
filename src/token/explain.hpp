#pragma once

#include "lock/lease.hpp"
#include "store/record_key.hpp"
#include "token/record.hpp"

// A record's state in words, for `get`, `refresh` and `status` alike.
namespace wxtoken::token {

// Why the record cannot serve, as a clause: "the token expired 3m ago".
std::string shortfall(const Record& record, std::string_view noun, StoreTime now, Millis min_ttl = 0ms);

// The latest failure that no success has followed, or null.
const Failure* latest_failure(const Record& record, StoreTime now);

// For a lease that someone took with `lock --app`.
std::string pause_notice(const store::Seen<lock::Lease>& pause);

}  // namespace wxtoken::token
