#include "lock/signals.hpp"

#include <algorithm>
#include <initializer_list>

namespace wxtoken::lock {
namespace {

void block(sigset_t& set, std::initializer_list<int> signals) {
  for (const int signal : signals) ::sigaddset(&set, signal);
  ::pthread_sigmask(SIG_BLOCK, &set, nullptr);
}

bool is_ignored(int signal) {
  struct sigaction action{};
  ::sigaction(signal, nullptr, &action);
  return action.sa_handler == SIG_IGN;
}

}  // namespace

Signals::Signals() {
  ::sigemptyset(&blocked_);
  if (!is_ignored(SIGHUP)) ::sigaddset(&blocked_, SIGHUP);
  block(blocked_, {SIGTERM, SIGINT, SIGQUIT});
}

void Signals::add_job_signals() {
  std::signal(SIGCHLD, SIG_DFL);  // an inherited SIG_IGN would throw the job's status away
  block(blocked_, {SIGCHLD, SIGUSR1, SIGUSR2, SIGALRM, SIGWINCH, SIGTSTP, SIGTTIN, SIGTTOU});
}

std::optional<Signal> Signals::next(Millis limit) {
  const std::chrono::nanoseconds wait = std::max(limit, 0ms);
  const timespec timeout{wait / 1s, (wait % 1s).count()};
  siginfo_t origin{};
  const int signal = ::sigtimedwait(&blocked_, &origin, &timeout);
  if (signal < 0 || (origin.si_code == SI_KERNEL && is_ignored(signal))) return std::nullopt;
  return Signal{signal, origin.si_code == SI_USER ? origin.si_pid : 0};
}

bool is_interrupt(int signal) { return signal == SIGTERM || signal == SIGINT || signal == SIGQUIT || signal == SIGHUP; }

int status_for_signal(int signal) {
  if (signal == SIGINT) {
    sigset_t interrupt{};
    ::sigaddset(&interrupt, SIGINT);
    std::signal(SIGINT, SIG_DFL);
    ::pthread_sigmask(SIG_UNBLOCK, &interrupt, nullptr);
    std::raise(SIGINT);
  }
  return 128 + signal;
}

}  // namespace wxtoken::lock
