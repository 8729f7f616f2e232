#include "sim/run.hpp"

#include <ranges>

#include "base/text.hpp"
#include "sim/commands.hpp"
#include "sim/referee.hpp"

namespace wxtoken::sim {
namespace {

class Run {
 public:
  explicit Run(World& world) : world_(world), dice_(world.dice), scheduler_(world.scheduler) {}

  void play() {
    using enum token::Strategy;
    for (Host& host : world_.hosts) {
      host.strategy = dice_.pick({fetch, fetch, fetch, fetch, copy, fail});
      host.reads_replica = dice_.one_in(6);
    }
    world_.reader().may_write = dice_.one_in(2);
    if (world_.setup.rules.consumes_input) expect_success([&] { return authorize(world_, world_.any_writer()); });
    world_.faults = random_faults(dice_);

    for (auto bursts = dice_.between(2, 4); bursts > 0; --bursts) {
      if (!world_.faults.clock_steps && dice_.one_in(5)) {
        contend_for_lock();
      } else if (world_.faults.outsiders && dice_.one_in(25)) {
        keep_revoking();
      } else {
        contend_for_token();
      }
      scheduler_.sleep(time_to_next_burst());
    }
    stop_faults();
    if (world_.setup.rules.consumes_input) mend_grant();
    check_recovery();
    if (world_.setup.rules.has_probe && world_.report.violations.empty()) check_revocation();
    check_budget(world_);
  }

 private:
  Millis time_to_next_burst() {
    const std::vector<Life>& lives = world_.authority.lives();
    const Millis soon = dice_.spread(1s, 10min);
    if (lives.empty()) return soon;
    const Millis left = lives.back().expires_at - world_.now();
    const Millis half_life = Millis{world_.setup.issuer.lifetime} / 2;
    return std::max<Millis>(dice_.pick<Millis>({soon, soon, left - half_life + 1s, left - soon, left - 2s}), 1s);
  }

  void contend_for_token() {
    const Millis span = dice_.spread(10ms, 20s);
    for (auto n = dice_.between(2, 5); n > 0; --n)
      scheduler_.start(dice_.between(0ms, span), [this] { any_command(); });
    for (auto n = dice_.between(0, 2); n > 0; --n) scheduler_.start(dice_.between(0ms, span), [this] { any_mishap(); });
    // The harm that a burst has done may show at once, or only when an overlap has run out.
    for (const Millis from : {0ms, 0ms, world_.setup.rules.overlap}) {
      scheduler_.start(from + dice_.spread(100ms, 2min), [this] { use_token(dice_.one_in(2)); });
    }
  }

  void contend_for_lock() {
    for (auto n = dice_.between(2, 4); n > 0; --n) {
      scheduler_.start(dice_.spread(1ms, 4s), [this] {
        const Millis wait = dice_.pick({0s, 2s, 6s});
        const Millis work = dice_.spread(100ms, 5s);
        run_job(world_, world_.any_writer(), wait, work);
      });
    }
    scheduler_.start(dice_.spread(1ms, 4s), [this] { any_mishap(); });
    if (world_.faults.outsiders && dice_.one_in(4)) {
      scheduler_.start(dice_.spread(1ms, 4s), [this] { break_lock(world_, world_.any_writer()); });
    }
  }

  // Each report is true and may replace the token, so only the budget stands in the way.
  void keep_revoking() {
    for (int round = 0; round < 14; ++round) {
      world_.event("", "fault: the token was revoked");
      world_.authority.revoke();
      use_token(/*read_only=*/false);
      scheduler_.sleep(31s);
    }
  }

  void any_command() {
    const auto choice = dice_.between(1, 10);
    if (choice <= 2 && world_.setup.has_ticket) {
      get_ticket(world_, world_.any_host());
    } else if (choice <= 4) {
      use_token(/*read_only=*/false);
    } else if (choice <= 8) {
      refresh(world_, world_.any_host(), /*eager=*/choice == 8);
    } else {
      force(world_, world_.any_writer());
    }
  }

  // As an application does: it reports a token that the API refuses, and now and then one that works.
  void use_token(bool read_only) {
    Host& host = world_.any_host();
    const bool has_secret = !read_only && world_.has_secret(host);
    const Outcome got =
        get(world_, host, has_secret, {.min_ttl = dice_.one_in(8) ? 1min : 0min, .local = dice_.one_in(6)});
    if (got.token.empty() || (world_.authority.works(got.token.reveal()) && !dice_.one_in(10))) return;
    if (contains(get(world_, host, has_secret, {.rejected = got.token}).error, "budget")) {
      world_.event(host.name, "budget: a fetch was refused");
    }
  }

