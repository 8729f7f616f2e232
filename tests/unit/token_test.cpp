#include <doctest/doctest.h>

#include "rules/backoff.hpp"
#include "rules/budget.hpp"
#include "rules/check.hpp"
#include "rules/life.hpp"
#include "rules/need.hpp"
#include "rules/transitions.hpp"

namespace wxtoken::rules {
namespace {

constexpr StoreTime start{std::chrono::days{20'000}};  // 08:00 in China
const Rules classic{.refetch = Refetch::replaces, .overlap = 5min, .has_probe = true, .request_timeout = 5s};
const Rules stable{
    .refetch = Refetch::same, .overlap = 5min, .window = 5min, .reask = 2min, .can_force = true, .request_timeout = 5s};
const Rules wecom{.refetch = Refetch::same, .reask = 2min, .request_timeout = 5s};
const Caller web{"web", "aaaa"};
const issuer::Trouble lost_reply{.message = "timed out"};
const issuer::Trouble wrong_secret{.message = "40125", .refusal = true, .nothing_issued = true};

issuer::Issued issued(const char* token) { return {Secret{token}, 2h}; }

Attempt attempt_on(const Record& record, StoreTime now, const Need& need = {}) {
  static int attempts = 0;
  return {std::to_string(++attempts), need, web, record, now};
}

// A whole request that nothing disturbs.
Record after(const Record& record, const Rules& rules, const issuer::Fetched& outcome, StoreTime now,
             const Need& need = {}) {
  const Attempt attempt = attempt_on(record, now, need);
  const Record sent = need.replaces(rules) ? announced(attempt, rules) : record;
  return concluded(sent, rules, attempt, outcome, /*last_chance=*/false, now).value();
}

bool is_due(const Record& record, const Rules& rules, StoreTime now) {
  return need_of_tick(record, rules, {.since = now}, now).has_value();
}

TEST_CASE("a replaced token is due at half its life, and a stable one when it is to be asked for again") {
  const Record record = after({}, classic, issued("A"), start);
  CHECK_FALSE(is_due(record, classic, start + 59min));
  CHECK(is_due(record, classic, start + 60min));
  CHECK_FALSE(is_due(record, stable, start + 109s));
  CHECK(is_due(record, stable, start + 119s));
}

TEST_CASE("one lost reply leaves the token its overlap, and a second attempt leaves it nothing") {
  const Record once = after(after({}, classic, issued("A"), start), classic, lost_reply, start + 1h);
  CHECK(serves(once, start + 1h + 299s));
  CHECK(is_in_doubt(once, start + 1h + 300s));
  CHECK(is_due(once, classic, start + 1h));
  CHECK(ready_at(once, web, {}) == start + 1h + 5s);

  const Record twice = announced(attempt_on(once, start + 1h + 10s), classic);
  CHECK(is_in_doubt(twice, start + 1h + 10s));
}

TEST_CASE("a refusal puts back the certainty and the budget") {
  const Record before = after({}, classic, issued("A"), start);
  const Record record = after(before, classic, wrong_secret, start + 1s);
  CHECK(certain_until(record) == certain_until(before));
  CHECK(record.spending.debt == before.spending.debt);
}

TEST_CASE("an overtaken request discards its token, and casts doubt on the winner's from its own start") {
  const Record first = after({}, classic, issued("A"), start);
  const Attempt paused = attempt_on(first, start + 1h);
  const Record winner = after(announced(paused, classic), classic, issued("B"), start + 1h + 1min);

  const Record record = concluded(winner, classic, paused, issued("C"), false, start + 1h + 2min).value();
  CHECK(record.value.reveal() == "B");
  CHECK(certain_until(record) <= start + 1h + 5min);
  CHECK(is_due(record, classic, start + 1h + 2min));
}

TEST_CASE("an unchanged token keeps its first expiry until the issuer has outlived it") {
  Record record = after(after({}, wecom, issued("A"), start), wecom, issued("A"), start + 1h);
  CHECK(record.expires_at == start + 2h);
  record = after(record, wecom, issued("A"), start + 2h + 1s);
  CHECK(record.expires_at == start + 2h);
  CHECK(after(record, wecom, issued("A"), start + 2h + 2s).expires_at == start + 4h + 2s);
}

TEST_CASE("a refusal of one caller spares other hosts and a corrected secret; a spent quota spares nobody") {
  Record record = after({}, stable, wrong_secret, start);
  CHECK(holding_back(record, web, {}, start + 59s) != nullptr);
  CHECK(holding_back(record, web, {}, start + 60s) == nullptr);
  CHECK(holding_back(record, {"web", "bbbb"}, {}, start) == nullptr);
  CHECK(holding_back(record, {"db", "aaaa"}, {}, start) == nullptr);

  issuer::Trouble quota = wrong_secret;
  quota.concerns_fleet = true;
  CHECK(holding_back(after({}, stable, quota, start), {"db", "aaaa"}, {}, start) != nullptr);
  // Forced calls have a quota of their own.
  CHECK(holding_back(after({}, stable, quota, start, {.forced = true}), web, {}, start) == nullptr);
}

TEST_CASE("passing trouble gets three attempts and then a backoff") {
  Record record;
  for (int attempts = 0; attempts < 3; ++attempts) {
    CHECK(holding_back(record, web, {}, start) == nullptr);
    CHECK(next_endpoint(record, web, {}) == attempts);
    record = after(record, stable, lost_reply, start);
  }
  CHECK(holding_back(record, web, {}, start + 29s) != nullptr);
  CHECK(holding_back(record, web, {}, start + 30s) == nullptr);
}

TEST_CASE("the bucket holds ten replacements and regains one in ten minutes; only --force overdraws it") {
  Record record;
  for (std::int64_t i = 0; i < 10; ++i) {
    CHECK_FALSE(over_budget(record, classic, {}, start));
    record.spending = charged(record, classic, {}, start);
  }
  CHECK(over_budget(record, classic, {}, start + 9min));
  CHECK_FALSE(over_budget(record, classic, {}, start + 10min));
  CHECK_FALSE(over_budget(record, classic, need_of_force(classic, {.since = start}).value(), start));
  CHECK_FALSE(over_budget(record, stable, {}, start));
}

TEST_CASE("four of the day's twenty forced calls are kept for --force, until midnight in China") {
  const Need automatic{.forced = true};
  Record record;
  for (int i = 0; i < 16; ++i) record.spending = charged(record, stable, automatic, start + i * 20min);
  CHECK(over_budget(record, stable, automatic, start + 16h - 1s));
  CHECK_FALSE(over_budget(record, stable, need_of_force(stable, {.since = start}).value(), start + 15h));
  CHECK_FALSE(over_budget(record, stable, automatic, start + 16h));
}

TEST_CASE("a probe vouches briefly while an overlap may be running, and a new attempt voids it") {
  const Record doubted = after(after({}, classic, issued("A"), start), classic, lost_reply, start + 1h);
  const auto probed = [&](const Record& record, StoreTime now) {
    return judged(record, classic, doubted, now, now, {issuer::Liveness::alive}, "a");
  };
  CHECK(good_until(probed(doubted, start + 65min).value()) == start + 65min + 5s);
  const Record vouched = probed(doubted, start + 70min).value();
  CHECK(good_until(vouched) == start + 71min);

  const Record retried = announced(attempt_on(vouched, start + 70min), classic);
  CHECK_FALSE(serves(retried, start + 70min));
  CHECK_FALSE(probed(retried, start + 70min));
}

}  // namespace
}  // namespace wxtoken::rules
