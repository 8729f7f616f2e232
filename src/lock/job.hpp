#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/log.hpp"
#include "lock/child.hpp"
#include "lock/lock.hpp"
#include "lock/process_tree.hpp"
#include "lock/schedule.hpp"
#include "lock/watchdog.hpp"

namespace wxtoken::lock {

struct JobEnd : Ending {
  std::string why_lost;            // with Stop::lease
  std::vector<Process> survivors;  // with `left_running`
};

// A command and all its descendants, which run only while a lock is held. This is the wrapper's side: it renews the
// lease, and leaves the processes to the watchdog. The caller takes the lock before, and releases it after.
class Job {
 public:
  Job(Lock& lock, Signals& signals, Log log);

  // Returns once all the processes are gone, except for daemons and those that cannot be stopped.
  JobEnd run(std::vector<std::string> command, std::optional<Millis> timeout);

 private:
  void on_signal(Signal signal);
  void reap();
  void pass_on_news();
  [[nodiscard]] bool can_renew() const;
  void renew();
  Ending stop_without_watchdog();

  Lock& lock_;
  Signals& signals_;
  Log log_;
  Schedule schedule_;
  ProcessTree tree_;  // the job falls to us if the watchdog dies
  std::unique_ptr<Board, void (*)(Board*)> board_;
  std::optional<Child> watchdog_;

  LocalTime renew_at_;
  std::string why_lost_;  // if the job were stopped now
  bool told_of_waiting_ = false;
};

}  // namespace wxtoken::lock
