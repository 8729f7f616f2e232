#pragma once

#include "token/record_store.hpp"

namespace wxtoken::token {

// The record as this host's copy of it, with every time moved to the clock of `local`. Other hosts may renew while this
// one is cut off, so the copy of a `replaces` token is certain only for the overlap.
rules::Record copy_of(const Seen& shared, const rules::Rules& rules, const store::Snapshot& local);

// This host's copy of one record in Redis. It never throws: an unusable state_dir costs only the fallback.
class LocalCopy {
 public:
  // Reads it. That must come before Redis is read, or a slow process could put an older record over a newer one.
  LocalCopy(store::Store& local, const Credential& credential);
  // What `read_before` has read, for another thread.
  LocalCopy(store::Store& local, const LocalCopy& read_before);

  [[nodiscard]] const Seen& seen() const { return seen_; }
  [[nodiscard]] rules::Knowledge knowledge() const;

  // Writes only if the record has changed, or, with `note_check`, to make a `replaces` token certain for longer.
  // A record with no token, or with an older one, never displaces the copy's. Returns whether the copy now knows all
  // that `shared` does.
  bool mirror(const Seen& shared, bool note_check);

 private:
  [[nodiscard]] bool matches(const Seen& shared, bool note_check) const;

  const Credential* credential_;
  store::Store* local_;
  store::RecordKey<rules::Record> record_key_;
  Seen seen_;
  bool usable_ = false;
};

}  // namespace wxtoken::token
