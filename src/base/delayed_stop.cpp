#include "base/delayed_stop.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <mutex>

namespace wxtoken {
namespace {

// NOLINTBEGIN(*-avoid-non-const-global-variables): a signal handler can reach nothing else
std::atomic<int> holders;
std::atomic<int> waiting_signal;
// NOLINTEND(*-avoid-non-const-global-variables)

void stop_if_due() {
  const int signal = waiting_signal;
  if (signal == 0 || holders > 0) return;
  std::signal(signal, SIG_DFL);
  ::kill(::getpid(), signal);
  ::_exit(128 + signal);  // the first process of a container does not die of its own signal
}

void catch_stop_signals() {
  struct sigaction action{};
  action.sa_handler = [](int signal) {
    waiting_signal = signal;
    stop_if_due();
  };
  action.sa_flags = SA_RESTART | SA_NODEFER;
  for (const int signal : {SIGTERM, SIGINT, SIGHUP}) {
    struct sigaction before{};
    ::sigaction(signal, nullptr, &before);
    if (before.sa_handler == SIG_DFL) ::sigaction(signal, &action, nullptr);  // what nohup ignores stays ignored
  }
}

void let_go() {
  --holders;
  stop_if_due();
}

}  // namespace

DelayedStop::DelayedStop() {
  static std::once_flag once;
  std::call_once(once, catch_stop_signals);
  ++holders;
  if (waiting_signal == 0) return;
  let_go();
  while (true) ::pause();
}

DelayedStop::~DelayedStop() { let_go(); }

}  // namespace wxtoken
