#include "rules/decide.hpp"

#include <fmt/core.h>

#include "rules/backoff.hpp"
#include "rules/budget.hpp"
#include "rules/explain.hpp"
#include "rules/hold.hpp"
#include "rules/life.hpp"
#include "rules/need.hpp"

namespace wxtoken::rules {
namespace {

using enum Action;

Error out_of_time(const std::string& when) {
  return {Exit::unavailable, fmt::format("time ran out {}: try again, or see `wxtoken status`", when)};
}

class Decider {
 public:
  Decider(const Record& record, const Rules& rules, const Request& request, StoreTime now)
      : record_(record), rules_(rules), request_(request), now_(now) {}

  [[nodiscard]] Decision for_get() const {
    const Millis kept_back = may_probe() ? rules_.request_timeout : 0ms;
    const std::optional<Need> need = need_of_get(record_, rules_, request_, now_);
    Decision renewal = need ? step(*need, kept_back) : Decision{refuse};
    if (!need && is_unchecked_restore() && may_probe())
      return {.action = probe, .probe = probe_of_get(rules_, request_, now_)};
    // A caller that has a token makes one attempt at most, and waits for nothing.
    if (lasts(record_, rules_, now_, request_.min_ttl))
      return renewal.action == fetch && !request_.tried ? renewal : Decision{serve, need};
    if (is_alive() && is_in_doubt(record_, now_) && request_.min_ttl == 0ms) return {serve};
    if (renewal.action != refuse) return renewal;

    if (waits_for_a_writer() && request_.time_left > kept_back) return {.action = wait, .until = wait_until()};
    if (may_probe() && is_in_doubt(record_, now_))
      return {.action = probe, .probe = probe_of_get(rules_, request_, now_)};
    const std::optional<Error>& error = renewal.obstacle;
    const bool only_too_short = serves(record_, now_) && error && error->code() == Exit::unavailable;
    const bool up_to_the_probe = need && !may_send(*need) && rules_.has_probe && is_in_doubt(record_, now_);
    return refusal(error && !only_too_short && !up_to_the_probe ? *error
                                                                : nothing_to_give(record_, rules_, request_, now_));
  }

  // The API has refused the stored token, or a client wants it checked.
  [[nodiscard]] Decision for_report() const {
    const std::optional<Need> need = is_alive() ? std::nullopt : need_of_report(record_, rules_, request_, now_);
    // This step leaves time for the probe and for the replacement.
    Decision renewal = need ? step(*need, may_probe() ? 2 * rules_.request_timeout : 0ms) : Decision{refuse};
    if (renewal.action != refuse) return renewal;
    if (may_probe()) return {.action = probe, .probe = probe_of_get(rules_, request_, now_)};
    if (Decision plain = for_get(); plain.action != serve || request_.rejected.empty()) return plain;
    return refusal(renewal.obstacle ? *renewal.obstacle : rejected_is_kept(record_, rules_, request_));
  }

  [[nodiscard]] Decision for_tick() const {
    if (request_.permission == Permission::none) return {serve};
    Decision renewal = renewal_of_tick();
    if (renewal.action == fetch || renewal.action == wait || was_probed()) return renewal;
    // The process that is renewing the token will check it too, unless we have a sign of our own.
    if (request_.renewal == Renewal::under_way && !request_.suspect) return renewal;
    const std::optional<ProbeTerms> terms = probe_of_tick(record_, rules_, request_, now_);
    return terms ? Decision{.action = probe, .need = renewal.need, .obstacle = renewal.obstacle, .probe = *terms}
                 : renewal;
  }

  [[nodiscard]] Decision for_force() const {
    const std::optional<Need> need = need_of_force(rules_, request_);
    return need ? step(*need) : Decision{serve};
  }

 private:
  static Decision refusal(const Error& error) { return {.action = refuse, .obstacle = error}; }

  [[nodiscard]] Decision renewal_of_tick() const {
    std::optional<Need> need = need_of_tick(record_, rules_, request_, now_);
    if (need && !may_send(*need)) need.reset();
    if (rules_.consumes_input && request_.permission == Permission::all && !request_.fetch_error) {
      if (auto error = lack_of_grant(record_.refresh, rules_)) return {refuse, need, std::move(error)};
      // The wait is brief, and the token lasts meanwhile.
      const std::optional<Hold> hold = need ? hold_on_refresh_token(*need) : std::nullopt;
      if (hold && hold->until && serves(record_, *hold->until)) return {serve, need, hold->error};
    }
    if (!need) {
      if (request_.fetch_error) return refusal(*request_.fetch_error);
      const Failure* failure = request_.eager ? nullptr : standing_failure(record_, request_.caller, now_);
      if (failure != nullptr) return refusal(error_of(*failure, request_.caller, now_));
    } else if (request_.renewal == Renewal::paused) {
      const bool can_wait = serves(record_, now_ + 5 * tick_interval);
      return {can_wait ? serve : refuse, need, Error(Exit::busy, pause_notice(request_.holder, rules_))};
    } else if (request_.renewal != Renewal::under_way) {
      return step(*need);
    }
    return {.need = need, .until = stay_until(record_, rules_, now_)};
  }

