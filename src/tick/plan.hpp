#pragma once

#include "rules/decide.hpp"
#include "token/credential_state.hpp"

namespace wxtoken::tick {

// The first step that `request` would take on a credential whose state has been read. It reads the secret, since a
// backoff may be tied to it, and nothing else.
rules::Decision first_step(token::Connections& connections, const token::CredentialState& state,
                           rules::Request request);

// What `request` would do to each credential and its outputs, a line for each. Nothing is fetched or written.
std::string dry_run(token::Connections& connections, const token::Catalog& catalog, const rules::Request& request);

}  // namespace wxtoken::tick
