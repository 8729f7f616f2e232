#include "rules/need.hpp"

#include <algorithm>

#include "rules/budget.hpp"
#include "rules/check.hpp"
#include "rules/hold.hpp"
#include "rules/life.hpp"

namespace wxtoken::rules {
namespace {

// Our count of a lifetime starts before the issuer's, so the token really ends a little later.
constexpr Millis count_error = 250ms;

Millis last_moments(const Record& record) { return record.scaled(30s, 10); }

// The earliest that asking can yield the successor of a token that has run out.
StoreTime successor_at(const Record& record, const Rules& rules, const Request& request) {
  if (record.asked_at >= record.expires_at) {
    // A command's last fetch is saved for when the same token again would settle it too.
    if (request.fetches + 1 == max_fetches_per_command) return extension_proven_at(record);
    return std::min(record.asked_at + extension_proof, extension_proven_at(record));
  }
  const bool just_refused = record.asked_at >= usable_until(record);
  return rules.renews_only_at_its_end() || just_refused ? record.expires_at + count_error : StoreTime{};
}

std::optional<Need> need_of_repair(const Record& record, const Rules& rules, const Request& request, StoreTime now) {
  if (record.value.empty()) return Need{"missing"};
  if (now >= usable_until(record)) return Need{"expired", successor_at(record, rules, request)};
  if (!record.is_dead()) {
    const bool is_of_this_grant = record.issued_under == record.refresh.grant || record.refresh.grant == 0;
    return is_of_this_grant ? std::nullopt : std::optional{Need{"authorized"}};
  }
  // A forced call is scarce, so it comes only after a plain one has just returned the dead token again.
  const bool asked_in_vain = record.asked_at >= record.dead_at && now < record.asked_at + less_jitter(rules.reask) &&
                             !record.certainty.unsettled;
  return Need{.reason = "dead", .forced = rules.can_force && asked_in_vain, .reported = true};
}

// A new token is worth asking for only where it can live longer, and not over and over.
std::optional<Need> need_of_min_ttl(const Record& record, const Rules& rules, const Request& request, StoreTime now) {
  if (record.issued_at >= request.since) return std::nullopt;
  if (rules.refetch != Refetch::same) {
    const bool can_help = request.min_ttl < fresh_life(record, rules) && now - record.asked_at >= last_moments(record);
    return can_help ? std::optional{Need{"min-ttl"}} : std::nullopt;
  }
  const StoreTime window_opens = record.expires_at - rules.window + count_error;
  if (record.asked_at >= std::max(request.since, window_opens)) return std::nullopt;
  return Need{"min-ttl", std::max(window_opens, record.asked_at + report_spacing)};
}

// A restored token may have been replaced unseen. Where asking replaces nothing, that settles it. Otherwise the probe
// has to, and a fetch is the last resort.
std::optional<Need> need_of_restored(const Record& record, const Rules& rules, const Request& request, StoreTime now) {
  if (!is_restored(record)) return std::nullopt;
  if (rules.refetch != Refetch::replaces)
    return record.asked_at < request.since ? std::optional{Need{"restored"}} : std::nullopt;
  const bool was_probed = request.probed == record.value;
  if (was_probed && request.probe.liveness == issuer::Liveness::alive) return std::nullopt;
  const bool can_probe = rules.has_probe && !probe_is_resting(record, now);
  if (can_probe && !was_probed) return std::nullopt;
  // A tick renews it before it comes into doubt, unless it has only just been fetched.
  const bool looks_ahead = request.purpose == Purpose::tick && !can_probe && record.asked_at < request.since;
  return serves(record, looks_ahead ? now + tick_interval + tick_jitter : now) ? std::nullopt
                                                                               : std::optional{Need{"restored"}};
}

}  // namespace

std::optional<Need> need_of_get(const Record& record, const Rules& rules, const Request& request, StoreTime now) {
  if (auto need = need_of_repair(record, rules, request, now)) return need;
  const bool enough = lasts(record, rules, now, request.min_ttl);
  // A second attempt would end the certainty that the token still has.
  if (record.certainty.unsettled) return enough ? std::nullopt : std::optional{Need{"unsettled"}};
  if (auto need = need_of_restored(record, rules, request, now)) return need;
  const StoreTime ending = record.expires_at - last_moments(record);
  if (now >= ending && record.asked_at < ending) return Need{"ending"};
  return enough || !serves(record, now) ? std::nullopt : need_of_min_ttl(record, rules, request, now);
}

std::optional<Need> need_of_tick(const Record& record, const Rules& rules, const Request& request, StoreTime now) {
  std::optional<Need> need = need_of_repair(record, rules, request, now);
  const bool same = rules.returns_same();
  if (need) {
    need->reported = false;  // the timer has a pace of its own
  } else if (record.certainty.unsettled) {
    need = Need{"unsettled"};
  } else if (auto restored = need_of_restored(record, rules, request, now)) {
    need = restored;
  } else if (record.asked_at < request.since && (now >= due_at(record, rules) || (request.eager && same))) {
    need = Need{same ? "re-ask" : "due"};
  } else if (record.asked_at < request.since && can_ask_again(record.refresh, rules, now)) {
    need = Need{"lost-reply"};  // by the time that the token is due, the issuer may take that for a second use
  }
  if (need && request.eager) need->heed_from = request.since;
  return need;
}

std::optional<Need> need_of_force(const Rules& rules, const Request& request) {
  if (request.stored) return std::nullopt;
  return Need{.reason = "forced", .forced = rules.can_force, .manual = true, .heed_from = request.since};
}

std::optional<Need> need_of_report(const Record& record, const Rules& rules, const Request& request, StoreTime now) {
  if (request.from_web) return std::nullopt;
  const StoreTime since = request.since;
  // Without a probe to ask, the caller is believed.
  const bool believed = !rules.has_probe || request.probe.quota || probe_is_resting(record, now);
  if (record.asked_at > since) {
    if (!believed || !rules.can_force || record.reported_at > since) return std::nullopt;
    return Need{.reason = "rejected", .forced = true, .reported = true};
  }
  if (rules.returns_same()) {
    if (record.rechecked_at > record.issued_at && since < record.rechecked_at + rules.reask_after_report)
      return std::nullopt;
    return Need{
        .reason = "rejected", .not_before = std::max(record.asked_at + report_spacing, since + 1ms), .rechecks = true};
  }
  if (!believed) return std::nullopt;
  return Need{.reason = "rejected", .not_before = since + 1ms, .reported = true};
}

std::optional<StoreTime> stay_until(const Record& record, const Rules& rules, StoreTime now) {
  const bool ends_first = serves(record, now) && record.expires_at < now + tick_interval + tick_jitter;
  if (!rules.renews_only_at_its_end() || !ends_first) return std::nullopt;
  return record.expires_at;
}

bool renewal_is_near(const Record& record, const Rules& rules, StoreTime now) {
  constexpr Millis slack = 1s;
  const auto about_to_retry = [&](const Failure& failure) {
    return failure.streak > 0 && now < std::max(failure.retry_at, record.certainty.quiet_until) + slack;
  };
  const bool at_its_end = now >= usable_until(record) && now < extension_proven_at(record) + slack;
  return (rules.renews_only_at_its_end() && at_its_end) || std::ranges::any_of(record.failures, about_to_retry);
}

}  // namespace wxtoken::rules
