#include "cli/flock_habits.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "base/error.hpp"
#include "base/text.hpp"
#include "lock/spawn.hpp"

namespace wxtoken::cli {
namespace {

constexpr const char* use_a_shell = "for a line of shell, write `wxtoken lock NAME -- sh -c '...'`";

bool may_be_config(const std::string& path) {
  const bool is_missing = ::access(path.c_str(), F_OK) != 0 && errno != EACCES;
  return is_missing ? path.ends_with(".toml") : !lock::is_program(path);
}

}  // namespace

void declare_flock_options(Declare add, LockOptions& options) {
  add.flag("-n,--nb,--nonblock,--nonblocking", options.nonblock, "");
  add.flag("-x,-e,--exclusive", options.exclusive, "");
  add.exit_status("--conflict-exit-code", options.busy_exit, "");
  add.refuse("--command", use_a_shell);
  add.refuse("-s,--shared", "there are no shared locks, so leave it out to take an exclusive one");
  add.refuse("-u,--unlock", "write `wxtoken unlock NAME --owner ID`, with the id that `wxtoken lock NAME` printed");
  add.refuse("-o,--close", "leave it out, and start with setsid what should run on without the lock");
  add.refuse("-F,--no-fork", "leave it out, as wxtoken has to stay and renew the lease");
}

void refuse_flock_command(const Words& words) {
  const auto dash_c = std::find(std::ranges::find(words, "lock"), words.end(), "-c");
  if (words.end() - dash_c < 2 || may_be_config(*std::next(dash_c))) return;
  throw Error(Exit::usage, std::string("-c means --config here, and what follows is no config file: ") + use_a_shell);
}

void refuse_flock_descriptor(const LockOptions& options) {
  const bool speaks_flock = options.nonblock || options.exclusive;
  if (speaks_flock && options.command.empty() && parse_integer(options.which.name.value_or(""))) {
    throw Error(Exit::usage, "a lock has a name, not a file descriptor: write `wxtoken lock NAME -- CMD`");
  }
}

}  // namespace wxtoken::cli
