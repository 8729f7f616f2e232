#pragma once

#include <string>

// Every key space under the prefix. Each starts with a word of its own, so no name can reach into another.
namespace wxtoken::store {

struct LockKeys {
  std::string lease;
  std::string queue;
  std::string wake;  // a waiter's channel is this and its id
  std::string runs;
};

// Of one token or ticket.
struct CredentialKeys {
  std::string record;
  std::string history;
  LockKeys renewal;
  LockKeys probe;

  // The same set for another record.
  [[nodiscard]] CredentialKeys with_suffix(const std::string& suffix) const;
};

LockKeys named_lock_keys(const std::string& prefix, const std::string& name);

// `space` is "token" or "ticket".
CredentialKeys credential_keys(const std::string& prefix, std::string_view space, const std::string& name);

// Of what one receiver of alerts has been told.
std::string alerts_key(const std::string& prefix, const std::string& receiver);

// Of what cannot be fetched again. It is outside `PREFIX:*`, so that a user who may read those keys cannot read it.
std::string secret_key(const std::string& prefix, const std::string& name);

// Whether `key` lies in one of these spaces.
bool is_ours(const std::string& prefix, const std::string& key);

}  // namespace wxtoken::store
