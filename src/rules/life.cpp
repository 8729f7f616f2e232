#include "rules/life.hpp"

#include <algorithm>

namespace wxtoken::rules {

Millis less_jitter(Millis interval) { return interval - std::min<Millis>(interval / 6, 10s); }

StoreTime usable_until(const Record& record) { return record.expires_at - record.scaled(1s, 20); }

StoreTime certain_until(const Record& record) {
  if (record.value.empty() || record.is_dead()) return {};
  const StoreTime limit = record.certainty.certain_until;
  return limit == StoreTime{} ? usable_until(record) : std::min(limit, usable_until(record));
}

StoreTime good_until(const Record& record) {
  const StoreTime certain = certain_until(record);
  if (certain == StoreTime{}) return certain;
  return std::clamp(record.certainty.alive_until, certain, usable_until(record));
}

bool serves(const Record& record, StoreTime now) { return now < good_until(record); }

StoreTime sure_until(const Record& record, const Rules& rules, StoreTime now) {
  if (record.certainty.unsettled) return std::max(good_until(record), now);
  if (rules.refetch != Refetch::replaces) return record.expires_at;
  // The host that renews it may have another `renew_every` than this one.
  Rules of_writer = rules;
  of_writer.renew_every = record.renew_every > 0ms ? std::optional{record.renew_every} : std::nullopt;
  const StoreTime due = std::min(due_at(record, rules), due_at(record, of_writer));
  return std::min(record.expires_at, std::max(now, due) + rules.overlap);
}

bool lasts(const Record& record, const Rules& rules, StoreTime now, Millis min_ttl) {
  return serves(record, now + min_ttl) && (min_ttl == 0ms || now + min_ttl <= sure_until(record, rules, now));
}

Millis fresh_life(const Record& record, const Rules& rules) {
  const StoreTime now = record.issued_at;
  const Record fresh{.value = record.value,
                     .issued_at = now,
                     .expires_at = record.expires_at,
                     .asked_at = now,
                     .renew_every = rules.renew_every.value_or(0ms)};
  return sure_until(fresh, rules, now) - now;
}

bool is_restored(const Record& record) {
  return !record.certainty.unsettled && record.certainty.certain_until != StoreTime{};
}

std::optional<StoreTime> publishable_until(const Record& record, const Rules& rules, StoreTime now) {
  // Each tick probes a restored token, and takes it out if it has died.
  const bool is_watched = is_restored(record) && rules.has_probe;
  const bool just_probed = is_watched && now < record.alive_at + tick_interval && now < usable_until(record);
  if (record.is_dead() || (certain_until(record) <= now && !just_probed)) return std::nullopt;
  // An SDK that finds its key missing fetches for itself, so the key lasts to the token's very end.
  const StoreTime doubt = record.certainty.certain_until;
  return doubt == StoreTime{} || is_watched ? record.expires_at : std::min(doubt, record.expires_at);
}

bool is_in_doubt(const Record& record, StoreTime now) {
  return !serves(record, now) && certain_until(record) != StoreTime{} && now < usable_until(record);
}

StoreTime due_at(const Record& record, const Rules& rules) {
  if (rules.returns_same()) {
    const Millis interval = rules.renew_every.value_or(record.scaled(less_jitter(rules.reask), 2));
    const Millis before_its_end = rules.refetch == Refetch::same ? rules.window : record.scaled(3 * tick_interval, 4);
    return std::min(record.asked_at + interval, record.expires_at - before_its_end);
  }
  if (!rules.renew_every) return record.asked_at + (record.expires_at - record.asked_at) / 2;
  return std::min(record.asked_at + *rules.renew_every, record.expires_at - record.scaled(3 * tick_interval, 4));
}

bool is_overdue(const Record& record, const Rules& rules, StoreTime now) {
  return now > std::max(due_at(record, rules), record.asked_at) + record.scaled(2 * tick_interval + tick_jitter, 4);
}

StoreTime extension_proven_at(const Record& record) {
  return std::max(record.expires_at + extension_proof, record.ends_by + extension_proof / 2);
}

}  // namespace wxtoken::rules
