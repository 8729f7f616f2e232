#include "rules/hold.hpp"

#include <fmt/core.h>

#include "rules/life.hpp"

namespace wxtoken::rules {

Error lack_of_successor(const RefreshState& state, const Rules& rules) {
  return {Exit::unavailable,
          fmt::format("Redis has lost the newest refresh token, which {0} got: run `wxtoken refresh` on {0}; if its "
                      "disk is gone, get a new one from the issuer, and pipe it into `wxtoken authorize {1} -`",
                      state.rotated_by, rules.app)};
}

std::optional<Error> lack_of_grant(const RefreshState& state, const Rules& rules) {
  const std::string advice =
      fmt::format("get a new one from the issuer, and pipe it into `wxtoken authorize {} -`", rules.app);
  if (state.grant == 0) {
    return Error(Exit::refused, fmt::format("no refresh token is known: if Redis has lost it, run `wxtoken refresh` on "
                                            "each host that has the secret; otherwise {}",
                                            advice));
  }
  if (state.refusal.empty()) return std::nullopt;
  if (state.can_undo) {
    return Error(Exit::refused, fmt::format("{}, so the refresh token from `authorize` is wrong: {}, or go back to the "
                                            "one before with `wxtoken authorize {} --undo`",
                                            state.refusal, advice, rules.app));
  }
  return Error(Exit::refused, fmt::format("{}, so it needs a new refresh token: {}", state.refusal, advice));
}

bool can_ask_again(const RefreshState& state, const Rules& rules, StoreTime now) {
  // A use in the future means that the clock was set back, and nobody knows how long ago it was.
  return state.used_at != StoreTime{} && state.used_at <= now &&
         now + rules.request_timeout < state.used_at + rules.retry_within;
}

std::optional<Hold> hold_on(const RefreshState& state, const Record& record, const Rules& rules,
                            const std::string& forcing_host, StoreTime now) {
  const auto wait = [&](std::string_view why, StoreTime until) {
    return Hold{{Exit::unavailable, fmt::format("{}: try again in {}", why, format_duration(until - now))}, until};
  };
  if (auto error = lack_of_grant(state, rules)) return Hold{std::move(*error)};
  // Until its token is due, no timer has rotated after the host that believes it was the last.
  const bool may_skip_wait = forcing_host == state.rotated_by && now < due_at(record, rules) && !state.is_missing;
  if (now < state.held_until && !may_skip_wait) {
    return wait("another host may have a newer refresh token than Redis, and stores it at its next `wxtoken refresh`",
                state.held_until);
  }
  if (state.is_missing) return Hold{lack_of_successor(state, rules)};
  if (state.used_at == StoreTime{} || can_ask_again(state, rules, now)) return std::nullopt;
  if (now < state.awaited_until)
    return wait("another process has sent the refresh token, and waits for the reply", state.awaited_until);
  // Once the access token is of no more use, there is nothing left to lose.
  const bool may_work = is_in_doubt(record, now) && (rules.has_probe || rules.refetch != Refetch::replaces);
  if (!serves(record, now) && !may_work) return std::nullopt;
  return Hold{
      {Exit::unavailable,
       fmt::format("the reply to the refresh token was lost, and sending it again could revoke the grant: the access "
                   "token is served for {} more, and then the old refresh token is tried once; `wxtoken authorize {} "
                   "-` takes a new one",
                   format_duration(record.expires_at - now), rules.app)}};
}

}  // namespace wxtoken::rules
