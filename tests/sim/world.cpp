#include "sim/world.hpp"

namespace wxtoken::sim {
namespace {

constexpr StoreTime long_ago{std::chrono::years{56}};

StoreTime skewed_clock(Dice& dice) { return long_ago + std::chrono::years{1} + dice.between(-12h, 12h); }

std::string readable(const Json& json, StoreTime epoch) {
  std::string text;
  for (const Json& item : json.items()) text += "[" + readable(item, epoch) + " ]";
  for (const auto& [name, value] : json.members()) {
    if (name != "kind" && name != "format") text += fmt::format(" {}={}", name, readable(value, epoch));
  }
  if (!text.empty()) return text;
  const StoreTime time{Millis{json.integer().value_or(0)}};
  const bool is_time = time > long_ago && time < long_ago + std::chrono::years{2};
  return is_time ? stamp(time - epoch) : json.string().value_or(json.dump());
}

}  // namespace

World::World(std::uint64_t seed, const std::function<Setup(Dice&)>& choose_setup, bool with_trace)
    : dice(seed),
      setup(choose_setup(dice)),
      authority(scheduler, setup),
      redis(scheduler, skewed_clock(dice)),
      traced(with_trace) {
  for (const char* name : {"a", "b", "c"}) {
    const StoreTime wall = skewed_clock(dice);
    hosts.emplace_back(name, scheduler, wall, LocalTime{dice.between(1s, 1000h)});
  }
  note("", "seed {}, {}", seed, describe(setup));
}

token::Catalog World::catalog(bool has_secret) const {
  const auto token = std::make_shared<token::Credential>(token::Credential{.name = "app",
                                                                           .keys = token_keys,
                                                                           .refresh_token_key = refresh_token_key,
                                                                           .rules = setup.rules,
                                                                           .account = &account,
                                                                           .renewed_here = has_secret});
  if (setup.publishes && has_secret) token->outputs.push_back(std::make_shared<sink::RedisKey>(target, account));
  if (!setup.has_ticket) return {token};
  const rules::Rules rules{.noun = "ticket",
                           .refetch = rules::Refetch::same,
                           .reask = 10min,
                           .reask_after_report = 1min,
                           .request_timeout = setup.rules.request_timeout};
  return {token, std::make_shared<token::Credential>(
                     token::Credential{.name = "app/jsapi",
                                       .keys = store::credential_keys("w", "ticket", "app/jsapi"),
                                       .rules = rules,
                                       .account = &account,
                                       .parent = token,
                                       .renewed_here = has_secret})};
}

void World::event(std::string_view who, std::string_view what) {
  ++report.events[what];
  note(who, "{}", what);
}

void World::excuse(std::string_view who, std::string_view why) {
  ++report.excuses[why];
  note(who, "excused, {}", why);
}

void World::violation(std::string_view who, std::string_view promise, const std::string& detail) {
  report.violations.push_back({promise, fmt::format("{} at {}: {}", who, stamp(now()), detail)});
  note(who, "VIOLATION: {}: {}", promise, detail);
}

void World::write_line(std::string_view who, const std::string& text) {
  report.trace += fmt::format("{:>10} {:<5} {}\n", stamp(now()), who, text);
}

std::string stamp(Millis time) { return fmt::format("{:.3f}", std::chrono::duration<double>(time).count()); }

std::string readable(const std::string& record, StoreTime epoch) {
  return readable(Json::parse(record).value_or(Json{}), epoch);
}

}  // namespace wxtoken::sim
