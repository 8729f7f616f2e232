// A day without faults: one host ticks every minute, and a user without the secret keeps asking on another.
#include <doctest/doctest.h>

#include "sim/commands.hpp"
#include "sim/effort.hpp"

namespace wxtoken::sim {
namespace {

constexpr Millis day = full_effort ? 24h : 5h;

class Day {
 public:
  Day(const Setup& setup, Millis phase)
      : world_(static_cast<std::uint64_t>(phase.count()), [&](Dice&) { return setup; }, /*with_trace=*/false) {
    refresh_once();
    every_minute(phase, [this] { expect(refresh(world_, world_.hosts.front()).error); });
    every_minute(0ms, [this] { read_for_a_minute(); });
  }

  // As someone might from WeChat's console.
  void force_from_outside() {
    for (Millis at = 20min; at < day; at += world_.dice.between(80min, 4h)) {
      world_.scheduler.start(at, [this] { world_.authority.serve_outsider(); });
    }
  }

  const World& live() {
    world_.scheduler.run();
    for (const Violation& violation : world_.report.violations) FAIL_CHECK(violation.detail);
    CHECK(world_.report.excuses.empty());
    CHECK(world_.report.events["printed: from Redis"] >= (day - 3min) / 1min);
    return world_;
  }

 private:
  void refresh_once() {
    world_.scheduler.start(0ms, [this] { expect(refresh(world_, world_.hosts.front()).error); });
    world_.scheduler.run();
  }

  // cron starts a job up to a second late, and does not wait for the last one.
  void every_minute(Millis phase, const std::function<void()>& job) {
    world_.scheduler.start(phase, [this, job] {
      for (; world_.now() < day; world_.scheduler.sleep(1min)) world_.scheduler.start(world_.dice.between(0s, 1s), job);
    });
  }

  // Once at any moment, and over and over around each token's end.
  void read_for_a_minute() {
    start_read(world_.dice.between(0s, 1min));
    for (const Life& life : world_.authority.lives()) {
      const Millis left = life.dies_at - world_.now();
      if (left < 10s || left > 71s || life.dies_at > day - 2min) continue;
      for (Millis at = left - 4s; at < left + 4s; at += 250ms) start_read(at);
    }
  }

  void start_read(Millis delay) {
    if (world_.now() + delay > day - 2min) return;
    world_.scheduler.start(delay, [this] {
      const Outcome got = get(world_, world_.reader(), /*has_secret=*/false);
      expect(got.error);
      if (!world_.authority.works(got.token.reveal())) expect("the token does not work as it is printed");
    });
  }

  void expect(const std::string& error) {
    if (!error.empty()) world_.violation("", broken::failure, error);
  }

  World world_;
};

// Of the ticks, against the first token's issue and so against its end. The edges matter most.
std::vector<Millis> phases() {
  if (!full_effort) return {0ms, 57s};
  return {0ms, 300ms, 1s, 2s, 4500ms, 5500ms, 15s, 30s, 45s, 54s, 55s, 57s, 58s, 59s, 59700ms};
}

}  // namespace

TEST_CASE("Through a day of ticks against stable_token, a reader always gets a working token") {
  for (const Millis phase : phases()) {
    CAPTURE(phase.count());
    Day run(usual_setup(Provider::stable), phase);
    const World& world = run.live();
    CHECK(std::ssize(world.authority.lives()) <= 1 + (day / 115min));
    CHECK(std::ssize(world.authority.requests()) <= day / 55s);
  }
}

TEST_CASE("Through a day of ticks against stable_token, a reader does not notice another program's forced refreshes") {
  for (const Millis phase : phases()) {
    CAPTURE(phase.count());
    Day run(usual_setup(Provider::stable), phase);
    run.force_from_outside();
    run.live();
  }
}

TEST_CASE("Through a day of ticks against WeCom, a reader always gets a working token") {
  using enum test::IssuerRules::Repeat;
  Setup setup = usual_setup(Provider::wecom);
  SUBCASE("if it claims a full lifetime each time") { setup.issuer.repeat = claims_full_lifetime; }
  SUBCASE("if it reports what remains") { setup.issuer.repeat = reports_remaining; }
  SUBCASE("if it extends the lifetime") { setup.issuer.repeat = extends_lifetime; }
  for (const Millis phase : phases()) {
    CAPTURE(phase.count());
    Day run(setup, phase);
    CHECK(std::ssize(run.live().authority.requests()) <= day / 110s);
  }
}

}  // namespace wxtoken::sim
