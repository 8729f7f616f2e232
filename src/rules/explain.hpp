// A record's state in words, for `get`, `refresh` and `status` alike.
#pragma once

#include "rules/request.hpp"
#include "rules/rules.hpp"

// A record's state in words, for `get`, `refresh` and `status` alike.
namespace wxtoken::rules {

// Why the record cannot serve, as a clause: "the token expired 3m ago".
std::string shortfall(const Record& record, const Rules& rules, StoreTime now, Millis min_ttl = 0ms);

// The latest failure that no success has followed, or null.
const Failure* latest_failure(const Record& record, StoreTime now);

// For a lease that someone took with `lock --app`.
std::string pause_notice(const std::string& holder, const Rules& rules);

// For a `get` that has no token to print, and no error of its own to report.
Error nothing_to_give(const Record& record, const Rules& rules, const Request& request, StoreTime now);

// For a report that has not led to another token.
Error rejected_is_kept(const Record& record, const Rules& rules, const Request& request);

}  // namespace wxtoken::rules
