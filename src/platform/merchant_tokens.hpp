// What a change of a merchant's authorisation does to its stored token and tickets. A warm `get` reads only those.
#pragma once

#include "platform/registry.hpp"
#include "rules/record.hpp"

namespace wxtoken::platform {

struct Ended {
  token::CredentialPtr credential;
  rules::Record record;  // empty if neither the shared store nor this host has one
};

// Ends the token and the tickets of merchants that have left, in the shared store and in this host's copies.
std::vector<Ended> end_tokens(const Registry& registry, const std::vector<std::string>& merchants);

// Takes one of those out of this host's files, and out of the published keys that still hold it. Every output is
// tried, and then the first failure is thrown.
void unpublish(const Registry& registry, const Ended& ended);

// The exchange of a code issues a token too, which replaces the stored one. So the next tick must fetch another.
void doubt_token(const Registry& registry, const std::string& merchant);

}  // namespace wxtoken::platform
