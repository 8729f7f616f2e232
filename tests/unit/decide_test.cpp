#include "rules/decide.hpp"

#include <doctest/doctest.h>

#include "base/text.hpp"

namespace wxtoken::rules {
namespace {

using enum Action;
using enum Purpose;
using issuer::Liveness;

constexpr StoreTime start{std::chrono::days{20'000}};
constexpr Millis timeout = 5s;
const Rules classic{.overlap = 5min, .has_probe = true, .request_timeout = timeout};
const Rules stable{.refetch = Refetch::same,
                   .overlap = 5min,
                   .window = 5min,
                   .reask = 1min,
                   .can_force = true,
                   .has_probe = true,
                   .probe_every = 10min,
                   .request_timeout = timeout};
const Rules wecom{.refetch = Refetch::same, .reask = 2min, .has_probe = true, .request_timeout = timeout};
const Rules unprobed{.overlap = 5min, .request_timeout = timeout};
const Secret token{"A"};

// A two-hour token that was fetched at the start, after `change`.
Record fetched(const std::function<void(Record&)>& change = [](Record&) {}) {
  Record record{.value = token, .issued_at = start, .expires_at = start + 2h, .asked_at = start};
  change(record);
  return record;
}

Record dead(Millis found_at = 1s) {
  return fetched([&](Record& record) {
    record.dead = token.fingerprint();
    record.dead_at = start + found_at;
  });
}

Record uncertain(bool unsettled) {
  return fetched([&](Record& record) { record.certainty = {.unsettled = unsettled, .certain_until = start + 5min}; });
}

Record refused() {
  return fetched([](Record& record) {
    record.failures = {{.refusal = true, .message = "40125", .at = start + 1s, .retry_at = start + 3h}};
  });
}

Record resting() {
  return fetched([](Record& record) { record.probe_retry_at = start + 1h; });
}

Request probed(Request request, Liveness liveness) {
  request.probed = token;
  request.probe.liveness = liveness;
  return request;
}

struct Case {
  const char* when;
  const Rules& rules;
  Record record;
  Millis age;
  Request request;
  Action action;
  std::string_view because;  // the reason of a fetch, or a part of a refusal
};

void check(const std::vector<Case>& cases) {
  for (const Case& one : cases) {
    INFO(std::string(one.when));
    Request request = one.request;
    request.since = start + one.age - 1ms;
    if (request.renewal == Renewal::unknown) request.renewal = Renewal::free;
    const Decision decision = decide(one.record, one.rules, request, start + one.age);
    CHECK(decision.action == one.action);
    if (decision.action == fetch) CHECK(decision.need->reason == one.because);
    if (decision.action == refuse)
      CHECK_MESSAGE(contains(decision.obstacle->what(), one.because), std::string(decision.obstacle->what()));
  }
}

TEST_CASE("what get does next") {
  const Request reader{.permission = Permission::none};
  check({
      {"sound", classic, fetched(), 90min, {}, serve},
      {"missing", classic, {}, 0s, {}, fetch, "missing"},
      {"missing, for a reader", classic, {}, 0s, reader, refuse, "no token is stored"},
      {"missing, while another fetches", classic, {}, 0s, {.renewal = Renewal::under_way}, wait},
      {"the same, out of time",
       classic,
       {},
       0s,
       {.time_left = 0s, .renewal = Renewal::under_way},
       refuse,
       "time ran out"},
      {"missing, in a pause", classic, {}, 0s, {.renewal = Renewal::paused}, refuse, "paused"},
      {"missing, and cut off", classic, {}, 0s, {.permission = Permission::harmless}, refuse, "could kill"},
      {"missing, after four fetches", classic, {}, 0s, {.fetches = 4}, refuse, "4 times"},
      {"ending", classic, fetched(), 2h - 20s, {}, fetch, "ending"},
      {"ending, after one try", classic, fetched(), 2h - 20s, {.tried = true}, serve},
      {"expired", classic, fetched(), 2h, {}, fetch, "expired"},
      {"expired, in a backoff", classic, refused(), 2h, {}, refuse, "40125"},
      {"dead", classic, dead(), 1min, {}, fetch, "dead"},
      {"unsettled, inside the overlap", classic, uncertain(true), 4min, {}, serve},
      {"unsettled, past it", classic, uncertain(true), 6min, {}, fetch, "unsettled"},
      {"the same, for a reader", classic, uncertain(true), 6min, reader, probe},
      {"the same, found alive", classic, uncertain(true), 6min, probed(reader, Liveness::alive), serve},
      {"restored, and in doubt", classic, uncertain(false), 6min, {}, probe},
      {"the same, with no clear answer", classic, uncertain(false), 6min, probed({}, Liveness::unknown), fetch,
       "restored"},
      {"the same, with no probe", unprobed, uncertain(false), 6min, {}, fetch, "restored"},
      {"too short for --min-ttl", classic, fetched(), 30min, {.min_ttl = 1h}, fetch, "min-ttl"},
      {"a --min-ttl that no token has", classic, fetched(), 30min, {.min_ttl = 70min}, refuse, "ask for less"},
  });
}

TEST_CASE("what a report does next") {
  const Request report{.rejected = token};
  const Request from_web{.rejected = token, .from_web = true};
  check({
      {"of another token", classic, fetched(), 1min, {.rejected = Secret{"B"}}, serve},
      {"with a probe", classic, fetched(), 1min, report, probe},
      {"that the probe refutes", classic, fetched(), 1min, probed(report, Liveness::alive), refuse, "still works"},
      {"that it cannot judge", classic, fetched(), 1min, probed(report, Liveness::unknown), refuse, "cannot be shown"},
      {"while it rests", classic, resting(), 1min, report, fetch, "rejected"},
      {"without one", unprobed, fetched(), 1min, report, fetch, "rejected"},
      {"where asking replaces nothing", stable, fetched(), 1min, report, fetch, "rejected"},
      {"over HTTP", stable, fetched(), 1min, from_web, probe},
      {"over HTTP, without a probe", unprobed, fetched(), 1min, from_web, refuse, "no probe"},
      {"a check over HTTP", classic, fetched(), 1min, {.suspect = true, .from_web = true}, probe},
      {"that finds it alive", classic, fetched(), 1min, probed({.suspect = true, .from_web = true}, Liveness::alive),
       serve},
  });
}

TEST_CASE("what a tick does next") {
  check({
      {"just fetched", classic, fetched(), 30s, {tick}, serve},
      {"a minute on", classic, fetched(), 55s, {tick}, probe},
      {"the same, for a reader", classic, fetched(), 55s, {.purpose = tick, .permission = Permission::none}, serve},
      {"the same, while the probe rests", classic, resting(), 55s, {tick}, serve},
      {"the same, where asking is the check", stable, fetched(), 55s, {tick}, fetch, "re-ask"},
      {"on evidence", stable, fetched(), 5s, {.purpose = tick, .suspect = true}, probe},
      {"--now", classic, fetched(), 5s, {.purpose = tick, .eager = true}, probe},
      {"after a refusal", classic, refused(), 5s, {tick}, probe},
      {"and after that probe", classic, refused(), 5s, probed({tick}, Liveness::alive), refuse, "40125"},
      {"at half its life", classic, fetched(), 1h, {tick}, fetch, "due"},
      {"the same, while another fetches",
       classic,
       fetched(),
       1h,
       {.purpose = tick, .renewal = Renewal::under_way},
       serve},
      {"the same, in a pause", unprobed, fetched(), 1h, {.purpose = tick, .renewal = Renewal::paused}, serve},
      {"a pause near the end",
       unprobed,
       fetched(),
       116min,
       {.purpose = tick, .renewal = Renewal::paused},
       refuse,
       "paused"},
      {"due, and cut off", unprobed, fetched(), 1h, {.purpose = tick, .permission = Permission::harmless}, serve},
      {"unsettled", classic, uncertain(true), 1min, {tick}, fetch, "unsettled"},
      {"restored, with no probe", unprobed, uncertain(false), 2min, {tick}, serve},
      {"the same, nearly in doubt", unprobed, uncertain(false), 4min, {tick}, fetch, "restored"},
      {"ended a moment ago", wecom, fetched(), 2h, {tick}, wait},
      {"--force", classic, fetched(), 1min, {force}, fetch, "forced"},
      {"--force, once stored", classic, fetched(), 1min, {.purpose = force, .stored = true}, serve},
  });
}

TEST_CASE("a dead stable token is forced out only after a plain call has returned it again") {
  const Request request{.since = start + 1min, .renewal = Renewal::free};
  CHECK_FALSE(decide(dead(), stable, request, start + 1min).need->forced);
  CHECK(decide(dead(0s), stable, request, start + 1s).need->forced);
  // Someone else may have forced it out since.
  CHECK_FALSE(decide(dead(0s), stable, request, start + 10min).need->forced);
}

}  // namespace
}  // namespace wxtoken::rules
