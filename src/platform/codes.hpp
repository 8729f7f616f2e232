// Turns the codes of authorisations into refresh tokens.
#pragma once

#include "platform/calls.hpp"
#include "platform/registry.hpp"

namespace wxtoken::platform {

// A code that has just arrived. `at` and `expires_at` are zero where they are not known.
Code new_code(const Secret& value, const std::string& merchant, StoreTime at, StoreTime expires_at);

// Whether it should be sent now. After a failure it waits, longer each time, unless `eager`.
bool is_due(const Code& code, bool eager, StoreTime now);

struct CodeFailure {
  std::string merchant;  // empty if it is not known
  Error error;
  bool is_final = false;     // the code will not be sent again
  bool may_be_used = false;  // so the list may have the refresh token
};

// Sends the code, if it is due and no other process is sending it, and stores what comes of that.
std::optional<CodeFailure> exchange(const Registry& registry, Calls& calls, const std::string& id, bool eager);

}  // namespace wxtoken::platform
