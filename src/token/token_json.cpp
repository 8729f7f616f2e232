#include "token/token_json.hpp"

namespace wxtoken::token {

Json token_json(const Credential& credential, const Token& token, bool has_redis) {
  return Json::object({{"app", credential.app},
                       {credential.rules.noun == "token" ? "access_token" : "ticket", token.value.reveal()},
                       {"expires_in", whole_seconds(token.expires_in)},
                       {"expires_at", rfc3339(token.expires_at)},
                       {"source", has_redis && !token.from_copy ? "redis" : "local"}});
}

}  // namespace wxtoken::token
