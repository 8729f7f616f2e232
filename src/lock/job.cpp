#include "lock/job.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lock/terminal.hpp"

namespace wxtoken::lock {
namespace {

constexpr std::string_view not_renewed = "its lease could not be renewed in time";

LocalTime now() { return real_system().now(); }

Board* map_board() {
  void* memory = ::mmap(nullptr, sizeof(Board), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  return new (memory) Board{};
}

void unmap_board(Board* board) { ::munmap(board, sizeof(Board)); }

void refuse_suspension() {
  complain("a job under a lock cannot be suspended, as its lease would run out: carrying on");
}

}  // namespace

Job::Job(Lock& lock, Signals& signals, Log log)
    : lock_(lock),
      signals_(signals),
      log_(std::move(log)),
      schedule_(lock.claim().ttl),
      board_(map_board(), unmap_board),
      renew_at_(now() + schedule_.renew_every),
      why_lost_(not_renewed) {}

JobEnd Job::run(std::vector<std::string> command, std::optional<Millis> timeout) {
  const Orders orders{.command = std::move(command),
                      .variables = {"WXTOKEN_LOCK_OWNER=" + lock_.claim().holder.owner,
                                    fmt::format("WXTOKEN_LOCK_FENCE={}", lock_.seen().record.fence)},
                      .timeout = timeout,
                      .grace = schedule_.grace,
                      .wrapper = ::getpid(),
                      .callers_group = ::getpgrp()};
  signals_.add_job_signals();
  board_->stop_at = schedule_.stop_at(lock_.safe_until());
  watchdog_.emplace(watchdog_name, [&] { be_watchdog(orders, *board_, signals_); });
  log_.step("job", {{"watchdog", std::to_string(watchdog_->pid())}});

  while (!board_->has_ended && watchdog_->pid() != 0) {
    if (can_renew() && now() >= renew_at_) renew();
    if (const auto signal = signals_.next(can_renew() ? renew_at_ - now() : 1s)) on_signal(*signal);
    reap();
    pass_on_news();
  }

  JobEnd end{board_->has_ended ? board_->ending : stop_without_watchdog()};
  end.why_lost = why_lost_;
  if (end.left_running) {
    watchdog_.reset();
    end.survivors = tree_.list();
  }
  return end;
}

void Job::on_signal(Signal signal) {
  // What the watchdog sends is meant for the others in our process group.
  if (signal.number == SIGCHLD || signal.sender == watchdog_->pid()) return;
  if (signal.number == SIGTSTP) {
    refuse_suspension();
  } else if (signal.number == SIGTTIN || signal.number == SIGTTOU) {
    if (Terminal(::getpgrp(), board_->group).take_back()) ::kill(0, SIGCONT);  // for a pager in our own pipeline
  } else {
    watchdog_->signal(signal.number);
  }
}

void Job::reap() {
  int status = 0;
  for (pid_t child = 0; (child = ::waitpid(-1, &status, WNOHANG | WUNTRACED)) > 0;) {
    if (!WIFSTOPPED(status)) {
      watchdog_->reaped(child);
    } else if (child == watchdog_->pid()) {
      watchdog_->signal(SIGCONT);
    }
  }
}

void Job::pass_on_news() {
  if (board_->was_suspended.exchange(false)) refuse_suspension();
  if (!board_->is_waiting || board_->has_ended || std::exchange(told_of_waiting_, true)) return;
  std::vector<Process> rest = tree_.list();
  std::erase_if(rest, [&](const Process& one) { return one.pid == watchdog_->pid() || one.session != ::getsid(0); });
  complain(
      fmt::format("the command has ended; still holding the lock and waiting for {}: to let a daemon go, start "
                  "it with setsid",
                  describe(rest)));
}

bool Job::can_renew() const { return now() < board_->stop_at.load(); }

void Job::renew() {
  try {
    if (lock_.extend()) {
      board_->stop_at = std::max(board_->stop_at.load(), schedule_.stop_at(lock_.safe_until()));
      why_lost_ = not_renewed;
    } else {
      board_->stop_at = std::min(board_->stop_at.load(), now());
      why_lost_ = "it has expired, or was freed or evicted";
      watchdog_->signal(SIGCHLD);
    }
    log_.step("renew");
    renew_at_ = now() + schedule_.renew_every;
  } catch (const Error& error) {
    log_.step("renew", {{"error", error.what()}});
    why_lost_ = fmt::format("{} ({})", not_renewed, error.what());
    renew_at_ = now() + schedule_.retry_every;
  }
}

// Nobody would stop the job if we died too, so it may not run on.
Ending Job::stop_without_watchdog() {
  why_lost_ = "its watchdog was killed";
  tree_.set_group(board_->group);
  const bool stopped = tree_.stop(std::min(now(), board_->stop_at.load()) + schedule_.grace, [&] {
    real_system().sleep(10ms);
    reap();
  });
  Terminal(::getpgrp(), board_->group).take_back();
  return {.stop = Stop::lease, .left_running = !stopped};
}

}  // namespace wxtoken::lock
