// Reads how many credentials stand, in a few round trips however many there are. Nothing here writes to the store.
#pragma once

#include "lock/lease.hpp"
#include "token/outputs.hpp"

namespace wxtoken::token {

// How one credential stands, before anything is done about it.
struct CredentialState {
  CredentialPtr credential;
  Seen seen;
  std::optional<Error> error;        // why its record or its renewal lock cannot be read
  std::vector<OutputState> outputs;  // only from `read_states`
  store::Seen<lock::Lease> renewal;  // only after `add_renewals`
  LocalTime read_at;
  bool lives_apart = false;  // another app, with another request, has claimed its usual keys

  [[nodiscard]] store::CredentialKeys keys() const {
    return credential->keys.with_suffix(lives_apart ? credential->own_suffix() : "");
  }
  [[nodiscard]] bool is_locked() const { return renewal.record.held(renewal.now()); }
  [[nodiscard]] bool is_paused() const { return renewal.record.held_by_hand(renewal.now()); }
};

// Whether one of its outputs casts suspicion on the token.
bool is_suspect(const CredentialState& state);

// States of which nothing is known.
std::vector<CredentialState> unread(const Catalog& catalog);

// This host's copies. It must keep them.
std::vector<CredentialState> read_copy_states(Connections& connections, const Catalog& catalog);

// The records in the shared store.
std::vector<CredentialState> read_record_states(store::Store& store, const Catalog& catalog);

// The outputs, and after them the records in the shared store.
std::vector<CredentialState> read_states(Connections& connections, store::Store& shared, const Catalog& catalog);

void add_renewals(store::Store& store, std::vector<CredentialState>& states);

}  // namespace wxtoken::token
