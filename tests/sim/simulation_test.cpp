#include <doctest/doctest.h>

#include <algorithm>
#include <stdexcept>

#include "sim/effort.hpp"
#include "sim/run.hpp"
#include "sim/scheduler.hpp"

namespace wxtoken::sim {
namespace {

// Whether some seed breaks `promise` under the sabotage, and nothing without it.
bool is_caught(Sabotage sabotage, std::string_view promise) {
  for (std::uint64_t seed = 1; seed <= 2000; ++seed) {
    const std::vector<Violation> violations = run_seed(seed, sabotage).violations;
    if (std::ranges::count(violations, promise, &Violation::promise) > 0) return run_seed(seed).violations.empty();
  }
  return false;
}

}  // namespace

TEST_CASE("No seed breaks a promise") {
  Report report = run_seeds(1, full_effort ? 2500 : 100);
  for (const Violation& violation : report.violations) {
    FAIL_CHECK(std::string(violation.promise), ", ", violation.detail, "; `simulate SEED` replays it");
  }
  // Refusing everything would keep the promises too.
  CHECK(report.events["printed: from Redis"] > report.events["run: get"] / 2);
  CHECK(report.events["printed: from the copy"] > 0);
  for (const char* event : {"printed: a ticket", "refresh token: rotated", "published: over another token",
                            "recovery: the token was revoked", "fault: Redis evicted everything in mid-fetch",
                            "fault: Redis's clock was set back"})
    CHECK_MESSAGE(report.events[event] > 0, std::string(event));
  CHECK(report.events["lock: held"] > report.events["run: lock"] / 3);
}

TEST_CASE("A seed replays exactly, with or without a trace") {
  for (std::uint64_t seed = 1; seed <= 10; ++seed) {
    const Report traced = run_seed(seed, Sabotage::none, /*with_trace=*/true);
    CHECK(traced.trace.find("the faults stop") != std::string::npos);
    CHECK(traced.trace == run_seed(seed, Sabotage::none, /*with_trace=*/true).trace);
    CHECK(traced.events == run_seed(seed).events);
  }
}

TEST_CASE("Without the announcement of a replacing request, a dead token is printed") {
  CHECK(is_caught(Sabotage::announcement, broken::dead_token));
}

TEST_CASE("Without the report of an overtaken request, a dead token is printed") {
  CHECK(is_caught(Sabotage::late_report, broken::dead_token));
}

TEST_CASE("Without a record of what was spent, the budget is exceeded") {
  CHECK(is_caught(Sabotage::budget, broken::budget));
}

TEST_CASE("Without the announcement of its use, a refresh token is used twice") {
  CHECK(is_caught(Sabotage::refresh_token, broken::lost_grant));
}

TEST_CASE("Without waiting for the replica, a failover gives a lock two holders") {
  CHECK(is_caught(Sabotage::confirmation, broken::two_holders));
}

TEST_CASE("Tasks that sleep inside catch blocks each rethrow their own exception") {
  Scheduler scheduler;
  std::string rethrown;
  for (const char* name : {"a", "b"}) {
    scheduler.start(0ms, [&, name] {
      try {
        try {
          throw std::runtime_error(name);
        } catch (...) {
          scheduler.sleep(1s);
          throw;
        }
      } catch (const std::runtime_error& error) {
        rethrown += error.what();
      }
    });
  }
  scheduler.run();
  CHECK(rethrown == "ab");
}

}  // namespace wxtoken::sim
