// The reasons to ask the issuer, as pure functions. `decide` weighs them against what stands in the way.
#pragma once

#include "rules/request.hpp"
#include "rules/rules.hpp"

namespace wxtoken::rules {

// Reports make the issuer hear from us at most this often, however many callers send them.
constexpr Millis report_spacing = 1s;

std::optional<Need> need_of_get(const Record& record, const Rules& rules, const Request& request, StoreTime now);
std::optional<Need> need_of_tick(const Record& record, const Rules& rules, const Request& request, StoreTime now);
std::optional<Need> need_of_force(const Rules& rules, const Request& request);

// What a report that the API refused the stored token calls for, short of a probe that finds it dead.
std::optional<Need> need_of_report(const Record& record, const Rules& rules, const Request& request, StoreTime now);

// When a tick must look again, if the token ends before the next one and its issuer will not replace it any sooner.
std::optional<StoreTime> stay_until(const Record& record, const Rules& rules, StoreTime now);

// Whether a refresher is probably between two requests, so that a reader should wait although the lock is free.
bool renewal_is_near(const Record& record, const Rules& rules, StoreTime now);

}  // namespace wxtoken::rules
