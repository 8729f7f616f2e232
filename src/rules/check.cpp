#include "rules/check.hpp"

#include <algorithm>

#include "rules/life.hpp"
#include "rules/need.hpp"

namespace wxtoken::rules {
namespace {

constexpr Millis rest_after_quota = 10min;
constexpr Millis between_web_probes = 30s;
constexpr Millis deaths_count_for = 3h;  // a program that keeps a token of its own fetches every two hours
constexpr Millis output_failure_lasts = 10min;

}  // namespace

bool probe_is_resting(const Record& record, StoreTime now) { return now < record.probe_retry_at; }

StoreTime last_probe_for(const Record& record, const std::string& host) {
  const std::string& failed_on = record.certainty.probe_failed_on;
  return failed_on.empty() || failed_on == host ? record.certainty.probed_at : record.alive_at;
}

std::optional<ProbeTerms> probe_of_tick(const Record& record, const Rules& rules, const Request& request,
                                        StoreTime now) {
  if (!rules.has_probe || certain_until(record) == StoreTime{} || now >= usable_until(record)) return std::nullopt;
  if (probe_is_resting(record, now) && !request.eager) return std::nullopt;

  StoreTime since = now - less_jitter(rules.probe_every);
  if (request.eager || request.suspect || (is_restored(record) && is_in_doubt(record, now)))
    since = std::max(since, request.since - 1ms);
  // Whoever reset the secret may have ended the token too.
  for (const Failure& failure : record.failures) {
    if (failure.refusal && !failure.forced) since = std::max(since, failure.at - 1ms);
  }
  if (std::max(last_probe_for(record, request.caller.host), record.issued_at) > since) return std::nullopt;
  return ProbeTerms{since};
}

ProbeTerms probe_of_get(const Rules& rules, const Request& request, StoreTime now) {
  if (request.from_web) return {.since = now - between_web_probes, .from_web = true};
  // After a long wait or a pause, a probe from its beginning says little.
  return {std::max(request.since, now - rules.request_timeout - 1s), request.rejected.empty() ? 0ms : report_spacing};
}

std::optional<Record> judged(Record record, const Rules& rules, const Record& probed, StoreTime sent_at,
                             StoreTime since, const issuer::Verdict& verdict, const std::string& host, bool from_web) {
  if (record.value != probed.value || record.is_dead()) return std::nullopt;
  Certainty& certainty = record.certainty;
  if (verdict.liveness == issuer::Liveness::dead) {
    record.dead = record.value.fingerprint();
    record.dead_at = since;
    if (certainty.certain_until == StoreTime{}) note_death(record, sent_at);
    return record;
  }
  if (certainty.attempt != probed.certainty.attempt || certainty.probed_at > sent_at) return std::nullopt;
  certainty.probed_at = sent_at;
  if (from_web) certainty.web_probed_at = sent_at;
  certainty.alive_until = {};
  certainty.probe_error = verdict.why_unknown;
  certainty.probe_failed_on = verdict.concerns_host ? host : "";
  record.probe_retry_at = verdict.quota ? sent_at + std::max(rest_after_quota, rules.probe_every) : StoreTime{};
  if (verdict.liveness != issuer::Liveness::alive) return record;

  // While an overlap may be running, "alive" can mean "in its last seconds". A copy never knows that none is.
  const bool may_be_ending = record.copied_at != StoreTime{} || sent_at < certainty.quiet_until + rules.overlap;
  certainty.alive_until = sent_at + std::min<Millis>(may_be_ending ? 5s : 1min, rules.overlap);
  record.alive_at = sent_at;
  // Whatever the store lost would have killed the token by now.
  if (is_restored(record) && !may_be_ending) certainty.certain_until = {};
  return record;
}

StoreTime confirmed_at(const Record& record, const Rules& rules) {
  return std::max(record.alive_at, rules.returns_same() ? record.asked_at : record.issued_at);
}

void note_death(Record& record, StoreTime now) {
  record.deaths = now < record.last_death_at + deaths_count_for ? record.deaths + 1 : 1;
  record.last_death_at = now;
}

std::int64_t recent_deaths(const Record& record, StoreTime now) {
  return record.deaths > 1 && now < record.last_death_at + deaths_count_for ? record.deaths : 0;
}

std::optional<Record> with_output_failure(Record record, const std::string& host, const std::string& message,
                                          StoreTime now) {
  constexpr std::size_t max_hosts = 16;
  std::vector<OutputFailure>& failures = record.output_failures;
  const auto own = std::ranges::find(failures, host, &OutputFailure::host);
  const bool is_known =
      own == failures.end() ? message.empty() : own->message == message && now < own->at + output_failure_lasts / 2;
  if (is_known) return std::nullopt;
  std::erase_if(failures, [&](const OutputFailure& one) { return one.host == host || !is_current(one, now); });
  if (failures.size() >= max_hosts) failures.erase(failures.begin());
  if (!message.empty()) failures.push_back({host, message, now});
  return record;
}

bool is_current(const OutputFailure& failure, StoreTime now) { return now < failure.at + output_failure_lasts; }

}  // namespace wxtoken::rules
