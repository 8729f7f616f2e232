#pragma once

#include <sys/types.h>

#include <optional>

#include "base/file.hpp"
#include "lock/child.hpp"

namespace wxtoken::lock {

// Lends the controlling terminal, if there is one, from the caller's process group to the job's. That is done only once
// the job stops for lack of it, since doing it at once would stop a pager in the caller's pipeline. SIGTTIN and SIGTTOU
// must be blocked.
class Terminal {
 public:
  Terminal(pid_t callers_group, pid_t jobs_group);

  // Puts a child of ours, the canary, into the job's group. We hear only of our own children's stops, and a command
  // such as timeout(1) runs on while its child is stopped. The canary also sends us each Ctrl-C that the job gets.
  void watch();
  // The canary ends once it has sent all that was typed.
  void stop_watching() const;
  [[nodiscard]] bool is_canary(pid_t pid) const { return pid != 0 && pid == canary_pid_; }
  // To be told of each child that has been reaped.
  void reaped(pid_t child);

  // Sends the caller's group a signal from the terminal, which it would have had without the wrapper.
  void signal_caller(int signal) const;

  // The job has stopped for lack of the terminal.
  void request();
  [[nodiscard]] bool requested() const { return requested_; }
  // Meets a request and continues the job, unless the caller is in the background.
  void lend();

  // Whether the job had it.
  bool take_back();

 private:
  [[nodiscard]] pid_t foreground() const;

  Fd device_;
  pid_t caller_;
  pid_t job_;
  std::optional<Child> canary_;
  pid_t canary_pid_ = 0;  // outlasts the canary, as its signals can
  bool requested_ = false;
};

}  // namespace wxtoken::lock
