// The views of a tick and of a job. No I/O.
#pragma once

#include <map>

#include "notify/view.hpp"
#include "status/status.hpp"

namespace wxtoken::notify {

// What went wrong when a tick worked on one credential. The store does not hold all of it.
struct Attempt {
  std::optional<Error> error;
  std::vector<Error> output_errors;
};

struct Tick {
  std::map<std::string, Attempt> attempts;  // by the credential's name; none for one that needed no work
  bool has_all_apps = false;
  bool is_dry_run = false;
};

// `status` is read after the tick.
View view_of(const Tick& tick, const status::Status& status, const config::Config& config, const std::string& witness);

// Of a tick after which not even the status could be read.
View view_of(const Error& error, const config::Config& config, const std::string& witness);

// A recorded job that has ended.
struct Job {
  std::string key;    // of its runs
  std::string title;  // of its lock
  bool is_local = false;
  int exit_status = 0;
  std::string complaint;  // why it was stopped, if it was
};

View view_of(const Job& job, const config::Config& config, const std::string& witness);

}  // namespace wxtoken::notify
