// When a tick looks at a token again for a file or a command, which do not expire by themselves as a key does. Pure.
#pragma once

#include "rules/record.hpp"
#include "rules/rules.hpp"

namespace wxtoken::rules {

// When the token's file is removed. Where a successor can be had only after the end, the file waits a moment for it.
StoreTime over_at(const Record& record, const Rules& rules);

// When to look for a successor. Nothing if the token will outlast this tick's turn, or is dead or over.
std::optional<StoreTime> next_look(const Record& record, const Rules& rules, StoreTime now);

}  // namespace wxtoken::rules
