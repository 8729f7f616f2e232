#include <doctest/doctest.h>

#include <algorithm>
#include <random>

#include "lock/queue.hpp"
#include "lock/runs.hpp"
#include "lock/schedule.hpp"

namespace wxtoken::lock {
namespace {

constexpr StoreTime noon{std::chrono::years{57}};

Claim claim(const std::string& owner) { return {.holder = {.owner = owner}, .ttl = 1min}; }

Queue queue_of(std::initializer_list<const char*> owners) {
  Queue queue;
  for (const char* owner : owners) queue.listed.push_back({owner, noon, noon + 1h});
  return queue;
}

TEST_CASE("a fencing number rises when the clock goes back, and when the record is lost") {
  const Lease first = granted({}, claim("a"), noon);
  CHECK(granted(first, claim("b"), noon - 1h).fence > first.fence);
  CHECK(granted({}, claim("b"), noon + 1ms).fence > granted(first, claim("b"), noon).fence);
}

TEST_CASE("a lease that has run out is not revived") {
  const Lease lease = granted({}, claim("a"), noon);
  CHECK(extended(lease, claim("a"), noon + 59s).value().deadline == noon + 119s);
  CHECK_FALSE(extended(lease, claim("a"), noon + 60s));
  CHECK_FALSE(extended(lease, claim("b"), noon));
}

TEST_CASE("a release keeps the lock from its start, if that much is left") {
  const Lease lease = granted({}, claim("a"), noon);
  CHECK(released(lease, 10s, noon + 4s).deadline == noon + 10s);
  CHECK_FALSE(released(lease, 10s, noon + 11s).held(noon + 11s));
  CHECK_FALSE(released(lease, 0ms, noon).held(noon - 1s));
}

TEST_CASE("each waiter has one turn at a freed lock, in order, and then anyone may take it") {
  const Lease lease = released(granted({}, claim("a"), noon), 0ms, noon + 10s);
  const Queue queue = queue_of({"first", "second"});
  const auto takers = [&](Millis after) {
    std::string names;
    for (const char* owner : {"first", "second", "stranger"}) {
      if (is_turn_of(owner, queue, lease, noon + 10s + after)) names += std::string(owner) + " ";
    }
    return names;
  };
  CHECK(takers(turn - 1ms) == "first ");
  CHECK(takers(turn) == "second ");
  CHECK(takers(2 * turn) == "first second stranger ");
}

TEST_CASE("a full queue takes nobody until its waiters have given up") {
  Queue queue;
  for (std::size_t i = 0; i < max_waiters; ++i) queue.listed.push_back({std::to_string(i), noon, noon + 1s});
  CHECK_FALSE(joined(queue, {"late", noon, noon + 1h}, noon));
  CHECK(joined(queue, {"late", noon, noon + 1h}, noon + 1s).value().size() == 1);
}

TEST_CASE("whatever the lease, a job is renewed twice before TERM, and KILL comes before its end") {
  for (Millis ttl = 100ms; ttl < 48h; ttl = ttl * 3 / 2) {
    const Schedule schedule(ttl);
    const LocalTime end{ttl};
    CHECK(LocalTime{2 * schedule.renew_every} < schedule.stop_at(end));
    CHECK(schedule.stop_at(end) + schedule.grace < end);
  }
}

TEST_CASE("a command's name shows the program, and tells arguments apart without showing them") {
  const std::string name = name_for_command({"/usr/bin/mysql", "-phunter2"});
  CHECK(name.starts_with("mysql-"));
  CHECK(name.find("hunter2") == std::string::npos);
  CHECK(name_for_command({"a", "b c"}) != name_for_command({"a", "b", "c"}));
  CHECK(name_for_command({"a", "bc"}) != name_for_command({"a", "b", "c"}));
}

TEST_CASE("whoever joins or leaves, a queue keeps the order of a plain list") {
  std::mt19937 random(7);
  Queue queue;
  std::vector<std::string> model;
  for (int step = 0; step < 3000; ++step) {
    const bool growing = step / 300 % 2 == 0;
    if (model.empty() || random() % 10 < (growing ? 7U : 3U)) {
      queue = joined(queue, {"w" + std::to_string(step), noon, noon + 1h}, noon).value();
      model.push_back(queue.at(model.size()).id);
    } else {
      const std::string leaver = model[random() % model.size()];
      queue = without(queue, {leaver}).value();
      REQUIRE(std::erase(model, leaver) == 1);
      REQUIRE_FALSE(queue.find(leaver));
    }
    REQUIRE(queue.size() == model.size());
    REQUIRE(queue.listed.size() == std::min(max_listed, model.size()));
    for (std::size_t i = 0; i < model.size(); i += 7) REQUIRE(queue.find(model[i]) == i);
  }
}

TEST_CASE("a waiter far down the queue gets its turn when all before it are dead") {
  Queue queue;
  for (int i = 0; i < 40; ++i) queue = joined(queue, {std::to_string(i), noon, noon + 1h}, noon).value();
  const Lease lease = released(granted({}, claim("a"), noon), 0ms, noon);
  CHECK_FALSE(is_turn_of(queue.at(30).id, queue, lease, noon + 30 * turn - 1ms));
  CHECK(is_turn_of(queue.at(30).id, queue, lease, noon + 30 * turn));
}

TEST_CASE("a lock is kept once its job has ended or has stopped renewing, and the next holder's is not") {
  Claim once = claim("a");
  once.at_least = 1h;
  const Lease lease = extended(granted({}, once, noon), once, noon + 30s).value();
  CHECK_FALSE(lease.kept(noon + 89s));
  CHECK(lease.kept(noon + 90s));

  Lease next = released(lease, 1h, noon + 40s);
  CHECK(next.kept(noon + 40s));
  ++next.fence;  // as an older version grants it
  CHECK_FALSE(next.kept(noon + 40s));
}

TEST_CASE("the last 20 runs are kept for 30 days, and the last success outlasts its run") {
  Runs record = with_run({}, {.fence = 1, .started_at = noon, .ended = true, .duration = 1s}, noon);
  for (int i = 2; i <= 25; ++i) record = with_run(record, {.fence = i, .started_at = noon + i * 1h}, noon + i * 1h);

  CHECK(record.runs.size() == 20);
  CHECK(record.runs.front().fence == 6);
  CHECK(last_success(record) == noon + 1s);
  CHECK(trimmed(record, noon + runs_last + 24h).runs.size() == 1);
}

}  // namespace
}  // namespace wxtoken::lock
