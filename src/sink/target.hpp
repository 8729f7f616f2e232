#pragma once

#include <functional>

#include "issuer/account.hpp"
#include "sink/format.hpp"

namespace wxtoken::sink {

// A Redis key where an application looks for the token or a ticket.
struct Target {
  std::string prefix;
  std::string pattern;  // may hold {appid}, {agent_id}, {secret} and {merchant}
  std::string hashed;   // a pattern whose MD5 ends the key, if not empty
  const Format* format = nullptr;
  bool for_merchants = false;      // one key for each merchant of a platform
  std::string ticket;              // empty for the token
  std::string redis;               // the name of a [publish_redis] table; empty: our own
  std::optional<std::int64_t> db;  // unset: our own
  SecretSource key_secret;         // the application's {secret}, where that is not ours
  // Names an app that would publish another value to the same key, or gives "". It may read all of apps.d.
  std::function<std::string()> rival;
};

struct Key {
  std::string name;
  std::string shown;  // with nothing that comes from a secret
};

// Equal for two targets that mean the same key. It loads no secret, and may hold one.
std::string identity_of(const Target& target, const issuer::Account& account);

// Throws Exit::config if the key has a rival, or is built from a secret that cannot be had.
Key key_of(const Target& target, const issuer::Account& account, const std::string& merchant = "");

}  // namespace wxtoken::sink
