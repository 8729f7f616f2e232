// The issuer's list of a platform's merchants. It brings in those that we have missed, and changed refresh tokens.
#pragma once

#include "platform/calls.hpp"
#include "platform/registry.hpp"

namespace wxtoken::platform {

enum class Urgency {
  routine,  // at first, hourly, and for a refused refresh token
  soon,     // unless the last attempt failed a short while ago
  now,      // unless another process is reading it
};

// Whether `read_list` would read it. `known` is the roster, or the part of it that matters to the caller.
bool list_is_due(const Registry& registry, const Roster& known, Urgency urgency);

// Reads the list, if that is due and no other process is doing it, and stores its news. A failure is thrown, after the
// news of the pages before it has been stored.
void read_list(const Registry& registry, Calls& calls, const Roster& known, Urgency urgency);

}  // namespace wxtoken::platform
