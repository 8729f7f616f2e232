#include "rules/transitions.hpp"

#include "rules/backoff.hpp"
#include "rules/budget.hpp"
#include "rules/check.hpp"
#include "rules/life.hpp"

namespace wxtoken::rules {
namespace {

// One replacing request leaves the token its overlap. A second may kill it at once, and so may one that follows a
// request of which the record does not know. WeChat promises no overlap after a forced call.
Certainty doubted(const Record& record, const Rules& rules, std::string attempt, StoreTime start,
                  StoreTime quiet_until) {
  const Certainty& before = record.certainty;
  const bool is_first = before.certain_until == StoreTime{};
  const StoreTime limit = is_first && !rules.can_force ? start + rules.overlap : start;
  return {.attempt = std::move(attempt),
          .unsettled = true,
          .certain_until = is_first ? limit : std::min(before.certain_until, limit),
          .quiet_until = std::max(before.quiet_until, quiet_until)};
}

// Whether a new token shows that something else has ended the last one early.
bool shows_a_death(const Record& record, const Rules& rules, const Attempt& attempt) {
  if (certain_until(record) == StoreTime{} || attempt.before.certainty.certain_until != StoreTime{}) return false;
  if (attempt.need.reported) return true;
  return rules.returns_same() && rules.has_probe && !attempt.need.forced &&
         attempt.start < record.expires_at - rules.window - record.scaled(tick_interval, 2);
}

// An earlier end is always believed. A later one is if the issuer counts down, and a pause made our count start early.
bool corrects_expiry(const Record& record, const issuer::Issued& issued, StoreTime claimed_end) {
  const bool counts_down = issued.lifetime < record.lifetime() && claimed_end <= record.ends_by;
  return claimed_end < record.expires_at - extension_proof ||
         (counts_down && claimed_end > record.expires_at + extension_proof);
}

Record accepted(Record record, const Rules& rules, const Attempt& attempt, const issuer::Issued& issued,
                StoreTime now) {
  const StoreTime claimed_end = attempt.start + issued.lifetime;
  const bool is_new = issued.token != record.value;
  if (is_new) {
    if (shows_a_death(record, rules, attempt)) note_death(record, now);
    if (attempt.need.manual) record.forced_at = attempt.start;
    record.previous = record.value.fingerprint();
    record.value = issued.token;
  }
  if (attempt.need.reported && (is_new || (attempt.need.forced && !record.is_dead()))) record.reported_at = now;
  // Some issuers claim a full lifetime every time, so an unchanged token keeps its expiry until that is disproved.
  if (is_new || rules.refetch == Refetch::extends || attempt.start >= extension_proven_at(record)) {
    record.issued_at = attempt.start;
    record.expires_at = claimed_end;
    record.ends_by = claimed_end + attempt.took;
    record.renewed_by = attempt.caller.host;
  } else if (corrects_expiry(record, issued, claimed_end)) {
    record.expires_at = claimed_end;
    record.ends_by = claimed_end + attempt.took;
  }
  record.asked_at = attempt.start;
  record.issued_under = attempt.before.refresh.grant;
  record.renew_every = rules.renew_every.value_or(0ms);
  if (attempt.need.rechecks) record.rechecked_at = attempt.start;
  record.failures = failures_after_success(record, attempt.caller.host, now);

  // A harmless request that settles another's attempt drops its id, so that its sender, if it lives, reports in.
  const bool keeps_id = attempt.need.replaces(rules) || !record.certainty.unsettled;
  if (is_new || record.certainty.unsettled) record.certainty = {.attempt = keeps_id ? record.certainty.attempt : ""};
  record.certainty.certain_until = {};

  const bool could_force = rules.can_force && !attempt.need.forced;
  if (record.is_dead() && !could_force) {
    const issuer::Trouble again{.message = "the issuer returned the dead token again: wait for it to issue another",
                                .concerns_fleet = true};
    return failed(std::move(record), attempt.caller, attempt.need, again, /*last_chance=*/true, now);
  }
  return record;
}

Record concluded_harmless(Record record, const Rules& rules, const Attempt& attempt, const issuer::Issued& issued,
                          StoreTime now) {
  // Whatever was stored meanwhile may be newer than this reply.
  const bool unchanged = record.value == attempt.before.value &&
                         record.certainty.attempt == attempt.before.certainty.attempt &&
                         record.asked_at == attempt.before.asked_at;
  if (!unchanged) return record;
  return accepted(std::move(record), rules, attempt, issued, now);
}

}  // namespace

Record announced(const Attempt& attempt, const Rules& rules) {
  Record record = attempt.before;
  record.certainty = doubted(record, rules, attempt.id, attempt.start, attempt.start + rules.request_timeout);
  record.spending = charged(record, rules, attempt.need, attempt.start);
  return record;
}

std::optional<Record> withdrawn(Record record, const Attempt& attempt) {
  if (record.certainty.attempt != attempt.id) return std::nullopt;
  record.certainty = attempt.before.certainty;
  record.spending = attempt.before.spending;
  return record;
}

std::optional<Record> concluded(Record record, const Rules& rules, const Attempt& attempt,
                                const issuer::Fetched& outcome, bool last_chance, StoreTime now) {
  const auto* issued = std::get_if<issuer::Issued>(&outcome);
  const auto* trouble = std::get_if<issuer::Trouble>(&outcome);
  const bool still_ours = record.certainty.attempt == attempt.id;

  // Our own write, whose reply was lost. A doubt is written again, until a replica has confirmed it.
  if (record.concluded == attempt.id) return record.certainty.unsettled ? std::optional{record} : std::nullopt;
  record.concluded = attempt.id;

  if (!attempt.need.replaces(rules)) {
    if (issued != nullptr || !trouble->nothing_issued) record.spending = charged(record, rules, attempt.need, now);
    if (issued != nullptr) return concluded_harmless(std::move(record), rules, attempt, *issued, now);
  } else if (trouble != nullptr && trouble->nothing_issued) {
    record = withdrawn(record, attempt).value_or(record);
  } else if (!still_ours) {
    // Nobody knows whose request came last, so neither token can be trusted. The new id voids any attempt in flight.
    const StoreTime quiet_until = issued != nullptr ? now : now + rules.request_timeout;
    record.certainty = doubted(record, rules, attempt.id + "-late", attempt.start, quiet_until);
    record.spending = greater(record.spending, announced(attempt, rules), now);  // in case the store lost the charge
  } else if (issued != nullptr) {
    if (!record.certainty.unsettled) return std::nullopt;  // our own write, and others since
    return accepted(std::move(record), rules, attempt, *issued, now);
  } else {
    record.certainty.quiet_until = now + rules.request_timeout;
  }
  if (trouble == nullptr) return record;
  return failed(std::move(record), attempt.caller, attempt.need, *trouble, last_chance, now);
}

}  // namespace wxtoken::rules
