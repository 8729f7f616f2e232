#include "lock/child.hpp"

#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "base/error.hpp"

namespace wxtoken::lock {

namespace {

pid_t fork_with_signals_blocked() {
  sigset_t all{};
  sigset_t before{};
  ::sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, &before);
  const pid_t pid = ::fork();
  if (pid != 0) ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return pid;
}

}  // namespace

Child::Child(const char* name, const std::function<void()>& work) : pid_(fork_with_signals_blocked()) {
  if (pid_ < 0) throw Error(Exit::unavailable, fmt::format("cannot start the job's {}: {}", name, errno_text()));
  if (pid_ > 0) return;
  ::prctl(PR_SET_NAME, name);
  try {
    work();
  } catch (...) {
    ::_exit(static_cast<int>(Exit::internal));  // or it would go on with its parent's work
  }
  ::_exit(0);
}

Child::~Child() {
  signal(SIGKILL);
  if (pid_ > 0) ::waitpid(pid_, nullptr, 0);
}

void Child::signal(int number) const {
  if (pid_ > 0) ::kill(pid_, number);
}

void Child::reaped(pid_t pid) {
  if (pid == pid_) pid_ = 0;
}

}  // namespace wxtoken::lock
