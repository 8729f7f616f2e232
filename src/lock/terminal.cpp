#include "lock/terminal.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>

#include "base/error.hpp"

namespace wxtoken::lock {
namespace {

// Stops whenever the terminal stops its process group, and passes the keyboard's signals on to its parent. It ends on a
// queued signal, which comes after those.
void be_canary(pid_t parent) {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  ::closefrom(STDIN_FILENO);
  sigset_t all_but_stops{};
  ::sigfillset(&all_but_stops);
  for (const int signal : {SIGTTIN, SIGTTOU, SIGTSTP}) {
    std::signal(signal, SIG_DFL);
    ::sigdelset(&all_but_stops, signal);
  }
  ::pthread_sigmask(SIG_SETMASK, &all_but_stops, nullptr);
  for (siginfo_t origin{}; ::getppid() == parent && origin.si_code != SI_QUEUE;) {
    const int signal = ::sigwaitinfo(&all_but_stops, &origin);
    // Under nested locks the inner watchdog is the sender. The job itself may be timeout(1), which signals its group.
    const bool passed_on = origin.si_code == SI_USER && origin.si_pid != parent && origin.si_pid != ::getpgrp();
    if ((signal == SIGINT || signal == SIGQUIT) && (origin.si_code == SI_KERNEL || passed_on)) ::kill(parent, signal);
  }
}

}  // namespace

Terminal::Terminal(pid_t callers_group, pid_t jobs_group)
    : device_(::open("/dev/tty", O_RDWR | O_NONBLOCK | O_CLOEXEC)), caller_(callers_group), job_(jobs_group) {}

void Terminal::watch() {
  if (!device_) return;
  best_effort([&] {
    canary_pid_ = canary_.emplace("lock-canary", [parent = ::getpid()] { be_canary(parent); }).pid();
    ::setpgid(canary_pid_, job_);
    ::kill(-job_, SIGCONT);  // whoever stopped before the canary came tries again
  });
}

void Terminal::stop_watching() const {
  if (!canary_ || canary_->pid() == 0) return;
  ::sigqueue(canary_->pid(), SIGRTMIN, {});
  ::kill(canary_->pid(), SIGCONT);
}

void Terminal::reaped(pid_t child) {
  if (canary_) canary_->reaped(child);
}

void Terminal::signal_caller(int signal) const {
  // In a container the group can be 1, and -1 would mean every process.
  if (caller_ > 0) ::kill(caller_ == 1 ? caller_ : -caller_, signal);
}

void Terminal::request() {
  if (!device_ || std::exchange(requested_, true)) return;
  // This tells a shell or an outer lock what is needed.
  if (foreground() != caller_ && foreground() != job_) signal_caller(SIGTTIN);
}

void Terminal::lend() {
  if (!requested_) return;
  if (foreground() == caller_) ::tcsetpgrp(device_.get(), job_);
  if (foreground() != job_) return;
  requested_ = false;
  ::kill(-job_, SIGCONT);
}

bool Terminal::take_back() { return job_ != 0 && foreground() == job_ && ::tcsetpgrp(device_.get(), caller_) == 0; }

pid_t Terminal::foreground() const { return ::tcgetpgrp(device_.get()); }

}  // namespace wxtoken::lock
