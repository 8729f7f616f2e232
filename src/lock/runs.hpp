// What `lock --record` remembers of a job, as pure functions.
#pragma once

#include "lock/lease.hpp"

namespace wxtoken::lock {

constexpr std::size_t max_runs = 20;
constexpr Millis runs_last = std::chrono::days{30};

// Written when the job starts and again when it ends, so that a run that never ended is there too.
struct Run {
  std::int64_t fence = 0;  // of its lease, which tells runs apart
  std::string host;
  std::string user;
  StoreTime started_at;
  bool ended = false;
  Millis duration{};
  std::int64_t exit_status = 0;  // of `wxtoken lock`
  Json unknown;

  static void fields(auto& self, auto&& field) {
    field("fence", self.fence);
    field("host", self.host);
    field("user", self.user);
    field("started_at", self.started_at);
    field("ended", self.ended);
    field("duration", self.duration);
    field("exit_status", self.exit_status);
  }
};

struct Runs {
  static constexpr std::string_view kind = "runs";

  std::vector<Run> runs;      // oldest first
  StoreTime earlier_success;  // the end of the last successful run that has left the list
  Json unknown;

  static void fields(auto& self, auto&& field) {
    field("runs", self.runs);
    field("earlier_success", self.earlier_success);
  }
  [[nodiscard]] static Millis keep(StoreTime /*now*/) { return runs_last; }
};

// The run of a lease that has just been granted.
Run run_under(const Lease& lease);

// Without the runs that are too old or too many.
Runs trimmed(Runs record, StoreTime now);

// With `run` added, or in the place of what was written at its start.
Runs with_run(Runs record, Run run, StoreTime now);

// When the job last ended with status 0. Zero if it never did.
StoreTime last_success(const Runs& record);

enum class RunState { running, succeeded, failed, unfinished };

// A run without an end is unfinished once its lease is no longer renewed: its host died, or could not reach the store.
// `lease` is as it was read at `now`, before the run was read.
RunState state_of(const Run& run, const Lease& lease, StoreTime now);
std::string_view name_of(RunState state);

}  // namespace wxtoken::lock
