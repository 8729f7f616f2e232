#pragma once

#include <optional>
#include <string_view>

#include "base/time.hpp"
#include "issuer/provider.hpp"

namespace wxtoken::rules {

using issuer::Refetch;

// How one credential's issuer behaves, and how the config wants it renewed.
struct Rules {
  std::string app;                  // for the commands that messages suggest
  std::string_view noun = "token";  // in messages
  Refetch refetch = Refetch::replaces;
  Millis overlap{};
  Millis window{};
  Millis reask{};
  Millis reask_after_report{};  // how long reports are ignored once the issuer has returned the reported value again
  std::optional<Millis> renew_every;
  bool can_force = false;
  bool has_probe = false;
  Millis probe_every = 1min;
  bool consumes_input = false;  // each request spends a refresh token
  Millis retry_within{};        // how long the issuer accepts a used one again
  bool trust_copy = false;
  Millis request_timeout{};
  std::string request;   // a digest, if the config spells out the token request
  std::string claimant;  // tells this app in this config on this host from any other

  // Whether asking again returns the current token.
  [[nodiscard]] bool returns_same() const { return refetch == Refetch::same || refetch == Refetch::extends; }
  [[nodiscard]] bool renews_only_at_its_end() const { return refetch == Refetch::same && window == 0ms; }

  // The longest that one command works on one credential.
  [[nodiscard]] Millis time_limit() const { return 4 * request_timeout + 4s; }
};

// Why the issuer should be asked, and on what terms.
struct Need {
  std::string_view reason;  // for the log and the history
  StoreTime not_before;     // asking sooner would be pointless
  bool forced = false;      // the issuer's forced call
  bool reported = false;    // a caller's report replaces the token, which may happen only so often
  bool rechecks = false;    // a caller's report makes us ask again, which replaces nothing
  bool manual = false;      // `refresh --force`, which may overdraw the budget
  StoreTime heed_from;      // failures older than this do not hold it back

  [[nodiscard]] bool replaces(const Rules& rules) const { return forced || rules.refetch == Refetch::replaces; }
  // Whether the request can do harm, so that it is rationed, and never sent by a host that is cut off.
  [[nodiscard]] bool is_risky(const Rules& rules) const { return replaces(rules) || rules.consumes_input; }
};

}  // namespace wxtoken::rules
