#pragma once

#include <sys/types.h>

#include <functional>
#include <string>
#include <vector>

#include "base/time.hpp"

namespace wxtoken::lock {

// What ps calls the watchdog. It differs from our own name, so that `pkill wxtoken` leaves the watchdog to its work.
constexpr const char* watchdog_name = "lock-watchdog";

struct Process {
  pid_t pid = 0;
  pid_t parent = 0;
  pid_t group = 0;
  pid_t session = 0;
  bool zombie = false;
  std::string name;  // the program, without its arguments
};

// "gzip (pid 12), sort (pid 13) and 4 more"
std::string describe(const std::vector<Process>& processes);

// The end of a message about processes that outlived KILL.
std::string unstoppable(const std::vector<Process>& processes);

// The descendants that this process gets from now on. It adopts their orphans, so none can leave the tree by changing
// its group or session. The caller reaps them.
class ProcessTree {
 public:
  ProcessTree();

  // The process group of the job's command, which is reached in one step, and even without /proc.
  void set_group(pid_t group) { group_ = group; }

  [[nodiscard]] bool empty() const;
  // Parents come before their children. Slow: it reads all of /proc.
  [[nodiscard]] std::vector<Process> list() const;

  // Sends `signal` to each process once. What runs under a nested lock is left to that lock, which forwards it too.
  enum class Group { included, has_it_already };
  void forward(int signal, Group group) const;

  // Sends TERM to all, and KILL from `kill_at` on. `pause` waits a moment and reaps. False if a process is left.
  [[nodiscard]] bool stop(LocalTime kill_at, const std::function<void()>& pause) const;

 private:
  void send(int signal, const std::vector<Process>& processes, Group group) const;

  std::vector<Process> strangers_;  // children from before an exec, such as the `tee` of `exec wxtoken ... > >(tee)`
  pid_t group_ = 0;
};

}  // namespace wxtoken::lock