  [[nodiscard]] bool may_probe() const {
    return rules_.has_probe && !record_.value.empty() && !was_probed() && !probe_is_resting(record_, now_);
  }
  // A host's copy may have missed two replacements, the second of which ends the overlap.
  [[nodiscard]] bool is_unchecked_restore() const {
    return rules_.refetch == Refetch::replaces && is_restored(record_) && record_.copied_at == StoreTime{} &&
           record_.certainty.probed_at == StoreTime{};
  }
  [[nodiscard]] bool was_probed() const { return !record_.value.empty() && request_.probed == record_.value; }
  [[nodiscard]] bool is_alive() const { return was_probed() && request_.probe.liveness == issuer::Liveness::alive; }
  [[nodiscard]] bool may_send(const Need& need) const {
    return request_.permission == Permission::all || !need.is_risky(rules_);
  }

  // The next step toward a fetch. A reader is refused with no obstacle, since it is not expected to fetch.
  [[nodiscard]] Decision step(const Need& need, Millis kept_back = 0ms) const {
    if (request_.permission == Permission::none || request_.fetch_error) return {refuse, need, request_.fetch_error};
    const Millis time_left = request_.time_left - kept_back;
    if (request_.renewal == Renewal::paused) {
      const Exit code = request_.purpose == Purpose::get ? Exit::unavailable : Exit::busy;
      return {refuse, need, Error(code, pause_notice(request_.holder, rules_))};
    }
    if (request_.renewal == Renewal::under_way) {
      return time_left > 0ms ? Decision{wait, need}
                             : Decision{refuse, need, out_of_time("waiting for " + request_.holder)};
    }

    const std::optional<Hold> hold = hold_on_refresh_token(need);
    const StoreTime ready =
        std::max({ready_at(record_, request_.caller, need), hold ? hold->until.value_or(now_) : now_, now_});
    std::optional<Error> obstacle = hold && !hold->until ? hold->error : obstacle_to(need);
    if (!obstacle && ready - now_ + rules_.request_timeout > time_left) {
      obstacle = hold ? hold->error : out_of_time("before the issuer could be asked again");
    }
    if (!obstacle && ready > now_) return {.action = wait, .need = need, .until = ready};
    if (!obstacle) obstacle = over_budget(record_, rules_, need, now_);
    if (!obstacle) return {.action = fetch, .need = need, .kept_back = kept_back};
    // Another process may be fetching, and succeed where we cannot.
    if (request_.renewal == Renewal::unknown) return {wait, need, obstacle, now_};
    return {refuse, need, obstacle};
  }

  [[nodiscard]] std::optional<Hold> hold_on_refresh_token(const Need& need) const {
    if (!rules_.consumes_input || !may_send(need)) return std::nullopt;
    return hold_on(record_.refresh, record_, rules_, need.manual ? request_.caller.host : "", now_);
  }

  [[nodiscard]] std::optional<Error> obstacle_to(const Need& need) const {
    if (!may_send(need)) {
      const std::string_view risk = rules_.consumes_input
                                        ? "the refresh token is not sent, since another host may send it too"
                                        : "a fetch could kill the token that other hosts use";
      return Error(Exit::unavailable, fmt::format("{}: renewal waits until Redis is back", risk));
    }
    const Failure* failure = holding_back(record_, request_.caller, need, now_);
    if (failure != nullptr) return error_of(*failure, request_.caller, now_);
    if (request_.fetches < max_fetches_per_command) return std::nullopt;
    return Error(Exit::unavailable,
                 fmt::format("the issuer was asked {} times, which is the limit for one command, and no good answer "
                             "could be kept: try again, and check Redis with `wxtoken doctor`",
                             request_.fetches));
  }

  [[nodiscard]] bool waits_for_a_writer() const {
    // The store may refuse this user's writes, which makes it a reader after all.
    const bool is_reader = request_.permission == Permission::none ||
                           (request_.fetch_error && request_.fetch_error->code() == Exit::config);
    return is_reader && (request_.renewal == Renewal::unknown || request_.renewal == Renewal::under_way ||
                         renewal_is_near(record_, rules_, now_));
  }

  [[nodiscard]] std::optional<StoreTime> wait_until() const {
    return request_.renewal == Renewal::unknown ? std::optional{now_} : std::nullopt;
  }

  const Record& record_;
  const Rules& rules_;
  const Request& request_;
  StoreTime now_;
};

}  // namespace

Decision decide(const Record& record, const Rules& rules, const Request& request, StoreTime now) {
  const Decider decider(record, rules, request, now);
  if (request.purpose == Purpose::tick) return decider.for_tick();
  if (request.purpose == Purpose::force) return decider.for_force();
  // A token that was issued after the request began is the new one that it asks for.
  const bool is_suspect = request.suspect && record.issued_at < request.since;
  const bool is_reported = request.rejected.empty() ? is_suspect : record.value == request.rejected;
  return is_reported && certain_until(record) != StoreTime{} ? decider.for_report() : decider.for_get();
}

}  // namespace wxtoken::rules
