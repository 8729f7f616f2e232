#pragma once

#include "rules/decide.hpp"
#include "token/credential_state.hpp"
#include "token/local_copy.hpp"

namespace wxtoken::token {

struct Wanted {
  Millis min_ttl{};
  Secret rejected;     // that the API refused, if not empty
  bool local = false;  // do not ask Redis while the copy is certain
  bool check = false;  // have the stored token probed, and replaced if it is dead
  // For HTTP clients: only the probe's word replaces a token, and all their reports and checks share one probe in 30 s.
  bool only_if_dead = false;
};

struct Token {
  Secret value;
  StoreTime expires_at;  // until when it is sure to work, which may be before it expires
  Millis expires_in{};
  bool from_copy = false;
};

// What came of one request.
struct Outcome {
  Seen before;
  Seen after;  // with no time, if the record could not be read
  bool from_copy = false;
  std::optional<Error> error;
  Published published;
  std::optional<std::string> outage;   // of the shared store, if it met one
  std::optional<LocalTime> come_back;  // for a tick: the token would lapse before the next one
};

// What a tick has read before it turns to one credential.
struct Preloaded {
  std::optional<LocalCopy> copy;
  const CredentialState* shared = nullptr;  // read after the copy
  std::optional<std::string> outage;
};

// Where one command gets one credential, under one deadline. It works on the shared store, and keeps the host's copy
// and the outputs in step. While the shared store is down, it does the same work on the copy.
class Source {
 public:
  Source(Connections& connections, const Credential& credential, std::optional<LocalTime> deadline = std::nullopt,
         Preloaded preloaded = {});

  // Throws only an Outage for which this host has no copy.
  Outcome run(const rules::Request& request);

  // A token that works. Any failure is thrown.
  Token get(const Wanted& wanted);

 private:
  [[nodiscard]] Token token_in(const Seen& seen, bool from_copy) const;
  Outcome on_shared(const rules::Request& request);
  Outcome on_copy(const rules::Request& request, rules::Permission most, rules::LocalView local);
  void work(const Context& context, rules::Request& request, rules::Permission most, Outcome& outcome);
  void update_outputs(const Context& context, const rules::Request& request, Outcome& outcome);
  void update_outputs_from_copy(const Context& context, const rules::Request& request, Outcome& outcome);
  [[nodiscard]] bool suffices(const Seen& seen, rules::Request request) const;

  Connections& connections_;
  const Credential& credential_;
  Preloaded preloaded_;
  LocalTime deadline_;
  Log log_;
  std::unique_ptr<issuer::Issuer> issuer_;
  std::optional<LocalCopy> copy_;
  std::string known_dead_;  // in case the copy could not be told
  bool copy_in_step_ = false;
  bool note_check_ = false;
};

}  // namespace wxtoken::token
