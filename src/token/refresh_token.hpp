// Keeps and spends the refresh token of a credential whose request consumes one. The rules are in rules/.
#pragma once

#include "token/context.hpp"

namespace wxtoken::token {

// Brings the store and this host's disk up to date with each other, and the access token's record with both.
void sync_refresh_token(const Context& context);

// Announces the use, sends the request, and saves what came of it: on this host's disk first. Nothing is sent, and
// nothing returned, if the refresh token may not be used now. It throws only if nothing was sent.
std::optional<issuer::Fetched> spend_refresh_token(const Context& context, issuer::FetchOptions options,
                                                   bool is_forced);

// `wxtoken authorize`: stores the first refresh token of a grant. Without `value`, it undoes that.
void authorize(Connections& connections, const Credential& credential, const std::optional<Secret>& value,
               StoreTime now);

}  // namespace wxtoken::token
