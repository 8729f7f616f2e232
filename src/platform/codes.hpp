// Turns the codes of authorisations into refresh tokens.
#pragma once

#include "platform/calls.hpp"
#include "platform/registry.hpp"

namespace wxtoken::platform {

// A code that has just arrived. `expires_at` is zero if it is not known.
Code new_code(const Secret& value, const std::string& merchant, const Moment& made, StoreTime expires_at);

// Whether it should be sent now. After a failure it waits, longer each time, unless `eager`.
bool is_due(const Code& code, bool eager, StoreTime now);

// Those of the inbox. Without the shared store, a known merchant's is left out until it is about to expire: its
// exchange replaces a token that other hosts may be using.
std::vector<Code> due_codes(const Registry& registry, const Roster& roster, bool eager);

// Whether a code will add the merchant, or bring it back. A host without the secret goes by its disk alone.
bool has_waiting_code(const Registry& registry, const Merchant& merchant);

struct CodeFailure {
  std::string merchant;  // empty if it is not known
  Error error;
  bool is_final = false;     // the code will not be sent again
  bool may_be_used = false;  // so the list may have the refresh token
};

// Sends the code, if it is due and no other process is sending it, and stores what comes of that.
std::optional<CodeFailure> exchange(const Registry& registry, Calls& calls, const std::string& id, bool eager);

// The same for each of these. When time runs out or the issuer keeps failing, the rest are left to the next tick.
std::vector<CodeFailure> exchange_all(const Registry& registry, Calls& calls, const std::vector<Code>& codes,
                                      bool eager);

}  // namespace wxtoken::platform
