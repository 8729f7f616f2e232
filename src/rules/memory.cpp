#include "rules/memory.hpp"

#include "rules/budget.hpp"
#include "rules/life.hpp"

namespace wxtoken::rules {
namespace {

template <class Stored>
void shift(Stored& stored, Millis offset) {
  Stored::fields(stored, [&]<class Value>(const char* /*name*/, Value& value) {
    if constexpr (std::same_as<Value, StoreTime>) {
      if (value != StoreTime{}) value += offset;
    } else if constexpr (requires { value.front().unknown; }) {
      for (auto& item : value) shift(item, offset);
    }
  });
}

StoreTime last_written(const Record& record) {
  StoreTime last = std::max({record.asked_at, record.certainty.probed_at, record.spending.debt_at});
  for (const Failure& failure : record.failures) last = std::max(last, failure.at);
  return last;
}

Record doubted_from(Record record, StoreTime now) {
  if (record.value.empty()) return record;
  record.certainty.unsettled = true;
  record.certainty.certain_until = now;
  record.certainty.alive_until = {};
  return record;
}

bool replaces_stored(const LocalView& local, const Record& stored, StoreTime now) {
  const Record& known = local.record.value();
  if (known.value.empty() || last_written(known) > now + clock_tolerance) return false;
  // An attempt on an empty record will bring a new token, and may have killed the known one.
  if (stored.value.empty()) return local.may_restore && stored.certainty.attempt.empty();
  return local.may_be_newer && is_newer(known, stored);
}

// With the token or the budget that the store has lost.
std::optional<Record> with_known(const Record& stored, const Rules& rules, const LocalView& local, StoreTime now) {
  if (!local.record) return std::nullopt;
  const Record& known = *local.record;
  if (replaces_stored(local, stored, now)) {
    Record next = restored(known, rules, std::max(known.copied_at, known.asked_at), now);
    next.spending = greater(stored.spending, next, now);
    if (!stored.failures.empty()) next.failures = stored.failures;
    return next;
  }
  if (known.lineage == stored.lineage || (!local.may_restore && stored.value.empty())) return std::nullopt;
  Record next = stored;
  next.spending = greater(stored.spending, known, now);
  return next.spending == stored.spending ? std::nullopt : std::optional{std::move(next)};
}

}  // namespace

std::optional<Record> reconciled(const Record& stored, const Rules& rules, const LocalView& local, StoreTime now) {
  std::optional<Record> next;
  const auto current = [&]() -> const Record& { return next ? *next : stored; };
  const auto edit = [&]() -> Record& { return next ? *next : next.emplace(stored); };

  // The clock was set back by at least this much. Nobody knows how old the token is, so it is in doubt, and due.
  if (const Millis step = last_written(stored) - now; step > clock_tolerance) {
    next = doubted_from(shifted(stored, -step), now);
  }
  // The app that claimed the record has had its request changed, so the token is for the old one.
  const bool claims = local.may_restore && !rules.request.empty();
  if (claims && !stored.request.empty() && stored.request != rules.request) {
    next = Record{.spending = current().spending, .lineage = stored.lineage};
  }

  if (auto mended = with_known(current(), rules, local, now)) next = std::move(mended);
  if (claims && current().request != rules.request) {
    edit().request = rules.request;
    edit().claimed_by = rules.claimant;
  }

  if (current().value.empty() || current().is_dead()) return next;
  if (!local.dead.empty() && current().value.fingerprint() == local.dead) {
    edit().dead = local.dead;
    edit().dead_at = now;
  } else if (local.in_doubt && now < certain_until(current())) {
    next = doubted_from(current(), now);
  }
  return next;
}

bool is_newer(const Record& known, const Record& stored) {
  return std::max(stored.asked_at, stored.spending.debt_at) < known.issued_at && stored.value != known.value &&
         stored.previous != known.value.fingerprint();
}

Record unwatched(Record record, const Rules& rules, StoreTime checked_at) {
  StoreTime limit = checked_at + rules.overlap;
  if (rules.trust_copy) limit = std::max(limit, due_at(record, rules));
  StoreTime& certain_until = record.certainty.certain_until;
  certain_until = certain_until == StoreTime{} ? limit : std::min(certain_until, limit);
  return record;
}

Record restored(Record known, const Rules& rules, StoreTime checked_at, StoreTime now) {
  if (rules.refetch == Refetch::replaces || rules.can_force) known = unwatched(std::move(known), rules, checked_at);
  // The store may also have lost the note of a request that is still on its way. Its sender will find another attempt
  // in the record, and say so.
  known.certainty.attempt.clear();
  known.certainty.quiet_until = std::max(known.certainty.quiet_until, now + rules.request_timeout);
  if (rules.refetch == Refetch::replaces) known.certainty.probed_at = {};
  known.copy_of.clear();
  known.copied_at = {};
  known.copy_offset = {};
  return known;
}

Record shifted(Record record, Millis offset) {
  shift(record, offset);
  return record;
}

bool lives_apart(const Record& claimed, const Rules& rules, bool has_own, bool is_writer) {
  if (claimed.request.empty()) return has_own;
  return claimed.request != rules.request && !(is_writer && claimed.claimed_by == rules.claimant);
}

}  // namespace wxtoken::rules
