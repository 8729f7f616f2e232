#include "sim/commands.hpp"

#include "lock/lock.hpp"
#include "lock/schedule.hpp"
#include "sim/connections.hpp"
#include "sim/referee.hpp"
#include "tick/force.hpp"
#include "tick/tick.hpp"
#include "token/refresh_token.hpp"

namespace wxtoken::sim {
namespace {

using Sender = Request::Sender;

constexpr Millis job_ttl = 4s;

// Runs `body(process, connections, outcome)`, and turns its error or its death into the outcome's.
template <class Body>
Outcome in_process(World& world, Host& host, std::string_view command, Millis limit, const Body& body,
                   Sender sender = Sender::automatic) {
  Process process(world, host);
  Connections connections(process, sender);
  world.event(process.name, command);
  Outcome outcome;
  try {
    body(process, connections, outcome);
  } catch (const Error& error) {
    outcome.error = error.what();
  }
  if (process.killed()) return {.error = "killed"};
  world.note(process.name, "ends: {}", outcome.error.empty() ? "ok" : outcome.error);
  check_running_time(process, limit);
  return outcome;
}

lock::Lock job_lock(Process& process, store::Store& redis) {
  return {redis,
          process,
          {"lock", "lock-queue"},
          {.holder = {.owner = process.name, .host = process.host.name}, .ttl = job_ttl}};
}

// Renews the lease while the job runs. A killed holder keeps its tenure: nobody else may have the lock that soon.
void guard(Process& process, lock::Lock& lock, Tenure& tenure, Millis work) {
  World& world = process.world;
  const Millis done_at = world.now() + work;
  for (bool held = true; held && world.now() < std::min(done_at, tenure.until);) {
    process.sleep(lock::Schedule(job_ttl).renew_every);
    const bool renewed = best_effort([&] { held = lock.extend(); }) && held;
    if (process.killed()) return;
    if (renewed && world.now() < tenure.until) tenure.until = process.true_time(lock.safe_until());
  }
  tenure.until = std::min(tenure.until, world.now());
}

}  // namespace

Outcome get(World& world, Host& host, bool has_secret, const token::Wanted& wanted) {
  std::string_view command = wanted.local ? "run: get --local" : "run: get";
  if (!wanted.rejected.empty()) command = "run: get --rejected";
  const auto body = [&](Process& process, Connections& connections, Outcome& outcome) {
    const token::Token token = token::Source(connections, *world.catalog(has_secret).front()).get(wanted);
    if (process.killed()) return;
    outcome = {.token = token.value, .from_copy = token.from_copy};
    ++world.report.events[token.from_copy ? "printed: from the copy" : "printed: from Redis"];
    world.note(process.name, "prints {}{}", token.value.reveal(), token.from_copy ? " from the copy" : "");
    check_printed(process, token, wanted);
  };
  return in_process(world, host, command, world.setup.rules.time_limit(), body);
}

Outcome get_ticket(World& world, Host& host) {
  const auto body = [&](Process& process, Connections& connections, Outcome&) {
    const Millis asked_at = world.now();
    const token::Token ticket = token::Source(connections, *world.catalog(world.has_secret(host)).back()).get({});
    if (process.killed()) return;
    world.event(process.name, "printed: a ticket");
    check_printed_ticket(process, ticket, asked_at);
  };
  return in_process(world, host, "run: get --ticket", world.setup.rules.time_limit(), body);
}

Outcome refresh(World& world, Host& host, bool eager) {
  const token::Catalog catalog = world.catalog(world.has_secret(host));
  const auto body = [&](Process& process, Connections& connections, Outcome& outcome) {
    const Millis began = world.now();
    tick::run(connections, catalog, eager,
              {.failed = [&](const Error& error) { outcome.error += error.what(); },
               .progressed = [](std::size_t, std::size_t) {}});
    if (!process.killed() && outcome.error.empty()) world.rotation.ticks.push_back({host.name, began, world.now()});
  };
  // It may stay for the end of each credential, and work on it a second time.
  return in_process(world, host, "run: refresh", std::ssize(catalog) * (65s + 2 * world.setup.rules.time_limit()),
                    body);
}

Outcome force(World& world, Host& host) {
  const auto body = [&](Process&, Connections& connections, Outcome&) {
    tick::force(connections, *world.catalog(/*has_secret=*/true).front(), "admin");
  };
  return in_process(world, host, "run: refresh --force", world.setup.rules.time_limit(), body,
                    Sender::operator_by_force);
}

Outcome authorize(World& world, Host& host) {
  const auto body = [&](Process&, Connections& connections, Outcome&) {
    token::authorize(connections, *world.catalog(/*has_secret=*/true).front(), Secret{world.rotation.authorize()},
                     host.epoch + world.now());
  };
  return in_process(world, host, "run: authorize", 0ms, body);
}

Outcome run_job(World& world, Host& host, Millis wait, Millis work) {
  const auto body = [&](Process& process, Connections& connections, Outcome& outcome) {
    lock::Lock lock = job_lock(process, connections.database(std::nullopt));
    if (!lock.take(wait, [] { return false; })) {
      outcome.error = "busy";
      return;
    }
    const lock::Lease& lease = lock.seen().record;
    if (!process.killed() && process.now() < lock.safe_until()) {
      world.event(process.name, "lock: held");
      Tenure& tenure = world.tenures.emplace_back(
          Tenure{process.name, lease.fence, lease.since - world.redis.epoch(), process.true_time(lock.safe_until())});
      check_tenure(world);
      guard(process, lock, tenure, work);
    }
    lock.release();
  };
  return in_process(world, host, "run: lock", wait + work + job_ttl, body);
}

void break_lock(World& world, Host& host) {
  in_process(world, host, "run: unlock --force", 0ms, [&](Process& process, Connections& connections, Outcome&) {
    process.dealings.breaks_in = true;
    job_lock(process, connections.database(std::nullopt)).break_open();
  });
}

}  // namespace wxtoken::sim
