#pragma once

#include "support/process.hpp"

namespace wxtoken::test {

/// Runs a command that can start no thread and no process.
Result run_without_threads(const Strings& command);

/// Runs a command that can have this many files open, with stdin, stdout and stderr among them.
Result run_with_descriptors(int limit, const Strings& command);

}  // namespace wxtoken::test
