#include "rules/watch.hpp"

#include "rules/life.hpp"

namespace wxtoken::rules {
namespace {

constexpr Millis wait_for_successor = 3s;

}  // namespace

StoreTime over_at(const Record& record, const Rules& rules) {
  return rules.renews_only_at_its_end() ? record.expires_at + wait_for_successor : usable_until(record);
}

std::optional<StoreTime> next_look(const Record& record, const Rules& rules, StoreTime now) {
  const StoreTime over = over_at(record, rules);
  const bool ends_first = record.expires_at < now + tick_interval + tick_jitter;
  if (record.value.empty() || record.is_dead() || now >= over || !ends_first) return std::nullopt;
  if (rules.renews_only_at_its_end()) return std::clamp(record.expires_at, std::min(now + 100ms, over), over);
  return std::min(now + record.scaled(1s, 20), over);
}

}  // namespace wxtoken::rules
