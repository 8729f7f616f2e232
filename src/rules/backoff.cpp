#include "rules/backoff.hpp"

#include <fmt/core.h>

namespace wxtoken::rules {
namespace {

constexpr std::int64_t attempts_per_round = 3;
constexpr std::size_t max_failures = 64;
constexpr Millis remembered_for = 10min;  // after the backoff's end

bool applies(const Failure& failure, const Caller& caller, const Need& need) {
  return (failure.concerns_fleet || failure.caller == caller) && (need.forced || !failure.forced);
}

// A forced call has an entry of its own, or its failure would lift the backoff of plain ones.
auto own_entry(auto& failures, const Caller& caller, const Need& need) {
  return std::ranges::find_if(failures,
                              [&](const Failure& one) { return one.caller == caller && one.forced == need.forced; });
}

std::int64_t attempts_so_far(const Record& record, const Caller& caller, const Need& need) {
  std::int64_t attempts = 0;
  for (const Failure& failure : record.failures) {
    if (applies(failure, caller, need)) attempts += std::clamp<std::int64_t>(failure.streak, 0, attempts_per_round);
  }
  return attempts;
}

// Doubles with each round. For passing trouble it stays short enough to try twice in the last five minutes of a token.
Millis backoff(const Record& record, const issuer::Trouble& trouble, std::int64_t rounds_before) {
  if (trouble.wait > 0ms) return trouble.wait;
  const Millis first = trouble.refusal ? 60s : record.scaled(30s, 8);
  return first * (1 << std::clamp<std::int64_t>(rounds_before, 0, trouble.refusal ? 3 : 2));
}

}  // namespace

const Failure* holding_back(const Record& record, const Caller& caller, const Need& need, StoreTime now) {
  const Failure* longest = nullptr;
  for (const Failure& failure : record.failures) {
    const bool in_force = failure.streak == 0 && now < failure.retry_at && failure.at >= need.heed_from;
    if (!in_force || !applies(failure, caller, need)) continue;
    if (longest == nullptr || failure.retry_at > longest->retry_at) longest = &failure;
  }
  return longest;
}

bool is_outstanding(const Record& record, const Failure& failure) { return failure.at >= record.asked_at; }

const Failure* standing_failure(const Record& record, const Caller& caller, StoreTime now) {
  const Failure* failure = holding_back(record, caller, Need{}, now);
  return failure != nullptr && is_outstanding(record, *failure) ? failure : nullptr;
}

bool is_current(const Failure& failure, StoreTime now) { return now < failure.retry_at + remembered_for; }

StoreTime ready_at(const Record& record, const Caller& caller, const Need& need) {
  StoreTime ready = std::max(need.not_before, record.certainty.unsettled ? record.certainty.quiet_until : StoreTime{});
  for (const Failure& failure : record.failures) {
    if (failure.streak > 0 && applies(failure, caller, need)) ready = std::max(ready, failure.retry_at);
  }
  return ready;
}

std::size_t next_endpoint(const Record& record, const Caller& caller, const Need& need) {
  // After a round that never got through, the next starts further down the list.
  const auto own = own_entry(record.failures, caller, need);
  const std::int64_t rounds = own != record.failures.end() && own->part == Part::network ? own->rounds : 0;
  return static_cast<std::size_t>((rounds * attempts_per_round) + attempts_so_far(record, caller, need));
}

Record failed(Record record, const Caller& caller, const Need& need, const issuer::Trouble& trouble, bool last_chance,
              StoreTime now) {
  std::erase_if(record.failures, [&](const Failure& failure) { return !is_current(failure, now); });
  const bool ends_round = last_chance || trouble.refusal || trouble.wait > 0ms ||
                          attempts_so_far(record, caller, need) + 1 >= attempts_per_round;

  Failure entry;
  if (const auto own = own_entry(record.failures, caller, need); own != record.failures.end()) {
    entry = std::move(*own);
    record.failures.erase(own);
  }
  if (entry.refusal != trouble.refusal) entry.rounds = 0;
  entry = {.caller = caller,
           .concerns_fleet = trouble.concerns_fleet,
           .forced = need.forced,
           .refusal = trouble.refusal,
           .part = trouble.network ? Part::network : Part::issuer,
           .message = trouble.message,
           .errcode = trouble.errcode,
           .rid = trouble.rid,
           .ip = trouble.ip,
           .at = now,
           .retry_at = now + (ends_round ? backoff(record, trouble, entry.rounds) : between_attempts),
           .streak = ends_round ? 0 : entry.streak + 1,
           .rounds = entry.rounds + (ends_round ? 1 : 0),
           .unknown = entry.unknown};
  for (Failure& other : record.failures) {
    if (ends_round && applies(other, caller, need)) other.streak = 0;
  }
  if (record.failures.size() >= max_failures) record.failures.erase(record.failures.begin());
  record.failures.push_back(std::move(entry));
  return record;
}

std::vector<Failure> failures_after_success(const Record& record, const std::string& host, StoreTime now) {
  std::vector<Failure> failures = record.failures;
  std::erase_if(failures, [&](const Failure& failure) {
    // A plain call that returns the same token says nothing about forced ones.
    if (failure.forced) return now >= failure.retry_at;
    return failure.concerns_fleet || failure.caller.host == host || !is_current(failure, now);
  });
  return failures;
}

Error error_of(const Failure& failure, const Caller& caller, StoreTime now) {
  const std::string where = failure.caller.host == caller.host ? "" : fmt::format("seen on {}; ", failure.caller.host);
  return {failure.refusal ? Exit::refused : Exit::unavailable,
          fmt::format("{} ({}next try in {})", failure.message, where, format_duration(failure.retry_at - now))};
}

}  // namespace wxtoken::rules
