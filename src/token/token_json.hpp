#pragma once

#include "base/json.hpp"
#include "token/source.hpp"

namespace wxtoken::token {

// A token as `get --json` prints it, and as HTTP clients get it.
Json token_json(const Credential& credential, const Token& token, bool has_redis);

}  // namespace wxtoken::token
