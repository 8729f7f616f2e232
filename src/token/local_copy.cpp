#include "token/local_copy.hpp"

#include <functional>

#include "rules/life.hpp"

namespace wxtoken::token {
namespace {

using rules::Failure;
using rules::Knowledge;
using rules::Record;
using rules::Refetch;

// Two clocks that are this much further apart than they were have been stepped.
constexpr Millis clock_tolerance = 2s;

// The copy was read first, so this errs toward early deadlines.
Millis offset_between(const store::Snapshot& shared, const store::Snapshot& local) {
  return local.now + (shared.asked - local.asked) - shared.now;
}

// If another build hashes differently, the copy is merely written again.
std::string digest_of(const store::Snapshot& shared) {
  return shared.value ? std::to_string(std::hash<std::string>{}(*shared.value)) : "";
}

// `offset` is the copy's clock less the shared one.
Knowledge knowledge_in(const Record& copy, Millis offset) {
  return {copy.dead, copy.value, copy.value.empty() ? StoreTime{} : copy.issued_at - offset};
}

bool is_behind(const Seen& shared, const Seen& copy) {
  // Each measured offset errs early, so the larger is the better.
  const Millis offset = std::max(offset_between(shared.snapshot, copy.snapshot), copy.record.copy_offset);
  return knowledge_in(copy.record, offset).outdates(shared.record);
}

template <class Stored>
void shift(Stored& stored, Millis offset) {
  Stored::fields(stored, [&]<class Value>(const char* /*name*/, Value& value) {
    if constexpr (std::same_as<Value, StoreTime>) {
      if (value != StoreTime{}) value += offset;
    } else if constexpr (std::same_as<Value, std::vector<Failure>>) {
      for (Failure& failure : value) shift(failure, offset);
    }
  });
}

}  // namespace

Record copy_of(const Seen& shared, const rules::Rules& rules, const store::Snapshot& local) {
  Record copy = shared.record;
  copy.copied_at = shared.now();
  if (rules.refetch == Refetch::replaces) {
    StoreTime limit = shared.now() + rules.overlap;
    if (rules.trust_copy) limit = std::max(limit, due_at(copy, rules));
    StoreTime& certain_until = copy.certainty.certain_until;
    certain_until = certain_until == StoreTime{} ? limit : std::min(certain_until, limit);
  }
  copy.copy_of = digest_of(shared.snapshot);
  copy.copy_offset = offset_between(shared.snapshot, local);
  shift(copy, copy.copy_offset);
  return copy;
}

LocalCopy::LocalCopy(store::Store& local, const Credential& credential)
    : credential_(&credential), local_(&local), record_key_(local, credential.keys.record) {
  usable_ = best_effort([&] {
    seen_ = record_key_.read();
    // After this host's clock was set back, the copy's deadlines would come too late.
    record_key_.update(seen_, [](const Record& copy, StoreTime now) {
      const bool from_the_future = std::max(copy.copied_at, copy.asked_at) > now + clock_tolerance;
      return from_the_future ? std::optional{Record{}} : std::nullopt;
    });
  });
  if (!usable_) seen_ = {};
}

LocalCopy::LocalCopy(store::Store& local, const LocalCopy& read_before)
    : credential_(read_before.credential_),
      local_(&local),
      record_key_(local, read_before.record_key_.name()),
      seen_(read_before.seen_),
      usable_(read_before.usable_) {}

Knowledge LocalCopy::knowledge() const {
  if (credential_->rules.refetch == Refetch::adds) return {.dead = seen_.record.dead};  // a newer token kills none
  return knowledge_in(seen_.record, seen_.record.copy_offset);
}

bool LocalCopy::mirror(const Seen& shared, bool note_check) {
  if (!usable_) return false;
  if (shared.record.value.empty()) return shared.record.certainty.attempt.empty();
  if (is_behind(shared, seen_) || matches(shared, note_check)) return true;
  // Losing the swap means that a later reader has written.
  bool written = false;
  const bool writable =
      best_effort([&] { written = record_key_.swap(seen_, copy_of(shared, credential_->rules, seen_.snapshot)); });
  // On a full disk, no copy is better than one that vouches for a token that Redis no longer does.
  const Record& latest = shared.record;
  const bool misleads = latest.value != seen_.record.value || latest.is_dead() || latest.certainty.unsettled;
  if (!writable && misleads) local_->discard(record_key_.name());
  return written;
}

bool LocalCopy::matches(const Seen& shared, bool note_check) const {
  const Record& copy = seen_.record;
  const bool check_adds_time = credential_->rules.refetch == Refetch::replaces && credential_->rules.overlap > 0ms &&
                               seen_.now() - copy.copied_at >= credential_->rules.overlap / 10;
  return shared.snapshot.value && copy.copy_of == digest_of(shared.snapshot) && !(note_check && check_adds_time) &&
         std::chrono::abs(offset_between(shared.snapshot, seen_.snapshot) - copy.copy_offset) < clock_tolerance;
}

}  // namespace wxtoken::token
