#include "lock/runs.hpp"

#include <algorithm>
#include <array>

namespace wxtoken::lock {

Run run_under(const Lease& lease) {
  return {.fence = lease.fence, .host = lease.holder.host, .user = lease.holder.user, .started_at = lease.since};
}

Runs trimmed(Runs record, StoreTime now) {
  std::vector<Run>& runs = record.runs;
  std::erase_if(runs, [&](const Run& run) { return run.started_at + run.duration + runs_last <= now; });
  if (runs.size() > max_runs) runs.erase(runs.begin(), runs.end() - max_runs);
  return record;
}

Runs with_run(Runs record, Run run, StoreTime now) {
  if (run.ended && run.exit_status == 0) {
    record.succeeded_at = std::max(record.succeeded_at, run.started_at + run.duration);
  }
  std::erase_if(record.runs, [&](const Run& other) { return other.fence == run.fence; });
  const auto later = std::ranges::find_if(record.runs, [&](const Run& other) { return other.fence > run.fence; });
  record.runs.insert(later, std::move(run));
  return trimmed(std::move(record), now);
}

RunState state_of(const Run& run, const Lease& lease, StoreTime now) {
  if (run.ended) return run.exit_status == 0 ? RunState::succeeded : RunState::failed;
  return lease.fence == run.fence && lease.held(now) && !lease.kept(now) ? RunState::running : RunState::unfinished;
}

std::string_view name_of(RunState state) {
  constexpr std::array names{"running", "succeeded", "failed", "unfinished"};
  return names.at(static_cast<std::size_t>(state));
}

}  // namespace wxtoken::lock
