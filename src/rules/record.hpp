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
  StoreTime alive_until;        // at least `probed_at`, if that probe found the token alive
  std::string probe_error;      // why it found nothing
  std::string probe_failed_on;  // the host, if others may fare better
  StoreTime web_probed_at;      // the last probe that an HTTP client caused
};

// What has been asked of the issuer.
struct Spending {
  std::int64_t debt = 0;  // thousandths of a replacing request, as of `debt_at`
  StoreTime debt_at;
  std::int64_t day = 0;  // since 1970, in China
  std::int64_t fetches = 0;
  std::int64_t forced = 0;

  bool operator==(const Spending&) const = default;
};

// What one host's last tick could not publish.
struct OutputFailure {
  std::string host;
  std::string message;
  StoreTime at;
  Json unknown;

  static void fields(auto& self, auto&& field) {
    field("host", self.host);
    field("message", self.message);
    field("at", self.at);
  }
};

// What everyone may know of the refresh token that the next request would consume.
struct RefreshState {
  std::int64_t grant = 0;   // changes with each `authorize`; 0 before the first
  std::int64_t serial = 0;  // of the grant's newest refresh token that anyone has heard of
  std::string rotated_by;
  bool is_missing = false;  // that one, so that only an older one is at hand
  std::string refusal;      // of the issuer, which is final
  bool can_undo = false;    // the last `authorize`
  StoreTime used_at;        // if it may have been used, and no reply is known
  StoreTime awaited_until;  // the reply, by its sender
  StoreTime held_until;     // for hosts that may have a newer one

  bool operator==(const RefreshState&) const = default;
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
  StoreTime reported_at;   // when a rejected-token report last made us replace the token
  StoreTime rechecked_at;  // when a rejected-token report last made us ask the issuer again
  Certainty certainty;
  Spending spending;
  std::vector<Failure> failures;
  std::vector<OutputFailure> output_failures;

  StoreTime alive_at;        // when a probe last found a token alive
  StoreTime probe_retry_at;  // the probe was refused for its quota, and is not sent until then
  std::int64_t deaths = 0;   // tokens in a row that something else ended early
  StoreTime last_death_at;
  StoreTime forced_at;       // when `refresh --force` last replaced the token
  Millis renew_every{};      // of the host that renewed it, if its config sets that
  std::string concluded;     // the id of the last attempt whose outcome was written
  std::int64_t lineage = 0;  // differs once the store has lost the record and begun a new one
  std::string request;       // the digest of the request that this record is for, if the config spells one out
  std::string claimed_by;    // the app that wrote that
  bool is_apart = false;     // it has keys of its own, since another app has claimed the usual ones

  RefreshState refresh;
  std::int64_t issued_under = 0;  // the grant that the token is from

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
    field("probe_error", self.certainty.probe_error);
    field("probe_failed_on", self.certainty.probe_failed_on);
    field("web_probed_at", self.certainty.web_probed_at);
    field("debt", self.spending.debt);
    field("debt_at", self.spending.debt_at);
    field("day", self.spending.day);
    field("fetches", self.spending.fetches);
    field("forced", self.spending.forced);
    field("failures", self.failures);
    field("output_failures", self.output_failures);
    field("alive_at", self.alive_at);
    field("probe_retry_at", self.probe_retry_at);
    field("deaths", self.deaths);
    field("last_death_at", self.last_death_at);
    field("forced_at", self.forced_at);
    field("renew_every", self.renew_every);
    field("concluded", self.concluded);
    field("lineage", self.lineage);
    field("request", self.request);
    field("claimed_by", self.claimed_by);
    field("is_apart", self.is_apart);
    field("refresh_grant", self.refresh.grant);
    field("refresh_serial", self.refresh.serial);
    field("refresh_is_missing", self.refresh.is_missing);
    field("refresh_refusal", self.refresh.refusal);
    field("refresh_can_undo", self.refresh.can_undo);
    field("refresh_rotated_by", self.refresh.rotated_by);
    field("refresh_used_at", self.refresh.used_at);
    field("refresh_awaited_until", self.refresh.awaited_until);
    field("refresh_held_until", self.refresh.held_until);
    field("issued_under", self.issued_under);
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
