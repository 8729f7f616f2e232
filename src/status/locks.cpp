#include "status/locks.hpp"

#include <algorithm>

#include "lock/queue.hpp"

namespace wxtoken::status {
namespace {

template <class Record>
auto read_all_of(store::Store& store, const std::vector<NamedLock>& locks, std::string store::LockKeys::* which) {
  std::vector<std::string> keys;
  keys.reserve(locks.size());
  for (const NamedLock& lock : locks) keys.push_back(lock.keys.*which);
  return store::read_each<Record>(store, keys);
}

}  // namespace

std::vector<NamedLock> find_locks(store::Store& store, const std::string& prefix,
                                  std::string store::LockKeys::* which) {
  const std::string space = store::named_lock_keys(prefix, "").*which;
  std::vector<NamedLock> locks;
  for (const std::string& key : store.list(space)) {
    const std::string name = key.substr(space.size());
    locks.push_back({name, store::named_lock_keys(prefix, name)});
  }
  return locks;
}

status::Listing<LockRow> read_locks(store::Store& store, const std::vector<NamedLock>& locks) {
  const auto leases = read_all_of<lock::Lease>(store, locks, &store::LockKeys::lease);
  const auto queues = read_all_of<lock::Queue>(store, locks, &store::LockKeys::queue);
  status::Listing<LockRow> listing;
  for (std::size_t i = 0; i < locks.size(); ++i) {
    const auto& [lease, error] = leases[i];
    listing.note(error ? error : queues[i].error);
    if (error) continue;
    listing.rows.push_back({locks[i].name, lease, line_at(queues[i].seen.record, lease.record, lease.now()).waiting});
  }
  return listing;
}

status::Listing<RunRow> read_runs(store::Store& store, const std::vector<NamedLock>& locks) {
  // In this order, a run that ends between the two readings is not taken for unfinished.
  const auto leases = read_all_of<lock::Lease>(store, locks, &store::LockKeys::lease);
  const auto records = read_all_of<lock::Runs>(store, locks, &store::LockKeys::runs);
  status::Listing<RunRow> listing;
  for (std::size_t i = 0; i < locks.size(); ++i) {
    listing.note(records[i].error ? records[i].error : leases[i].error);
    const store::Seen<lock::Lease>& lease = leases[i].seen;
    const lock::Runs record = trimmed(records[i].seen.record, records[i].seen.now());
    for (const lock::Run& run : record.runs) {
      listing.rows.push_back({locks[i].name, run, state_of(run, lease.record, lease.now()), last_success(record)});
    }
  }
  std::ranges::stable_sort(listing.rows, {}, [](const RunRow& row) { return row.run.started_at; });
  return listing;
}

}  // namespace wxtoken::status
