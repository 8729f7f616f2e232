#include "rules/life.hpp"

#include <algorithm>

namespace wxtoken::rules {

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

bool serves(const Record& record, StoreTime now, Millis min_ttl) { return now + min_ttl < good_until(record); }

bool is_in_doubt(const Record& record, StoreTime now) {
  return !serves(record, now) && certain_until(record) != StoreTime{} && now < usable_until(record);
}

StoreTime due_at(const Record& record, const Rules& rules) {
  if (rules.refetch == Refetch::same) {
    const Millis interval = rules.renew_every.value_or(record.scaled(rules.reask - tick_jitter, 2));
    return std::min(record.asked_at + interval, record.expires_at - rules.window);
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
