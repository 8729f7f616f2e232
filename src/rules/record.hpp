#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"
#include "base/secret.hpp"
#include "base/time.hpp"
#include "rules/part.hpp"

namespace wxtoken::rules {

// Whom an issuer's refusal may be about.
struct Caller {
  std::string host;
  std::string secret_digest;

  bool operator==(const Caller&) const = default;
};

// One caller's latest failed fetch, and the backoff that follows from it.
struct Failure {
  Caller caller;
  bool concerns_fleet = false;
  bool forced = false;  // of a forced call, which has a quota of its own
  bool refusal = false;
  Part part = Part::none;
  std::string message;
  std::string errcode;
  std::string rid;
  std::string ip;
  StoreTime at;
  StoreTime retry_at;
  std::int64_t streak = 0;  // attempts in a round that is still going on; 0 once the backoff has begun
  std::int64_t rounds = 0;  // that ended in a backoff
  Json unknown;

  static void fields(auto& self, auto&& field) {
    field("host", self.caller.host);
    field("secret_digest", self.caller.secret_digest);
    field("concerns_fleet", self.concerns_fleet);
    field("forced", self.forced);
    field("refusal", self.refusal);
    field("part", self.part);
    field("message", self.message);
    field("errcode", self.errcode);
    field("rid", self.rid);
    field("ip", self.ip);
    field("at", self.at);
    field("retry_at", self.retry_at);
    field("streak", self.streak);
    field("rounds", self.rounds);
  }
};

// How far the token can be trusted, given the requests that may have replaced it.
struct Certainty {
  std::string attempt;      // the id of the latest replacing request
  bool unsettled = false;   // its outcome is not known
  StoreTime certain_until;  // if set: from then on, only the probe can vouch for the token
  StoreTime quiet_until;    // until then, that request may still be on its way
  StoreTime probed_at;
  StoreTime alive_until;  // at least `probed_at`, if that probe found the token alive
};

// What has been asked of the issuer.
struct Spending {
  std::int64_t debt = 0;  // thousandths of a replacing request, as of `debt_at`
  StoreTime debt_at;
  std::int64_t day = 0;  // since 1970, in China
  std::int64_t fetches = 0;
  std::int64_t forced = 0;
};

// All that the fleet knows about one token or ticket.
struct Record {
  static constexpr std::string_view kind = "token";

  Secret value;
  StoreTime issued_at;  // when the request that first returned it was sent
  StoreTime expires_at;
  StoreTime ends_by;   // the latest that it can really end, since the issuer counts from when the request arrived
  StoreTime asked_at;  // when the last request for it was sent
  std::string renewed_by;
  std::string previous;    // fingerprint of the token before
  std::string dead;        // fingerprint of the last token that was found dead
  StoreTime dead_at;       // when the enquiry that found it began
  StoreTime reported_at;   // when a report last led to a replacement
  StoreTime rechecked_at;  // when one last led to a harmless request
  Certainty certainty;
  Spending spending;
  std::vector<Failure> failures;

  // Only in a local copy.
  std::string copy_of;  // digest of the record in Redis
  StoreTime copied_at;
  Millis copy_offset{};  // this host's clock less Redis's

  Json unknown;

  static void fields(auto& self, auto&& field) {
    field("value", self.value);
    field("issued_at", self.issued_at);
    field("expires_at", self.expires_at);
    field("ends_by", self.ends_by);
    field("asked_at", self.asked_at);
    field("renewed_by", self.renewed_by);
    field("previous", self.previous);
    field("dead", self.dead);
    field("dead_at", self.dead_at);
    field("reported_at", self.reported_at);
    field("rechecked_at", self.rechecked_at);
    field("attempt", self.certainty.attempt);
    field("unsettled", self.certainty.unsettled);
    field("certain_until", self.certainty.certain_until);
    field("quiet_until", self.certainty.quiet_until);
    field("probed_at", self.certainty.probed_at);
    field("alive_until", self.certainty.alive_until);
    field("debt", self.spending.debt);
    field("debt_at", self.spending.debt_at);
    field("day", self.spending.day);
    field("fetches", self.spending.fetches);
    field("forced", self.spending.forced);
    field("failures", self.failures);
    field("copy_of", self.copy_of);
    field("copied_at", self.copied_at);
    field("copy_offset", self.copy_offset);
  }
  // It outlives its token, so that the budget, the backoff and the last error do too.
  [[nodiscard]] Millis keep(StoreTime now) const { return std::max(expires_at - now, 0ms) + std::chrono::days{7}; }

  [[nodiscard]] Millis lifetime() const { return expires_at - issued_at; }
  [[nodiscard]] bool is_dead() const { return !dead.empty() && dead == value.fingerprint(); }
  // `usual`, shrunk to a `fraction` of the lifetime if that is known and short.
  [[nodiscard]] Millis scaled(Millis usual, int fraction) const {
    return value.empty() ? usual : std::clamp(lifetime() / fraction, 1ms, usual);
  }
};

}  // namespace wxtoken::rules
