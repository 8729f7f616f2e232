#include "sim/referee.hpp"

#include <ranges>
#include <span>

namespace wxtoken::sim {
namespace {

using Sender = Request::Sender;

// A token that was printed although it no longer worked.
struct Case {
  const Process& process;
  const Life& life;
  std::vector<const Request*> killers;  // one begins its overlap, and a second ends that
  bool from_copy;
  bool stems_from_copy;  // that, or from a record that was restored from one
  Millis looked_at;

  template <class Predicate>
  [[nodiscard]] bool any_killer(const Predicate& predicate) const {
    return std::ranges::any_of(killers, [&](const Request* request) { return predicate(*request); });
  }
};

std::vector<const Request*> killers_of(std::span<const Life> from_its_own) {
  std::vector<const Request*> killers;
  for (const Life& later : from_its_own.subspan(1)) {
    if (later.minted_at <= from_its_own.front().dies_at && killers.size() < 2) killers.push_back(later.minted_by);
  }
  return killers;
}

// A probe answers those who waited for it, and vouches for a minute at most, and no longer than the overlap. An attempt
// that Redis heard of after the probe should have voided it.
bool died_just_after_probe(const Case& dead) {
  const rules::Rules& rules = dead.process.world.setup.rules;
  const Millis under_way = rules.request_timeout + 1s;
  const Millis vouches_for = std::max(std::min<Millis>(dead.from_copy ? 5s : 1min, rules.overlap), under_way);
  return std::ranges::any_of(dead.life.found_alive_at, [&](Millis probed_at) {
    const bool voided = !dead.stems_from_copy && dead.any_killer([&](const Request& request) {
      return request.announced_at > probed_at && request.announced_at < dead.looked_at;
    });
    return !voided && (dead.process.dealings.probed_alive || dead.looked_at < probed_at + vouches_for);
  });
}

std::optional<std::string_view> excuse_for_copy(const Case& dead) {
  const rules::Rules& rules = dead.process.world.setup.rules;
  const std::optional<Millis> lagged_at = dead.process.host.read_lagging_replica_at;
  if (dead.any_killer([](const Request& request) { return request.forced; })) return excuse::forced_copy;
  if (rules.trust_copy) return excuse::trusted_copy;
  if (lagged_at && dead.looked_at < *lagged_at + rules.overlap) return excuse::lagging_replica;
  if (dead.killers.size() == 2 && dead.looked_at < (&dead.life + 1)->minted_at + rules.overlap)
    return excuse::twice_copy;
  return std::nullopt;
}

std::optional<std::string_view> excuse_for(const Case& dead) {
  const World& world = dead.process.world;
  if (dead.looked_at >= dead.life.expires_at) {
    return dead.looked_at < dead.life.believed_until ? std::optional{excuse::unknown_age} : std::nullopt;
  }
  if (dead.process.dealings.read_lagging && !dead.from_copy) return excuse::lagging_replica;
  const auto marked = world.marked_dead_at.find(dead.life.token);
  if (!dead.from_copy && marked != world.marked_dead_at.end() && marked->second < dead.looked_at) return std::nullopt;

  if (dead.life.revoked) return excuse::revoked;
  if (dead.any_killer([](const Request& request) { return request.sender == Sender::outsider; }))
    return excuse::outsider;
  // A copy goes by what Redis knew up to an overlap ago.
  const Millis known_at = dead.looked_at - (dead.stems_from_copy ? world.setup.rules.overlap : 0ms);
  if (dead.any_killer([&](const Request& request) { return request.overtaken && request.reported_at >= known_at; })) {
    return excuse::late_request;
  }
  const auto was_lost = [&](const Request& request) {
    return world.redis.rolled_back(request.announced_at) ||
           (request.overtaken && world.redis.rolled_back(request.reported_at));
  };
  if (dead.any_killer(was_lost)) return excuse::lost_attempt;
  const auto only_its_sender_knows = [&](const Request& request) {
    return request.reported_at >= dead.looked_at && world.redis.amnesias(request.announced_at, dead.looked_at) > 0;
  };
  // A record that was put back is in doubt until a probe has vouched for it.
  if (!dead.stems_from_copy && !dead.life.found_alive_at.empty() && dead.any_killer(only_its_sender_knows))
    return excuse::unreported;
  if (died_just_after_probe(dead)) return excuse::after_probe;
  return dead.stems_from_copy ? excuse_for_copy(dead) : std::nullopt;
}

}  // namespace

void check_printed(Process& process, const token::Token& token, const token::Wanted& options) {
  const bool from_copy = token.from_copy;
  World& world = process.world;
  const std::vector<Life>& lives = world.authority.lives();
  const auto life = std::ranges::find(lives, token.value.reveal(), &Life::token);
  if (life == lives.end() || token.value == options.rejected) {
    return world.violation(process.name, broken::dead_token, "it is the rejected one, or was never issued");
  }

  const Millis looked_at = from_copy ? process.dealings.copy.at : process.dealings.shared.at;
  const Json record = Json::parse(process.dealings.shared.record).value_or(Json{});
  const StoreTime asked_at{Millis{record["asked_at"].integer().value_or(0)}};
  if (!from_copy && asked_at > process.dealings.store_clock + 2s && !process.dealings.probed_alive &&
      process.dealings.fetches == 0) {
    return world.violation(process.name, broken::from_the_future, life->token);
  }
  const Millis claimed_end = looked_at + token.expires_in;
  const bool is_overstated = claimed_end > std::max(life->expires_at, life->believed_until);
  // Every deadline in the record moves with the clock, and a copy or a late request carries such deadlines on.
  const bool is_stepped = world.redis.was_set_back_since(life->minted_by->decided_at - world.redis.set_back_by());
  if (is_stepped && is_overstated) return world.excuse(process.name, excuse::clock_step);
  if (is_overstated || token.expires_in < options.min_ttl) {
    world.violation(process.name, broken::wrong_life,
                    fmt::format("{} ends at {}, not {}", life->token, stamp(life->expires_at), stamp(claimed_end)));
  }
  if (looked_at <= life->dies_at) return;
  // A process that could not write has put the record back only for itself.
  const bool is_restored =
      (!record["certain_until"].is_null() || record["value"].is_null()) && world.redis.amnesias(0ms, looked_at) > 0;
  if (const auto why = excuse_for(
          {process, *life, killers_of({life, lives.end()}), from_copy, from_copy || is_restored, looked_at})) {
    return world.excuse(process.name, *why);
  }
  if (is_stepped) return world.excuse(process.name, excuse::clock_step);
  world.violation(process.name, broken::dead_token, fmt::format("{} died at {}", life->token, stamp(life->dies_at)));
}

void check_printed_ticket(Process& process, const token::Token& ticket, Millis asked_at) {
  asked_at -= process.world.redis.set_back_by();
  if (asked_at + ticket.expires_in <= process.world.authority.claimed_end_of(ticket.value.reveal())) return;
  process.world.violation(process.name, broken::wrong_life, "the ticket " + ticket.value.reveal());
}

void check_publishing(World& world, std::string_view who, const std::optional<std::string>& expected,
                      const std::string& value) {
  if (!expected || world.redis.primary().read(published_key).value != expected) return;
  ++world.report.events["published: over another token"];
  const std::vector<Life>& lives = world.authority.lives();
  const bool is_older =
      std::ranges::find(lives, value, &Life::token) < std::ranges::find(lives, *expected, &Life::token);
  if (!is_older || world.authority.works(value) || world.redis.amnesias(0ms, world.now()) > 0) return;
  world.violation(who, broken::older_published, fmt::format("{} over {}", value, *expected));
}

void check_lost_grant(World& world, std::string_view who, const std::string& token, const Rotation::Use& second) {
  const auto& [first, successor] = world.rotation.first_use_of(token);
  // The first to arrive need not be the first that was sent.
  const auto [earlier, later] =
      std::minmax(first, second, [](const auto& a, const auto& b) { return a.announced_at < b.announced_at; });
  const bool store_forgot = world.redis.amnesias(earlier.announced_at, later.announced_at) > 0;
  if (later.had_access_token && !store_forgot)
    return world.violation(who, broken::lost_grant, "its access token still worked");

  bool reached_a_disk = false;
  for (const auto& [host, saved_at] : world.rotation.on_disk[successor]) {
    reached_a_disk = reached_a_disk || saved_at < later.announced_at;
    for (const Rotation::Tick& tick : world.rotation.ticks) {
      if (tick.host != host || tick.began < saved_at || tick.ended >= later.announced_at) continue;
      if (world.redis.amnesias(tick.began, later.announced_at) == 0)
        return world.violation(who, broken::lost_grant, host + " had delivered the next token");
    }
  }
  world.excuse(who, reached_a_disk ? excuse::reply_stranded : excuse::reply_lost);
}

void check_budget(World& world) {
  constexpr std::int64_t depth = 10;
  const Millis regain = std::min<Millis>(10min, Millis{world.setup.issuer.lifetime} / 8);
  std::vector<Millis> times;
  std::vector<Millis> unnoted;
  for (const Request& request : world.authority.requests()) {
    if (request.replacing && request.sender == Sender::automatic && !request.issued_nothing) {
      times.push_back(request.decided_at);
      if (request.unnoted) unnoted.push_back(request.decided_at);
    }
  }
  std::ranges::sort(times);
  for (auto first = times.begin(); first != times.end(); ++first) {
    for (auto last = first; last != times.end(); ++last) {
      // When Redis forgets, each of the two hosts that fetch still has the budget in its copy.
      const auto in_stretch = [&](Millis time) { return *first <= time && time <= *last; };
      const bool forgot = world.redis.amnesias(*first, *last) > 0;
      const std::int64_t own = depth + ((*last - *first) / regain);
      const std::int64_t allowed = forgot ? (2 * own) + std::ranges::count_if(unnoted, in_stretch) : own;
      if (last - first < allowed) continue;
      return world.violation(
          "", broken::budget,
          fmt::format("{} replacing requests from {} to {}", last - first + 1, stamp(*first), stamp(*last)));
    }
  }
}

void check_tenure(World& world) {
  const Tenure& ours = world.tenures.back();
  for (const Tenure& other : world.tenures | std::views::take(world.tenures.size() - 1)) {
    const bool overlaps = world.now() < other.until;
    if (!overlaps && ours.fence > other.fence) continue;
    const Millis since = std::min(ours.granted_at, other.granted_at);
    const bool lost = world.redis.amnesias(since, world.now()) > 0;
    // Overlapping or not, the resource can tell the two apart: the later grant has the higher number.
    const bool fenced = ours.fence != other.fence && (ours.fence > other.fence || ours.granted_at <= other.granted_at);
    if (!lost && world.lock_broken_at < since) {
      world.violation(ours.holder, overlaps ? broken::two_holders : broken::fence, "the other is " + other.holder);
    } else if (lost && ours.fence == other.fence && ours.granted_at == other.granted_at) {
      world.excuse(ours.holder, excuse::same_fence);
    } else if (!fenced) {
      world.violation(ours.holder, broken::fence, "the other is " + other.holder);
    } else if (overlaps) {
      world.excuse(ours.holder, lost ? excuse::lock_lost : excuse::lock_broken);
    }
  }
}

void check_running_time(Process& process, Millis limit) {
  constexpr Millis last_calls = 12s;
  if (process.world.setup.rules.consumes_input) limit += 60s;
  if (process.running_time() <= limit + last_calls) return;
  process.world.violation(process.name, broken::hang, "it ran for " + stamp(process.running_time()));
}

}  // namespace wxtoken::sim
