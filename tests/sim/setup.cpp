#include "sim/setup.hpp"

#include <fmt/core.h>

#include <array>

namespace wxtoken::sim {

using rules::Refetch;

Setup usual_setup(Provider provider) {
  Setup setup{.provider = provider, .issuer = {.token_length = 6}, .rules = {.reask = 2min, .request_timeout = 5s}};
  rules::Rules& rules = setup.rules;
  if (provider == Provider::stable || provider == Provider::wecom) rules.refetch = Refetch::same;
  if (provider == Provider::oauth2 || provider == Provider::rotating) rules.refetch = Refetch::adds;
  rules.consumes_input = provider == Provider::rotating;
  if (provider == Provider::stable || provider == Provider::classic) rules.overlap = setup.issuer.overlap;
  if (provider == Provider::stable) rules.window = setup.issuer.window;
  if (provider == Provider::stable) {
    rules.reask = 1min;
    rules.probe_every = 10min;
  }
  rules.can_force = provider == Provider::stable;
  rules.has_probe = rules.refetch != Refetch::adds && provider != Provider::single_sign_on;
  return setup;
}

Setup random_setup(Dice& dice, std::optional<Provider> provider) {
  using enum Provider;
  using Repeat = test::IssuerRules::Repeat;
  Setup setup = usual_setup(provider.value_or(
      dice.pick({stable, stable, wecom, wecom, oauth2, rotating, classic, classic, single_sign_on, single_sign_on})));
  // Waiters poll, so a short timeout makes a run cheap.
  setup.rules.request_timeout = dice.pick({1s, 1s, 1s, 5s});
  setup.issuer.early_force_fails = dice.one_in(2);
  setup.issuer.repeat = dice.pick({Repeat::claims_full_lifetime, Repeat::claims_full_lifetime, Repeat::extends_lifetime,
                                   Repeat::reports_remaining});
  if (setup.provider != stable && dice.one_in(2)) setup.issuer.lifetime = 10min;
  if (setup.provider == classic && dice.one_in(2)) setup.rules.overlap = setup.issuer.overlap = 20s;
  setup.has_ticket = setup.rules.refetch != Refetch::adds && setup.provider != single_sign_on && dice.one_in(4);
  setup.returns_revoked = setup.provider == stable && dice.one_in(2);
  setup.publishes = dice.one_in(2);
  if (setup.provider == single_sign_on) {
    setup.rules.has_probe = dice.one_in(2);
    setup.rules.trust_copy = !setup.rules.has_probe && dice.one_in(2);
  }
  return setup;
}

std::string describe(const Setup& setup) {
  constexpr std::array providers{"stable_token", "WeCom", "OAuth2", "refresh tokens", "classic", "single sign-on"};
  const rules::Rules& rules = setup.rules;
  return fmt::format("{}: lifetime {}, overlap {}, timeout {}, {}{}",
                     providers.at(static_cast<std::size_t>(setup.provider)), format_duration(setup.issuer.lifetime),
                     format_duration(rules.overlap), format_duration(rules.request_timeout),
                     rules.has_probe ? "a probe" : "no probe", rules.trust_copy ? ", trust_copy" : "");
}

Faults random_faults(Dice& dice) {
  const auto rate = [&](int usual) { return dice.pick({0, 0, usual, 4 * usual}); };
  const auto line = [&](int usual) {
    return LineFaults{rate(usual), rate(usual), rate(usual), rate(usual), rate(usual)};
  };
  return {.crash = rate(2),
          .pause = rate(4),
          .redis = line(5),
          .issuer = line(40),
          .issuer_error = rate(40),
          .eviction = dice.pick({0, 0, 0, 0, 100, 900}),
          .partitions = dice.one_in(2),
          .flushes = dice.one_in(2),
          .failovers = dice.one_in(2),
          .clock_steps = dice.one_in(4),
          .outsiders = dice.one_in(2)};
}

}  // namespace wxtoken::sim
