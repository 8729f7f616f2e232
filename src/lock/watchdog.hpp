// The job's parent: a process between the wrapper and the command. It never waits for Redis, nor for a write to stderr
// while the job runs, so the job ends on time even while the wrapper is stuck, stopped or dead.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <optional>
#include <string>
#include <vector>

#include "lock/signals.hpp"

namespace wxtoken::lock {

// Why a job was stopped.
enum class Stop { none, lease, timeout, interrupt };

struct Ending {
  bool command_succeeded = false;
  int exit_code = 0;    // of the command
  int signal = 0;       // that killed the command
  int late_signal = 0;  // that interrupted the rest of the job, after the command had ended by itself
  Stop stop = Stop::none;
  bool left_running = false;  // a process could not be stopped
};

// The memory that the wrapper and the watchdog share. Each sends the other SIGCHLD when it should look.
struct Board {
  // From the wrapper.
  std::atomic<LocalTime> stop_at;

  // From the watchdog.
  std::atomic<pid_t> group;
  std::atomic<bool> was_suspended;
  std::atomic<bool> is_waiting;  // for some seconds now, for what the command left running
  std::atomic<bool> has_ended;
  Ending ending;  // once `has_ended`
};
static_assert(std::atomic<LocalTime>::is_always_lock_free, "or it would not work between processes");

struct Orders {
  std::vector<std::string> command;
  std::vector<std::string> variables;
  std::optional<Millis> timeout;
  Millis grace{};  // from TERM to KILL
  pid_t wrapper = 0;
  pid_t callers_group = 0;
};

// The watchdog's whole life: it starts the command, forwards signals, and returns when the job has ended. It stops the
// job at `board.stop_at`, at the timeout, when the wrapper dies, and when the command ends after an interrupt.
void be_watchdog(const Orders& orders, Board& board, Signals& signals);

}  // namespace wxtoken::lock
