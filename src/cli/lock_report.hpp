// What `status --locks` found, as text for people, JSON and Prometheus metrics. No I/O.
#pragma once

#include "status/locks.hpp"

namespace wxtoken::cli {

std::string locks_text(const std::vector<status::LockRow>& rows);
Json locks_json(const std::vector<status::LockRow>& rows);

std::string runs_text(const std::vector<status::RunRow>& rows, bool colour);
Json runs_json(const std::vector<status::RunRow>& rows);
// Without rows, says that the runs could not be read. No name is also one of `status --prometheus`, so that a
// collector can serve both.
std::string runs_metrics(const std::optional<std::vector<status::RunRow>>& rows);

// Null if the lock is free. The owner id is left out, because whoever has it can unlock.
Json holder_json(const store::Seen<lock::Lease>& seen);

}  // namespace wxtoken::cli
