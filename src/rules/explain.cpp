#include "rules/explain.hpp"

#include <fmt/core.h>

#include "rules/backoff.hpp"
#include "rules/hold.hpp"
#include "rules/life.hpp"

namespace wxtoken::rules {

std::string shortfall(const Record& record, const Rules& rules, StoreTime now, Millis min_ttl) {
  const std::string_view noun = rules.noun;
  if (record.value.empty()) return fmt::format("no {} is stored", noun);
  if (record.is_dead()) return fmt::format("the {} was found dead", noun);
  if (is_in_doubt(record, now)) {
    const std::string_view by = record.certainty.unsettled ? "a fetch whose outcome is unknown" : "another host";
    return fmt::format("the {} may have been replaced by {}", noun, by);
  }
  if (!serves(record, now)) return fmt::format("the {} expired {} ago", noun, format_duration(now - record.expires_at));
  return fmt::format("the {} is sure to be good for {}, less than the --min-ttl of {}", noun,
                     format_duration(std::min(good_until(record), sure_until(record, rules, now)) - now),
                     format_duration(min_ttl));
}

const Failure* latest_failure(const Record& record, StoreTime now) {
  if (record.failures.empty()) return nullptr;
  const Failure& last = record.failures.back();
  return is_outstanding(record, last) && is_current(last, now) ? &last : nullptr;
}

std::string pause_notice(const std::string& holder, const Rules& rules) {
  return fmt::format("renewals are paused by {}; `wxtoken unlock --app {} --force` resumes them", holder, rules.app);
}

Error nothing_to_give(const Record& record, const Rules& rules, const Request& request, StoreTime now) {
  std::string cause = shortfall(record, rules, now, request.min_ttl);
  const std::string& unknown = request.probed.empty() ? record.certainty.probe_error : request.probe.why_unknown;
  if (!unknown.empty() && is_in_doubt(record, now)) {
    cause += fmt::format(", and the probe cannot tell ({})", unknown);
  }
  if (serves(record, now)) return {Exit::unavailable, cause + ": ask for less"};
  if (record.is_dead() && request.cannot_write) {
    return {Exit::unavailable, cause +
                                   ", and this user cannot write that down: pipe `wxtoken get` into `wxtoken get "
                                   "--rejected -` on a host that has the secret"};
  }
  if (!record.refresh.refusal.empty()) return lack_of_grant(record.refresh, rules).value();
  if (record.refresh.is_missing) return lack_of_successor(record.refresh, rules);
  if (const Failure* failure = latest_failure(record, now)) {
    return {Exit::unavailable,
            fmt::format("{}; the last fetch, on {}, failed: {}", cause, failure->caller.host, failure->message)};
  }
  return {Exit::unavailable, cause + ": run `wxtoken refresh` on a host that has the secret"};
}

Error rejected_is_kept(const Record& record, const Rules& rules, const Request& request) {
  if (request.probe.liveness == issuer::Liveness::alive) {
    return {Exit::unavailable, fmt::format("the rejected {} still works, so it is kept: look for another cause, or run "
                                           "`wxtoken refresh --force {}`",
                                           rules.noun, rules.app)};
  }
  std::string why = request.probed.empty() ? record.certainty.probe_error : request.probe.why_unknown;
  if (why.empty() && request.from_web) why = "it has no probe";
  if (why.empty()) {
    why = request.permission == Permission::none ? "this host has no secret" : "the issuer has just returned it again";
  }
  return {
      Exit::unavailable,
      fmt::format("the rejected {} cannot be shown to be dead, so it is kept ({}): try again later", rules.noun, why)};
}

}  // namespace wxtoken::rules
