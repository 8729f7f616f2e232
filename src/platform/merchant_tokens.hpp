// What a change of a merchant's authorisation does to its stored token and tickets. A warm `get` reads only those.
#pragma once

#include <set>

#include "platform/registry.hpp"

namespace wxtoken::platform {

// Ends the token and the tickets of merchants that have left, in the shared store and in this host's copies. Returns
// those whose token still has a record in either place, since it may also be in an output.
std::set<std::string> end_tokens(const Registry& registry, const std::vector<std::string>& merchants);

// The exchange of a code issues a token too, which replaces the stored one. So the next tick must fetch another.
void doubt_token(const Registry& registry, const std::string& merchant);

}  // namespace wxtoken::platform
