// What `status --locks` shows. Nothing here writes.
#pragma once

#include "lock/runs.hpp"
#include "status/listing.hpp"
#include "store/keys.hpp"
#include "store/record_key.hpp"

namespace wxtoken::status {

struct NamedLock {
  std::string name;
  store::LockKeys keys;
};

// The named locks for which the key `which` exists, sorted by name.
std::vector<NamedLock> find_locks(store::Store& store, const std::string& prefix, std::string store::LockKeys::* which);

struct LockRow {
  std::string name;
  store::Seen<lock::Lease> lease;
  std::size_t waiters = 0;
};

status::Listing<LockRow> read_locks(store::Store& store, const std::vector<NamedLock>& locks);

struct RunRow {
  std::string name;
  lock::Run run;
  lock::RunState state{};
  StoreTime job_succeeded_at;
};

// The recorded runs of all these locks, oldest first.
status::Listing<RunRow> read_runs(store::Store& store, const std::vector<NamedLock>& locks);

}  // namespace wxtoken::status