  void any_mishap() {
    const Faults& faults = world_.faults;
    Host& host = world_.any_host();
    const auto choice = dice_.between(1, 12);
    if (choice <= 3 && faults.partitions) {
      world_.event(host.name, choice < 3 ? "fault: cut off from Redis" : "fault: cut off from the issuer");
      (choice < 3 ? host.without_redis_until : host.without_issuer_until) = world_.now() + dice_.spread(2s, 2h);
    } else if (choice == 4 && faults.flushes) {
      world_.event("", "fault: Redis was flushed");
      world_.redis.flush();
      world_.marked_dead_at.clear();
    } else if (choice >= 5 && choice <= 8 && faults.failovers && !world_.redis.is_lagging()) {
      lag_and_fail_over();
    } else if (choice == 9 && faults.outsiders) {
      world_.event("", "fault: another program fetched");
      world_.authority.serve_outsider();
    } else if (choice == 10 && faults.outsiders) {
      world_.event("", "fault: the token was revoked");
      world_.authority.revoke();
    } else if (choice > 10 && faults.clock_steps) {
      world_.event("", "fault: Redis's clock was set back");
      world_.redis.set_clock_back(dice_.spread(3s, 5min));
    }
  }

  void lag_and_fail_over() {
    using enum Redis::Lag;
    const Redis::Lag lag = dice_.pick({slight, stalled, overlooked});
    world_.note("", "the replica falls behind{}", lag == stalled ? ", and confirms nothing" : "");
    world_.redis.fall_behind(lag);
    scheduler_.sleep(dice_.spread(50ms, 1min));
    if (dice_.one_in(4)) return world_.redis.catch_up();
    world_.event("",
                 lag == overlooked ? "fault: a failover lost confirmed writes" : "fault: a failover lost other writes");
    world_.redis.fail_over();
    world_.marked_dead_at.clear();
  }

  // They have stopped once every paused process and late request is through, and the leases of the dead have run out.
  void stop_faults() {
    scheduler_.outlast_others();
    world_.faults = {};
    for (Host& host : world_.hosts) host.without_redis_until = host.without_issuer_until = {};
    world_.note("", "the faults stop");
    scheduler_.sleep(world_.redis.set_back_by() + time_to_next_check());
  }

  // Once the access token has ended, the grant either works or says that it needs `authorize`.
  void mend_grant() {
    const auto tick_on_writers = [&] {
      return refresh(world_, world_.hosts[0]).error + refresh(world_, world_.hosts[1]).error;
    };
    tick_on_writers();
    scheduler_.sleep(world_.setup.issuer.lifetime + 10min);
    const std::string errors = tick_on_writers();
    if (!world_.rotation.is_revoked()) return;
    if (!contains(errors, "wxtoken authorize"))
      world_.violation("", broken::failure, "a lost grant is not reported: " + errors);
    expect_success([&] { return authorize(world_, world_.any_writer()); });
  }

  void check_recovery() {
    if (is_out_of_forces()) return world_.excuse("", excuse::out_of_forces);
    const Json before = stored_record();
    tick_everywhere();
    // A revoked token that the issuer has handed out only now is found by its first probe.
    if (world_.setup.returns_revoked && stored_record()["value"].string() != before["value"].string()) {
      scheduler_.sleep(time_to_next_check());
      tick_everywhere();
    }
    Host& writer = world_.any_writer();
    for (Host& host : world_.hosts) {
      Outcome got = get(world_, host, /*has_secret=*/false);
      if (got.from_copy) got.error = "it still answers from the copy";
      if (!got.error.empty()) return world_.violation(host.name, broken::failure, got.error);
      if (world_.authority.works(got.token.reveal())) continue;
      if (world_.setup.rules.has_probe) return world_.violation(host.name, broken::outlived_tick, got.token.reveal());
      // Without a probe, only a report can heal it.
      const Outcome healed =
          expect_success([&] { return get(world_, writer, /*has_secret=*/true, {.rejected = got.token}); });
      if (!world_.authority.works(healed.token.reveal()))
        return world_.violation(host.name, broken::failure, "not healed");
      world_.event(host.name, "recovery: a report healed a dead token");
    }
    if (world_.setup.has_ticket) expect_success([&] { return get_ticket(world_, writer); });
    if (world_.setup.publishes) check_published(writer);
    if (!world_.tenures.empty()) expect_success([&] { return run_job(world_, writer, 10s, 0ms); });
  }

