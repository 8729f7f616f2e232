#include "lock/watchdog.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>

#include "base/log.hpp"
#include "base/system.hpp"
#include "lock/process_tree.hpp"
#include "lock/spawn.hpp"
#include "lock/terminal.hpp"

namespace wxtoken::lock {
namespace {

// For the rest of an interrupted job to finish by itself, as a `tee` does.
constexpr Millis time_to_settle = 500ms;
constexpr Millis time_to_notice = 3s;
// No signal announces that a process has made a session, or that the caller is in the foreground again.
constexpr Millis poll_every = 50ms;

LocalTime now() { return real_system().now(); }

class Watchdog {
 public:
  Watchdog(const Orders& orders, Board& board, Signals& signals, ProcessTree& tree, pid_t command)
      : orders_(orders),
        board_(board),
        signals_(signals),
        tree_(tree),
        command_(command),
        terminal_(orders.callers_group, command),
        timeout_at_(orders.timeout ? now() + *orders.timeout : LocalTime::max()) {}

  Ending run() {
    terminal_.watch();
    for (; !is_over(); serve(time_to_next_duty())) {
      ending_.stop = reason_to_stop();
      if (ending_.stop == Stop::none) continue;
      const LocalTime kill_at = std::min(now(), board_.stop_at.load()) + orders_.grace;
      ending_.left_running = !tree_.stop(kill_at, [&] { serve(10ms); });
      break;
    }
    terminal_.take_back();
    return ending_;
  }

 private:
  // A flood of signals must not keep us from the deadlines, so only some are handled at a time.
  void serve(Millis limit) {
    constexpr int at_a_time = 8;
    for (int handled = 0; handled < at_a_time; ++handled) {
      const auto signal = signals_.next(handled == 0 ? limit : 0ms);
      if (!signal) break;
      on_signal(*signal);
      reap();
    }
    terminal_.lend();
    const bool waits = ended_at_ && !interrupted_at_ && ending_.stop == Stop::none;
    if (waits && now() >= *ended_at_ + time_to_notice) tell_wrapper(board_.is_waiting);
  }

  void on_signal(Signal signal) {
    const int number = signal.number;
    if (number == SIGCHLD || number == SIGTSTP || number == SIGTTIN || number == SIGTTOU) return;
    if (terminal_.is_canary(signal.sender)) {
      terminal_.signal_caller(number);
      tree_.forward(number, ProcessTree::Group::has_it_already);
    } else {
      if (is_interrupt(number) && ended_at_ && !interrupted_at_) ending_.late_signal = number;
      tree_.forward(number, ProcessTree::Group::included);
    }
    if (is_interrupt(number) && !interrupted_at_) interrupted_at_ = now();
  }

  void reap() {
    int status = 0;
    for (pid_t child = 0; (child = ::waitpid(-1, &status, WNOHANG | WUNTRACED)) > 0;) {
      if (WIFSTOPPED(status)) {
        if (::getpgid(child) == command_) on_stopped(WSTOPSIG(status));
      } else if (child == command_ && !ended_at_) {
        on_command_ended(status);
      } else {
        terminal_.reaped(child);
      }
    }
  }

  void on_stopped(int signal) {
    if (signal == SIGTTIN || signal == SIGTTOU) terminal_.request();
    if (signal == SIGTSTP) {
      tell_wrapper(board_.was_suspended);
      ::kill(-command_, SIGCONT);
    }
  }

  void on_command_ended(int status) {
    ended_at_ = now();
    ending_.command_succeeded = WIFEXITED(status) && WEXITSTATUS(status) == 0;
    ending_.exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : 0;
    ending_.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    if (is_interrupt(ending_.signal)) interrupted_at_ = now();
    terminal_.stop_watching();
    terminal_.take_back();  // so that Ctrl-C is heard while we wait for the rest
  }

  void tell_wrapper(std::atomic<bool>& news) const {
    if (!news.exchange(true) && !wrapper_is_gone()) ::kill(orders_.wrapper, SIGCHLD);
  }

  [[nodiscard]] bool wrapper_is_gone() const { return ::getppid() != orders_.wrapper; }

  bool is_over() { return ended_at_ && (tree_.empty() || (!interrupted_at_ && only_daemons_are_left())); }

  // A daemon has made a session of its own. Listing is slow, so one child that has not is remembered.
  bool only_daemons_are_left() {
    const pid_t session = ::getsid(0);
    if (awaited_ != 0 && ::getsid(awaited_) == session) return false;
    const std::vector<Process> rest = tree_.list();
    // A dead child of ours counts until it is reaped, as it may have forked while we were listing.
    const auto awaited = std::ranges::find_if(rest, [&](const Process& process) {
      return process.session == session && (process.parent == ::getpid() || !process.zombie);
    });
    awaited_ = awaited != rest.end() && awaited->parent == ::getpid() ? awaited->pid : 0;
    return awaited == rest.end() && !rest.empty();
  }

  [[nodiscard]] Stop reason_to_stop() const {
    if (now() >= board_.stop_at.load() || wrapper_is_gone()) return Stop::lease;
    if (now() >= timeout_at_) return Stop::timeout;
    const bool has_settled =
        ended_at_ && interrupted_at_ && now() >= std::max(*ended_at_, *interrupted_at_) + time_to_settle;
    return has_settled ? Stop::interrupt : Stop::none;
  }

  [[nodiscard]] Millis time_to_next_duty() const {
    const Millis until_due = std::min(board_.stop_at.load(), timeout_at_) - now();
    return ended_at_ || terminal_.requested() ? std::min(until_due, poll_every) : until_due;
  }

  const Orders& orders_;
  Board& board_;
  Signals& signals_;
  ProcessTree& tree_;
  pid_t command_;  // also its process group
  Terminal terminal_;
  LocalTime timeout_at_;

  std::optional<LocalTime> ended_at_;  // the command, not the job
  std::optional<LocalTime> interrupted_at_;
  pid_t awaited_ = 0;
  Ending ending_;
};

Ending run_job(const Orders& orders, Board& board, Signals& signals, ProcessTree& tree) {
  if (now() >= board.stop_at.load() || ::getppid() != orders.wrapper) return {.stop = Stop::lease};
  const Spawned command = spawn(orders.command, orders.variables);
  if (command.pid == 0) {
    complain(command.problem);
    return {.exit_code = command.exit_code};
  }
  board.group = command.pid;
  tree.set_group(command.pid);
  ::closefrom(STDERR_FILENO + 1);  // the wrapper's connections must end when it closes them
  return Watchdog(orders, board, signals, tree, command.pid).run();
}

}  // namespace

void be_watchdog(const Orders& orders, Board& board, Signals& signals) {
  ::setpgid(0, 0);  // out of reach of what is sent to the caller's group or the job's
  ::prctl(PR_SET_PDEATHSIG, SIGCHLD);
  ProcessTree tree;
  board.ending = run_job(orders, board, signals, tree);
  board.has_ended = true;
  if (::getppid() == orders.wrapper) {
    ::kill(orders.wrapper, SIGCHLD);  // our exit would tell it too, but later
  } else if (board.ending.left_running) {
    complain("the job's lock will run out, as its holder was killed, but we " + unstoppable(tree.list()));
  }
}

}  // namespace wxtoken::lock
