#pragma once

#include "rules/record.hpp"
#include "store/record_key.hpp"
#include "token/connections.hpp"

namespace wxtoken::token {

using Seen = store::Seen<rules::Record>;

// This host's copy of one record in Redis, with its times on this host's clock. Each Redis has copies of its own, since
// two environments may share a state_dir. It never throws: an unusable state_dir costs only the fallback.
class LocalCopy {
 public:
  // Reads it. That must come before Redis is read, or a slow process could put an older record over a newer one.
  // `connections` must keep copies.
  LocalCopy(Connections& connections, const Credential& credential);

  // What is served during an outage, and where that is. Until this host has a token from this Redis, it is the copy
  // that format 1 kept for any Redis.
  [[nodiscard]] const Seen& seen() const { return inherited_ ? *inherited_ : own_; }
  [[nodiscard]] store::CredentialKeys keys() const;

  // What the shared store can learn from it. That never includes an inherited token, which may be another
  // environment's.
  [[nodiscard]] rules::Record on_clock_of(const store::Snapshot& shared) const;

  // Writes only if the record has changed, or, with `note_check`, to make a `replaces` token certain for longer.
  // A record with no token, or with an older one, never displaces the copy's token. Returns whether the copy now knows
  // all that `shared` does.
  bool mirror(store::Store& copies, const Seen& shared, bool note_check);

 private:
  [[nodiscard]] rules::Record copy_of(const Seen& shared) const;
  [[nodiscard]] bool matches(const Seen& shared, bool note_check) const;

  System* system_;
  const Credential* credential_;
  std::string suffix_;  // of the credential's keys
  Seen own_;
  std::shared_ptr<const Seen> inherited_;  // mostly null
  bool usable_ = false;
};

}  // namespace wxtoken::token
