#pragma once

#include "rules/decide.hpp"
#include "token/context.hpp"

namespace wxtoken::token {

// Carries out what `decide` says, step by step, until it says serve. A refusal is thrown. The record has been read, and
// `request` is kept up to date with what happens.
rules::Decision execute(const Context& context, rules::Request& request);

// Fills in who is asking, and which fetches they may send, `most` at most. It loads the secret: for `get`, one that
// cannot be loaded makes a reader; otherwise that is thrown.
void identify(rules::Request& request, const Process& process, const Credential& credential, issuer::Issuer& issuer,
              rules::Permission most = rules::Permission::all);

}  // namespace wxtoken::token