  // The reader ticks first. What it alone has found out would otherwise be acted on one tick later.
  void tick_everywhere() {
    for (Host& host : world_.hosts | std::views::reverse) expect_success([&] { return refresh(world_, host); });
  }

  [[nodiscard]] Json stored_record() const {
    return Json::parse(world_.redis.primary().read(world_.token_keys.record).value.value_or("")).value_or(Json{});
  }

  // Only the probe finds a dead token that stable_token keeps returning.
  [[nodiscard]] Millis time_to_next_check() const { return world_.setup.returns_revoked ? 10min : 1min; }

  // One tick replaces a token that has died from outside, for `get` and in the published key.
  void check_revocation() {
    world_.event("", "recovery: the token was revoked");
    world_.authority.revoke();
    scheduler_.sleep(time_to_next_check());
    if (is_out_of_forces()) return world_.excuse("", excuse::out_of_forces);
    Host& writer = world_.any_writer();
    expect_success([&] { return refresh(world_, writer); });
    const Outcome got = get(world_, world_.reader(), /*has_secret=*/false);
    const std::string published = world_.redis.primary().read(published_key).value.value_or("");
    if (world_.authority.works(got.token.reveal()) && (!world_.setup.publishes || published == got.token.reveal()))
      return;
    world_.violation("", broken::outlived_tick, got.error);
  }

  void check_published(Host& writer) {
    expect_success([&] { return refresh(world_, writer); });
    const std::string published = world_.redis.primary().read(published_key).value.value_or("nothing");
    if (!world_.authority.works(published))
      world_.violation("", broken::failure, "the published key holds " + published);
  }

  // Only a forced call replaces a revoked stable token, and wxtoken makes 16 a day by itself.
  [[nodiscard]] bool is_out_of_forces() const {
    const auto forces = std::ranges::count(world_.authority.requests(), true, &Request::forced);
    return forces >= 16 && !world_.authority.works(world_.authority.lives().back().token);
  }

  // Backoff and budget outlast the faults that caused them, but by ten minutes at most.
  template <class Command>
  Outcome expect_success(const Command& command) {
    const auto held_back = [&](const Outcome& outcome) {
      // After a clock step, the end of a token that the issuer repeats is uncertain by that step.
      if (world_.redis.set_back_by() > 0ms && contains(outcome.error, "before the issuer could be asked")) return true;
      return contains(outcome.error, "next try in") || contains(outcome.error, "try again in") ||
             contains(outcome.error, "budget");
    };
    Outcome outcome = command();
    if (held_back(outcome)) world_.excuse("", excuse::held_back);
    for (int minutes = 0; held_back(outcome) && minutes < 10; ++minutes) {
      scheduler_.sleep(1min);
      outcome = command();
    }
    if (!outcome.error.empty()) world_.violation("", broken::failure, outcome.error);
    return outcome;
  }

  World& world_;
  Dice& dice_;
  Scheduler& scheduler_;
};

}  // namespace

Report run_seed(std::uint64_t seed, Sabotage sabotage, bool with_trace, std::optional<Provider> provider) {
  World world(seed, [&](Dice& dice) { return random_setup(dice, provider); }, with_trace);
  world.setup.sabotage = sabotage;
  Run run(world);
  world.scheduler.start(0ms, [&] { run.play(); });
  world.scheduler.run();
  return std::move(world.report);
}

Report run_seeds(std::uint64_t first, std::uint64_t count, std::optional<Provider> provider) {
  Report sum;
  for (std::uint64_t seed = first; seed < first + count; ++seed) {
    const Report report = run_seed(seed, Sabotage::none, /*with_trace=*/false, provider);
    for (const auto& [event, times] : report.events) sum.events[event] += times;
    for (const auto& [excuse, times] : report.excuses) sum.excuses[excuse] += times;
    if (report.violations.empty()) continue;
    const auto& [promise, detail] = report.violations.front();
    sum.violations.push_back({promise, fmt::format("seed {}: {}", seed, detail)});
  }
  return sum;
}

}  // namespace wxtoken::sim
