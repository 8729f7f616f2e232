#include "rules/budget.hpp"

#include <fmt/core.h>

namespace wxtoken::rules {
namespace {

constexpr std::int64_t one_request = 1000;
constexpr std::int64_t automatic_forces_per_day = 16;  // of WeChat's 20; the rest are kept for --force
constexpr Millis between_reports = 30s;

Millis regain_interval(const Record& record) { return record.scaled(10min, 8); }

// The spending as of `now`: with the debt paid down, and the counters of an earlier day dropped.
Spending current(const Record& record, StoreTime now) {
  const Spending& then = record.spending;
  const std::int64_t day = (now.time_since_epoch() + 8h) / 24h;
  const std::int64_t regained =
      std::clamp<Millis>(now - then.debt_at, 0ms, 24h) * one_request / regain_interval(record);
  return {.debt = std::clamp<std::int64_t>(then.debt - regained, 0, budget_depth * one_request),
          .debt_at = now,
          .day = day,
          .fetches = then.day == day ? then.fetches : 0,
          .forced = then.day == day ? then.forced : 0};
}

}  // namespace

std::optional<Error> over_budget(const Record& record, const Rules& rules, const Need& need, StoreTime now) {
  if (need.manual) return std::nullopt;
  if (need.reported && now < record.reported_at + between_reports) {
    return Error(Exit::unavailable, fmt::format("a report replaced the token only {} ago: try again in {} or run "
                                                "`wxtoken refresh`, and look for another program that fetches tokens",
                                                format_duration(now - record.reported_at),
                                                format_duration(record.reported_at + between_reports - now)));
  }
  const Spending spending = current(record, now);
  if (need.forced && spending.forced >= automatic_forces_per_day) {
    return Error(Exit::refused,
                 "today's automatic forced refreshes are spent: find what keeps killing the token, then "
                 "run `wxtoken refresh --force`");
  }
  const std::int64_t excess = spending.debt + one_request - (budget_depth * one_request);
  if (!need.is_risky(rules) || excess <= 0) return std::nullopt;
  return Error(
      Exit::unavailable,
      fmt::format("the token was replaced too often, so wxtoken's budget (its own limit, which protects the quota) is "
                  "spent for {}: see `wxtoken status --history` for the cause; `wxtoken refresh --force` overrides it",
                  format_duration(regain_interval(record) * excess / one_request)));
}

Spending charged(const Record& record, const Rules& rules, const Need& need, StoreTime now) {
  Spending spending = current(record, now);
  ++spending.fetches;
  if (need.forced) ++spending.forced;
  if (need.is_risky(rules)) spending.debt = std::min(spending.debt + one_request, budget_depth * one_request);
  return spending;
}

Spending greater(const Spending& spending, const Record& record, StoreTime now) {
  const StoreTime at = std::min(std::max(spending.debt_at, record.spending.debt_at), now);
  Record other = record;
  other.spending = spending;
  const Spending ours = current(other, at);
  const Spending theirs = current(record, at);
  if (theirs.debt <= ours.debt && theirs.fetches <= ours.fetches && theirs.forced <= ours.forced) return spending;
  return {std::max(ours.debt, theirs.debt), at, ours.day, std::max(ours.fetches, theirs.fetches),
          std::max(ours.forced, theirs.forced)};
}

std::int64_t fetches_today(const Record& record, StoreTime now) { return current(record, now).fetches; }

}  // namespace wxtoken::rules
