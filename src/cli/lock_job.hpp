// `wxtoken lock -- CMD`, from when the lock is taken.
#pragma once

#include "cli/lock_place.hpp"
#include "lock/lock.hpp"
#include "lock/signals.hpp"

namespace wxtoken::cli {

// Runs the job, frees or keeps the lock, records and reports the run if asked, and returns the exit status.
int run_job(lock::Lock& lock, const LockPlace& place, lock::Signals& signals, const LockOptions& options,
            host::Connections& connections);

}  // namespace wxtoken::cli
