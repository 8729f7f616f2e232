#include "rules/transitions.hpp"

#include "rules/backoff.hpp"
#include "rules/budget.hpp"
#include "rules/life.hpp"

namespace wxtoken::rules {
namespace {

// One replacing request leaves the token its overlap. A second may kill it at once, and so may the first inside the
// renewal window, where any harmless request may have brought the successor already.
Certainty doubted(const Record& record, const Rules& rules, std::string attempt, StoreTime start,
                  StoreTime quiet_until) {
  const Certainty& before = record.certainty;
  const bool in_window = rules.window > 0ms && start >= record.expires_at - rules.window;
  const StoreTime limit = before.unsettled || in_window ? start : start + rules.overlap;
  return {.attempt = std::move(attempt),
          .unsettled = true,
          .certain_until = before.certain_until == StoreTime{} ? limit : std::min(before.certain_until, limit),
          .quiet_until = std::max(before.quiet_until, quiet_until)};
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
    record.previous = record.value.fingerprint();
    record.value = issued.token;
    if (attempt.need.reported) record.reported_at = now;
  }
  // Some issuers claim a full lifetime every time, so an unchanged token keeps its expiry until that is disproved.
  if (is_new || attempt.start >= extension_proven_at(record)) {
    record.issued_at = attempt.start;
    record.expires_at = claimed_end;
    record.ends_by = claimed_end + attempt.took;
    record.renewed_by = attempt.caller.host;
  } else if (corrects_expiry(record, issued, claimed_end)) {
    record.expires_at = claimed_end;
    record.ends_by = claimed_end + attempt.took;
  }
  record.asked_at = attempt.start;
  if (attempt.need.rechecks) record.rechecked_at = attempt.start;
  record.failures = failures_after_success(record, attempt.caller.host, now);

  // A harmless request that settles another's attempt drops its id, so that its sender, if it lives, reports in.
  const bool keeps_id = attempt.need.replaces(rules) || !record.certainty.unsettled;
  if (is_new || record.certainty.unsettled) record.certainty = {.attempt = keeps_id ? record.certainty.attempt : ""};

  const bool could_force = rules.can_force && !attempt.need.forced;
  if (record.is_dead() && !could_force) {
    const issuer::Trouble again{.message = "the issuer returned the dead token again: wait for it to issue another",
                                .part = "issuer",
                                .concerns_fleet = true};
    return failed(std::move(record), attempt.caller, attempt.need, again, /*last_chance=*/true, now);
  }
  return record;
}

std::optional<Record> concluded_harmless(Record record, const Rules& rules, const Attempt& attempt,
                                         const issuer::Issued& issued, StoreTime now) {
  // Whatever was stored meanwhile may be newer than this reply.
  const bool unchanged = record.value == attempt.before.value &&
                         record.certainty.attempt == attempt.before.certainty.attempt &&
                         record.asked_at <= attempt.start;
  if (!unchanged) return std::nullopt;
  record.spending = charged(record, rules, attempt.need, now);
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

  if (!attempt.need.replaces(rules)) {
    if (issued != nullptr) return concluded_harmless(std::move(record), rules, attempt, *issued, now);
  } else if (trouble != nullptr && trouble->nothing_issued) {
    record = withdrawn(record, attempt).value_or(record);
  } else if (!still_ours) {
    // Nobody knows whose request came last, so neither token can be trusted. The new id voids any attempt in flight.
    const StoreTime quiet_until = issued != nullptr ? now : now + rules.request_timeout;
    record.certainty = doubted(record, rules, attempt.id + "-late", attempt.start, quiet_until);
  } else if (issued != nullptr) {
    if (!record.certainty.unsettled) return std::nullopt;  // our own write, whose reply was lost
    return accepted(std::move(record), rules, attempt, *issued, now);
  } else {
    record.certainty.quiet_until = now + rules.request_timeout;
  }
  if (trouble == nullptr) return record;
  return failed(std::move(record), attempt.caller, attempt.need, *trouble, last_chance, now);
}

std::optional<Record> judged(Record record, const Rules& rules, const Record& probed, StoreTime sent_at,
                             StoreTime since, issuer::Liveness liveness) {
  if (record.value != probed.value || record.is_dead()) return std::nullopt;
  if (liveness == issuer::Liveness::dead) {
    record.dead = record.value.fingerprint();
    record.dead_at = since;
    return record;
  }
  Certainty& certainty = record.certainty;
  if (certainty.attempt != probed.certainty.attempt || certainty.probed_at > sent_at) return std::nullopt;
  // While an overlap may be running, "alive" can mean "in its last seconds". A copy never knows that none is.
  const bool may_be_ending = record.copied_at != StoreTime{} || sent_at < certainty.quiet_until + rules.overlap;
  const Millis vouches_for = std::min<Millis>(may_be_ending ? 5s : 1min, rules.overlap);
  certainty.probed_at = sent_at;
  certainty.alive_until = liveness == issuer::Liveness::alive ? sent_at + vouches_for : StoreTime{};
  return record;
}

bool Knowledge::outdates(const Record& record) const {
  return std::max(record.asked_at, record.spending.debt_at) < newest_issued_at && record.value != newest;
}

std::optional<Record> informed(Record record, const Knowledge& knowledge, StoreTime now) {
  if (record.value.empty() || record.is_dead()) return std::nullopt;
  if (!knowledge.dead.empty() && record.value.fingerprint() == knowledge.dead) {
    record.dead = knowledge.dead;
    record.dead_at = now;
  } else if (now < certain_until(record) && knowledge.outdates(record)) {
    record.certainty.unsettled = true;
    record.certainty.certain_until = now;
    record.certainty.alive_until = {};
  } else {
    return std::nullopt;
  }
  return record;
}

}  // namespace wxtoken::rules
