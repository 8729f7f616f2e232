// Whether a refresh token may be sent now, going by what everyone may know of it. Pure.
#pragma once

#include "base/error.hpp"
#include "rules/record.hpp"
#include "rules/rules.hpp"

namespace wxtoken::rules {

// The error of a refresh token whose successor neither the store nor this host has.
Error lack_of_successor(const RefreshState& state, const Rules& rules);

// The error of a grant that only `wxtoken authorize` can mend.
std::optional<Error> lack_of_grant(const RefreshState& state, const Rules& rules);

// Whether it was sent, no reply is known, and the issuer would still accept it again.
bool can_ask_again(const RefreshState& state, const Rules& rules, StoreTime now);

// Why the refresh token may not be sent now.
struct Hold {
  Error error;
  std::optional<StoreTime> until;  // if it is only a matter of waiting briefly
};

// `forcing_host` is empty unless this is `refresh --force`.
std::optional<Hold> hold_on(const RefreshState& state, const Record& record, const Rules& rules,
                            const std::string& forcing_host, StoreTime now);

}  // namespace wxtoken::rules
