// What people who know flock(1) type. It works, or the error gives our spelling.
#pragma once

#include "cli/lock.hpp"

namespace wxtoken::cli {

// --help lists none of them.
void declare_flock_options(Declare add, LockOptions& options);

// Throws Exit::usage if a `-c` after `lock` is flock's `-c CMD`, and not our --config. For a line without `--`.
void refuse_flock_command(const Words& words);

// Throws Exit::usage for flock's `-n 9`, which would take a lock called "9" and guard nothing.
void refuse_flock_descriptor(const LockOptions& options);

}  // namespace wxtoken::cli
