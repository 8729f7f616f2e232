#pragma once

#include "token/connections.hpp"

namespace wxtoken::token {

// A refresh token's file is named after the app and not after the Redis, so that it can fill a new Redis. But staging
// may share production's state_dir and client id, and must neither send nor replace production's refresh token. So the
// file belongs to one config and its Redis, and follows when either of them changes.
//
// Throws Exit::config if both differ, and `shared` cannot be shown to have the file's grant.
void claim_refresh_token_file(Connections& connections, store::Store& shared, const Credential& credential);

}  // namespace wxtoken::token
