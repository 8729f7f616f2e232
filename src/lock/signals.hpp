#pragma once

#include <csignal>
#include <optional>

#include "base/time.hpp"

namespace wxtoken::lock {

struct Signal {
  int number = 0;
  pid_t sender = 0;  // 0 unless a process sent it with kill(2)
};

// Keeps signals blocked for the rest of the process's life and hands them out one at a time, so that there are no
// handlers, and no signal can end the process between taking a lock and freeing it.
class Signals {
 public:
  // Blocks TERM, INT, QUIT and, unless nohup has it ignored, HUP.
  Signals();

  // Also blocks those that only matter while a job runs.
  void add_job_signals();

  // The next signal, if one comes within `limit`. A script starts its background commands with INT and QUIT ignored;
  // those are then dropped when they come from the keyboard, and still count when someone sends them.
  std::optional<Signal> next(Millis limit);

 private:
  sigset_t blocked_{};
};

// Whether `signal` asks a process to end: TERM, INT, QUIT or HUP.
bool is_interrupt(int signal);

// The exit status that stands for death by `signal`. For SIGINT the process really dies of it, because a shell carries
// on with its script after a command that merely exits 130.
int status_for_signal(int signal);

}  // namespace wxtoken::lock
