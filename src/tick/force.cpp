#include "tick/force.hpp"

#include <fmt/core.h>

#include "tick/deliveries.hpp"
#include "token/source.hpp"

namespace wxtoken::tick {
namespace {

std::string fate_of(const rules::Record& old, const rules::Rules& rules, StoreTime now) {
  const bool adds = rules.refetch == rules::Refetch::adds;
  if (old.value.empty() && adds) return "any older token works until it expires";
  Millis lives = old.value.empty() ? rules.overlap : std::max(old.expires_at - now, 0ms);
  if (!adds) lives = std::min(lives, rules.overlap);
  if (lives == 0ms || old.is_dead()) return "the old token no longer works";
  // The second of two forced refreshes, which is the way to end a leaked token at once.
  if (rules.can_force && old.forced_at == old.issued_at && now < old.forced_at + 1h) {
    return fmt::format(
        "the token from before the last forced refresh no longer works, and the one in between works for up to {} more",
        format_duration(lives));
  }
  const std::string fate = fmt::format("the old token works for up to {} more", format_duration(lives));
  return rules.can_force ? fate + "; to end it sooner, run this again in 30s" : fate;
}

}  // namespace

std::string force(token::Connections& connections, const token::Credential& credential, const std::string& user) {
  if (!credential.renewed_here) {
    throw Error(Exit::config, "this host names no secret for the app, so it is a reader: run this where the secret is");
  }
  token::Outcome outcome = token::Source(connections, credential).run({.purpose = rules::Purpose::force, .user = user});
  if (outcome.error) throw Error(*outcome.error);
  if (outcome.after.record.value == outcome.before.record.value) {
    throw Error(
        Exit::unavailable,
        fmt::format("the issuer returned the same token, so nothing was replaced: {}",
                    credential.rules.can_force
                        ? "WeChat allows one forced refresh in 30 s and 20 a day, and another wxtoken allows none"
                        : "it has no forced refresh, so reset the secret instead"));
  }
  std::vector<Error> errors = outcome.published.errors();
  if (outcome.outage) errors.push_back(as_error(Outage(*outcome.outage)));
  Deliveries deliveries;
  for (token::Delivery& delivery : outcome.published.deliveries) deliveries.add(credential, std::move(delivery));
  for (const Deliveries::Failure& failure : deliveries.finish()) errors.push_back(failure.error);
  std::string fate = fate_of(outcome.before.record, credential.rules, outcome.after.now());
  // Whoever took this for a failed replacement would force another.
  if (!errors.empty()) {
    throw Error(errors.front().code(), fmt::format("the token was replaced, but {}; {}", errors.front().what(), fate));
  }
  return fate;
}

}  // namespace wxtoken::tick
