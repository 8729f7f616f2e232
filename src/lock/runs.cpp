#include "lock/runs.hpp"

#include <algorithm>
#include <array>

namespace wxtoken::lock {
namespace {

bool succeeded(const Run& run) { return run.ended && run.exit_status == 0; }
StoreTime end_of(const Run& run) { return run.started_at + run.duration; }

}  // namespace

Run run_under(const Lease& lease) {
  return {.fence = lease.fence, .host = lease.holder.host, .user = lease.holder.user, .started_at = lease.since};
}

Runs trimmed(Runs record, StoreTime now) {
  std::vector<Run>& runs = record.runs;
  while (!runs.empty() && (runs.size() > max_runs || end_of(runs.front()) + runs_last <= now)) {
    if (succeeded(runs.front())) record.earlier_success = end_of(runs.front());
    runs.erase(runs.begin());
  }
  return record;
}

Runs with_run(Runs record, Run run, StoreTime now) {
  std::erase_if(record.runs, [&](const Run& other) { return other.fence == run.fence; });
  const auto later = std::ranges::find_if(record.runs, [&](const Run& other) { return other.fence > run.fence; });
  record.runs.insert(later, std::move(run));
  return trimmed(std::move(record), now);
}

StoreTime last_success(const Runs& record) {
  StoreTime last = record.earlier_success;
  for (const Run& run : record.runs) {
    if (succeeded(run)) last = end_of(run);
  }
  return last;
}

RunState state_of(const Run& run, const Lease& lease, StoreTime now) {
  if (run.ended) return succeeded(run) ? RunState::succeeded : RunState::failed;
  const bool holds_lock = lease.fence == run.fence && lease.held(now) && !lease.kept(now);
  const bool started_since = run.started_at >= now;
  return holds_lock || started_since ? RunState::running : RunState::unfinished;
}

std::string_view name_of(RunState state) {
  constexpr std::array names{"running", "succeeded", "failed", "unfinished"};
  return names.at(static_cast<std::size_t>(state));
}

}  // namespace wxtoken::lock
