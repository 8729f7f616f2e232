#include "token/local_copy.hpp"

#include "rules/memory.hpp"

namespace wxtoken::token {
namespace {

using rules::clock_tolerance;
using rules::Record;
using Key = store::RecordKey<Record>;

// Each of the four times that make an offset is rounded down, which can add up to this much.
constexpr Millis offset_rounding = 2ms;

// The local clock less the shared one. But for that rounding, it errs toward early deadlines.
Millis offset_between(const store::Snapshot& shared, const store::Snapshot& local) {
  return local.now + (shared.asked - local.asked) - shared.now;
}

// If another build hashes differently, the copy is merely written again.
std::string digest_of(const store::Snapshot& shared) {
  return shared.value ? std::to_string(std::hash<std::string>{}(*shared.value)) : "";
}

// After this host's clock was set back, the copy's deadlines would come too late, so it counts as empty.
Seen read_copy(store::Store& copies, const std::string& key) {
  Seen seen = Key(copies, key).read();
  if (std::max(seen.record.copied_at, seen.record.asked_at) > seen.now() + clock_tolerance) seen.record = {};
  return seen;
}

}  // namespace

LocalCopy::LocalCopy(Connections& connections, const Credential& credential)
    : system_(&connections.system()),
      credential_(&credential),
      suffix_(credential.own_suffix() + "@" + connections.process().store_name) {
  store::Store& copies = *connections.copies();
  usable_ = best_effort([&] { own_ = read_copy(copies, credential.keys.record + suffix_); });
  if (!usable_ || !own_.record.value.empty()) return;
  best_effort([&] {
    Seen old = read_copy(copies, credential.keys.record);
    const bool is_foreign = lives_apart(old.record, credential.rules, /*has_own=*/false, /*is_writer=*/false);
    if (!old.record.value.empty() && (credential.rules.request.empty() || !is_foreign))
      inherited_ = std::make_shared<const Seen>(std::move(old));
  });
}

store::CredentialKeys LocalCopy::keys() const { return credential_->keys.with_suffix(inherited_ ? "" : suffix_); }

Record LocalCopy::on_clock_of(const store::Snapshot& shared) const {
  const Record& copy = own_.record;
  // Redis read its clock at some moment between our question and now.
  const Millis least = offset_between(shared, own_.snapshot);
  const Millis most = least + (system_->now() - shared.asked);
  const Millis then = copy.copied_at != StoreTime{} ? copy.copy_offset : least;
  // The offset that made the copy also undoes it exactly, unless the token was fetched here or a clock was stepped.
  // Then the largest offset is the safe one, but for the time by which the token must have ended.
  const bool is_exact = copy.asked_at <= copy.copied_at && least < then + clock_tolerance;
  const Millis offset = is_exact ? then : std::max(then, most);
  Record record = shifted(copy, -offset);
  if (record.ends_by != StoreTime{}) record.ends_by += offset - std::min(then, least);
  if (inherited_) record.dead = inherited_->record.dead;
  return record;
}

bool LocalCopy::mirror(store::Store& copies, const Seen& shared, bool note_check) {
  if (!usable_) return false;
  const Record& latest = shared.record;
  const Key key(copies, credential_->keys.record + suffix_);
  if (latest.value.empty()) {
    // The budget is kept all the same, or a store that forgets would fill it again each time.
    Record next = own_.record;
    const Record mirrored = copy_of(shared);
    next.spending = mirrored.spending;
    next.lineage = latest.lineage;
    if (next.value.empty()) next.failures = mirrored.failures;
    const bool has_news = latest.spending.fetches > 0 || !latest.failures.empty();
    if (has_news) best_effort([&] { key.swap(own_, next); });
    return latest.certainty.attempt.empty();
  }
  if (matches(shared, note_check) || is_newer(on_clock_of(shared.snapshot), latest)) return true;

  const bool misleads = latest.value != seen().record.value || latest.is_dead() || latest.certainty.unsettled;
  // Losing the swap means that a later reader has written.
  bool written = false;
  const bool writable = best_effort([&] { written = key.swap(own_, copy_of(shared)); });
  if (written) inherited_.reset();
  // On a full disk, no copy is better than one that vouches for a token that Redis no longer does.
  if (!writable && misleads) {
    copies.discard(key.name());
    copies.discard(credential_->keys.record);
  }
  return written;
}

Record LocalCopy::copy_of(const Seen& shared) const {
  const rules::Rules& rules = credential_->rules;
  Record copy =
      rules.refetch == rules::Refetch::replaces ? unwatched(shared.record, rules, shared.now()) : shared.record;
  copy.copied_at = shared.now();
  copy.copy_of = digest_of(shared.snapshot);
  copy.copy_offset = offset_between(shared.snapshot, own_.snapshot) - offset_rounding;
  return shifted(copy, copy.copy_offset);
}

bool LocalCopy::matches(const Seen& shared, bool note_check) const {
  const rules::Rules& rules = credential_->rules;
  const Record& copy = own_.record;
  const bool check_adds_time = rules.refetch == rules::Refetch::replaces && rules.overlap > 0ms &&
                               own_.now() - copy.copied_at >= rules.overlap / 10;
  return shared.snapshot.value && copy.copy_of == digest_of(shared.snapshot) && !(note_check && check_adds_time) &&
         std::chrono::abs(offset_between(shared.snapshot, own_.snapshot) - copy.copy_offset) < clock_tolerance;
}

}  // namespace wxtoken::token
