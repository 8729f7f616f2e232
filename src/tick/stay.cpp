#include "tick/stay.hpp"

#include "rules/life.hpp"
#include "rules/watch.hpp"

namespace wxtoken::tick {
namespace {

// Whether the record no longer has the token of `before`, with the end that it had then.
bool has_moved_on(const rules::Record& record, const rules::Record& before) {
  if (record.value.empty()) return false;
  const Millis later = (record.expires_at - record.copy_offset) - (before.expires_at - before.copy_offset);
  return record.value != before.value || record.is_dead() || later > rules::extension_proof;
}

}  // namespace

std::optional<LocalTime> Stay::after(const token::Outcome& outcome, LocalTime began) {
  const std::optional<LocalTime> to_renew = std::exchange(has_visited_, true) ? std::nullopt : outcome.come_back;
  if (!has_local_outputs(*credential_)) return to_renew;
  if (!first_) first_ = std::make_unique<const token::Seen>(outcome.after);
  if (has_moved_on(outcome.after.record, first_->record)) return to_renew;

  // The time is that of the visit's own look, so the last visit is one that has seen the token end. One that could
  // read no record goes by the first, and by this host's clock.
  const bool has_record = !outcome.after.record.value.empty();
  const auto& [record, at] = has_record ? outcome.after : *first_;
  const StoreTime then = has_record ? at.now : at.now + (began - at.asked) - sink::ttl_tolerance;
  const std::optional<StoreTime> look = next_look(record, credential_->rules, then);
  if (!look) return to_renew;
  return std::min(has_record ? at.local(*look) : began + 1s, to_renew.value_or(LocalTime::max()));
}

}  // namespace wxtoken::tick
