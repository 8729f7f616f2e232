#include "cli/lock_job.hpp"

#include <fmt/core.h>

#include "lock/job.hpp"
#include "lock/runs.hpp"
#include "notify/notify.hpp"

namespace wxtoken::cli {
namespace {

using lock::Stop;

constexpr int timed_out = 124;  // as from timeout(1)

// What the caller is told of a job.
struct Outcome {
  int status = 0;
  int signal = 0;  // that the status stands for
  std::string complaint;
};

Outcome outcome_of(const lock::JobEnd& end, bool was_ours, const LockOptions& options, const std::string& title) {
  constexpr int lost = static_cast<int>(Exit::lost);
  const auto fate = [&](std::string_view stopped) {
    return end.left_running ? "and we " + unstoppable(end.survivors) : fmt::format("so {} was stopped", stopped);
  };
  if (end.stop == Stop::lease) {
    return {lost, 0, fmt::format("{} was lost because {}, {}", title, end.why_lost, fate("the job"))};
  }
  if (end.stop == Stop::timeout) {
    const std::string limit = format_duration(options.timeout.value_or(0ms));
    return {timed_out, 0, fmt::format("the job under {} timed out (--timeout {}), {}", title, limit, fate("it"))};
  }
  if (end.left_running) return {lost, 0, fmt::format("the job under {} was interrupted, {}", title, fate("it"))};
  if (!was_ours) return {lost, 0, title + " was lost before the job ended: check that no other run overlapped it"};
  const int signal = end.late_signal != 0 ? end.late_signal : end.signal;
  return {signal != 0 ? 128 + signal : end.exit_code, signal};
}

// Unlike a plain release, this has no expiry to back it up, so it is tried again while the lease lasts.
bool keep_for(lock::Lock& lock, Millis hold) {
  const LocalTime deadline = std::min(lock.safe_until(), real_system().now() + 30s);
  while (true) {
    try {
      return lock.release(hold);
    } catch (const Outage&) {
      if (real_system().now() >= deadline) throw;
    }
    real_system().sleep(100ms);
  }
}

// Frees the lock, or keeps it for as long as it must stay. False if it turns out to have been lost.
bool release(lock::Lock& lock, const lock::JobEnd& end, const LockOptions& options, const std::string& title) {
  // A command that did its work must not be repeated, even if it was late.
  const bool holds = options.hold && end.command_succeeded;
  Millis keep = holds ? *options.hold : options.once.value_or(0ms);
  if (end.left_running) keep = std::max(keep, lock.seen().record.deadline - lock.seen().record.since);
  try {
    return holds ? keep_for(lock, keep) : lock.release(keep);
  } catch (const Error& error) {
    const std::string_view fate =
        holds ? "could not be kept for --hold, so the job can be run again" : "may be left to run out";
    if (end.stop != Stop::lease) complain(fmt::format("{} {}: {}", title, fate, error.what()));
    return true;
  }
}

// A job matters more than its record, so a failure is only returned.
std::optional<Error> record(const lock::Run& run, const LockPlace& place) {
  try {
    const store::RecordKey<lock::Runs> key(place.store, place.keys.runs);
    store::Seen<lock::Runs> seen = key.read();
    key.update(seen, [&](const lock::Runs& runs, StoreTime now) { return std::optional{with_run(runs, run, now)}; });
    return std::nullopt;
  } catch (const Error& error) {
    return error;
  }
}

}  // namespace

int run_job(lock::Lock& lock, const LockPlace& place, lock::Signals& signals, const LockOptions& options,
            host::Connections& connections) {
  const Log& log = connections.log();
  const bool records = options.record || options.once;
  lock::Run run = run_under(lock.seen().record);
  const LocalTime started = real_system().now();
  if (records) record(run, place);  // its end makes up for a failure

  lock::Job job(lock, signals, log);
  lock::JobEnd end;
  if (auto error = error_from([&] { end = job.run(options.command, options.timeout); })) {
    lock.abandon();
    throw std::move(*error);
  }
  run.ended = true;
  run.duration = real_system().now() - started;

  // The end is recorded under the lock, or the run would look unfinished for a moment.
  Outcome outcome;
  std::optional<Error> unrecorded;
  const auto conclude = [&](bool was_ours) {
    outcome = outcome_of(end, was_ours, options, place.title);
    run.exit_status = outcome.status;
    if (records) unrecorded = record(run, place);
  };
  conclude(/*was_ours=*/true);
  if (!release(lock, end, options, place.title)) conclude(/*was_ours=*/false);
  log.step("unlock");

  if (unrecorded && end.stop != Stop::lease) {
    complain(fmt::format("this run under {} could not be recorded: {}", place.title, unrecorded->what()));
  }
  if (!outcome.complaint.empty()) complain(outcome.complaint);
  if (records) {
    const notify::Job ended{place.keys.runs, place.title, options.which.local, outcome.status, outcome.complaint};
    for (const Error& error : notify::after_job(connections, ended)) complain(error.what());
  }
  return outcome.signal != 0 ? lock::status_for_signal(outcome.signal) : outcome.status;
}

}  // namespace wxtoken::cli
