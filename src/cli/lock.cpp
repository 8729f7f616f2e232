#include "cli/lock.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "base/text.hpp"
#include "cli/flock_habits.hpp"
#include "cli/lock_job.hpp"
#include "cli/output.hpp"
#include "config/load.hpp"
#include "config/select.hpp"
#include "lock/spawn.hpp"

namespace wxtoken::cli {
namespace {

constexpr Millis default_ttl = 2min;  // longer than a usual failover

void require(bool condition, const std::string& message) {
  if (!condition) throw Error(Exit::usage, message);
}

void declare_which(Declare add, WhichLock& which, const char* owner_help) {
  add.word("NAME", "", which.name, "The lock's name");
  auto app = add.word("--app", "APP", which.app, "The lock that refresh takes for this app, in place of NAME");
  add.word("--owner", "ID", which.owner, owner_help);
  add.flag("--local", which.local, "A lock on this host alone, in state_dir").excludes(app);
}

void validate(const WhichLock& which, bool has_command) {
  require(!which.name || !which.app, "give either NAME or --app");
  require(which.name || which.app || has_command, "the lock needs a NAME");
  require(which.owner != "", "--owner is empty: pass the id that `wxtoken lock` printed");
}

void validate(const LockOptions& options) {
  const bool has_command = !options.command.empty();
  validate(options.which, has_command);
  require(options.ttl != 0ms && options.hold != 0ms && options.once != 0ms && options.timeout != 0ms,
          "--ttl, --hold, --once and --timeout must be more than zero");
  require(has_command || !(options.hold || options.once),
          "--hold and --once need a command after --; without one, use --ttl");
  require(has_command || !options.timeout,
          "--timeout limits a command after --; to limit the wait for the lock, use --wait");
  require(has_command || !options.record, "--record needs a command after --");
  require(!options.nonblock || !options.wait, "give either -n (--nonblock) or --wait");
  refuse_flock_descriptor(options);
  require(!options.which.owner || !(has_command || options.wait),
          "--owner only extends a lock: it takes no command and no --wait");
  for (const MaybeWord& text : {options.description, options.user, options.message}) {
    require(text.value_or("").size() <= lock::max_text_bytes,
            fmt::format("--desc, --user and --message take at most {} bytes", lock::max_text_bytes));
  }
}

config::Config config_for(const WhichLock& which, const Common& common) {
  config::Config config = config::load(common.config_path);
  if (which.app) config::select_app(config, which.app);
  return config;
}

lock::Claim claim_of(const LockOptions& options, const config::Config& config) {
  // Of a command only the program is stored, since its arguments may hold secrets.
  const std::string program = options.command.empty() ? "" : lock::program_label(options.command.front());
  return {.holder = {.owner = options.which.owner.value_or(real_system().random_id()),
                     .host = config.host,
                     .pid = ::getpid(),
                     .user = printable(options.user ? *options.user : user_name()),
                     .description = printable(options.description.value_or(program)),
                     .message = printable(options.message.value_or(""))},
          .ttl = options.ttl.value_or(default_ttl),
          .at_least = options.once.value_or(0ms)};
}

Error not_ours(const lock::Lock& lock, const std::string& title) {
  const auto& [lease, at] = lock.seen();
  if (lease.held(at.now)) return {Exit::lost, fmt::format("{} is someone else's: {}", title, describe(lease, at.now))};
  return {Exit::lost, title + " is not held: it has expired or was freed, so the work was not guarded to its end"};
}

std::string busy_notice(const lock::Lock& lock, const std::string& title) {
  const auto& [lease, at] = lock.seen();
  const std::size_t waiting = lock.line().waiting;
  const std::string queue = waiting >= lock::max_waiters ? fmt::format("its queue is full, at {}", waiting)
                                                         : fmt::format("{} waiting", waiting);
  if (!lease.held(at.now)) return fmt::format("{} is busy: it is passing to the next in line ({})", title, queue);
  return fmt::format("{} is busy: {}{}", title, describe_state(lease, at.now), waiting == 0 ? "" : " (" + queue + ")");
}

void print_owner(lock::Lock& lock) {
  try {
    print(lock.claim().holder.owner + "\n");
  } catch (const Error&) {
    lock.abandon();  // nobody could unlock it
    throw;
  }
}

}  // namespace

void declare(Declare add, LockOptions& options) {
  declare_which(add, options.which, "Extend the lock that this owner holds");
  add.duration("--ttl", options.ttl, "The lease; default 2m");
  add.duration("-w,--wait", options.wait, "Queue for up to this long");
  auto hold = add.duration("--hold", options.hold, "Keep the lock this long from the start if CMD succeeds");
  add.duration("--once", options.once, "Keep the lock this long from the start whatever happens").excludes(hold);
  add.duration("--timeout", options.timeout, "Stop the job after this long, and exit 124");
  add.flag("--record", options.record, "Keep this run for `status --locks --history`; --once does too");
  add.word("--desc", "TEXT", options.description, "What the lock is held for");
  add.word("--user", "NAME", options.user, "Who holds it; default: the login name");
  add.word("--message", "TEXT", options.message, "Shown to those who are refused");
  add.exit_status("-E,--busy-exit", options.busy_exit, "The exit status if the lock is busy; default 75");
  add.flag("-q,--quiet", options.quiet, "Say nothing if the lock is busy");
  declare_flock_options(add, options);
}

int run(const LockOptions& options, const Common& common) {
  validate(options);
  const WhichLock& which = options.which;
  const config::Config config = config_for(which, common);
  host::Connections connections(config, common.log);
  const LockPlace place = locate_lock(connections, which, options.command);
  lock::Lock lock(place.store, real_system(), place.keys, claim_of(options, config));

  if (which.owner) {
    if (!lock.extend()) throw not_ours(lock, place.title);
    print(*which.owner + "\n");
    return 0;
  }

  lock::Signals signals;
  std::optional<lock::Signal> signal;
  const auto interrupted = [&] { return signal || (signal = signals.next(0ms)); };
  const bool taken = lock.take(options.wait.value_or(0ms), interrupted);
  common.log.step(taken ? "lock" : "busy", {{"key", place.keys.lease}});
  if (interrupted()) {
    if (taken) lock.abandon();
    return lock::status_for_signal(signal->number);
  }
  if (!taken) {
    if (!options.quiet) complain(busy_notice(lock, place.title));
    return options.busy_exit.value_or(static_cast<int>(Exit::busy));
  }
  if (!options.command.empty()) return run_job(lock, place, signals, options, connections);
  print_owner(lock);
  return 0;
}

void declare(Declare add, UnlockOptions& options) {
  declare_which(add, options.which, "Free the lock if this owner holds it");
  add.flag("--force", options.force, "Free it whoever holds it");
}

int run(const UnlockOptions& options, const Common& common) {
  const WhichLock& which = options.which;
  validate(which, /*has_command=*/false);
  require(which.owner.has_value() != options.force, "give either --owner ID, for your own lock, or --force");
  const config::Config config = config_for(which, common);
  host::Connections connections(config, common.log);
  const LockPlace place = locate_lock(connections, which);
  lock::Lock lock(place.store, real_system(), place.keys, {.holder = {.owner = which.owner.value_or("")}});

  if (!options.force) {
    if (!lock.release()) throw not_ours(lock, place.title);
  } else if (const auto broken = lock.break_open()) {
    print(printable(fmt::format("freed {}, {}", place.title, describe_state(broken->record, broken->now()))) + "\n");
  } else {
    print(place.title + " was not held\n");
  }
  common.log.step("unlock", {{"key", place.keys.lease}});
  return 0;
}

}  // namespace wxtoken::cli
