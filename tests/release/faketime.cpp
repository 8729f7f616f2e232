// Stands in for `faketime [--exclude-monotonic] -f OFFSET COMMAND...` when the scenarios run the static binary, which
// the real one cannot reach with LD_PRELOAD. It traces the command, and moves the two clocks that wxtoken reads.

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <ctime>
#include <map>
#include <string>

namespace {

using Address = unsigned long long;
constexpr Address word = sizeof(long);

long peek(pid_t thread, Address address) { return ::ptrace(PTRACE_PEEKDATA, thread, address, nullptr); }
void poke(pid_t thread, Address address, long value) { ::ptrace(PTRACE_POKEDATA, thread, address, value); }

user_regs_struct registers_of(pid_t thread) {
  user_regs_struct registers{};
  ::ptrace(PTRACE_GETREGS, thread, nullptr, &registers);
  return registers;
}

// Such as "+10m" or "-90".
long seconds_in(const std::string& offset) {
  const std::map<std::string, long> units = {{"", 1}, {"m", 60}, {"h", 3600}, {"d", 86400}};
  std::size_t digits = 0;
  const long count = std::stol(offset, &digits);
  return count * units.at(offset.substr(digits));
}

// Without the vDSO, a program asks the kernel for the time. Its stack holds argc, argv, envp and then the auxv.
void hide_vdso(pid_t thread) {
  Address address = registers_of(thread).rsp + word;
  for (int lists = 2; lists > 0; address += word) {
    if (peek(thread, address) == 0) --lists;
  }
  for (; peek(thread, address) != AT_NULL; address += 2 * word) {
    if (peek(thread, address) == AT_SYSINFO_EHDR) poke(thread, address, AT_IGNORE);
  }
}

// At the start of a system call its result reads -ENOSYS, so this acts only at the end.
void move_clock(pid_t thread, long seconds, bool boot_time_too) {
  const user_regs_struct call = registers_of(thread);
  if (call.orig_rax != SYS_clock_gettime || call.rax != 0) return;
  if (call.rdi == CLOCK_REALTIME || (call.rdi == CLOCK_BOOTTIME && boot_time_too)) {
    poke(thread, call.rsi, peek(thread, call.rsi) + seconds);
  }
}

}  // namespace

int main(int /*argc*/, char** argv) {
  const bool boot_time_too = std::string(argv[1]) != "--exclude-monotonic";
  char** const offset = argv + (boot_time_too ? 2 : 3);
  const long seconds = seconds_in(*offset);

  const pid_t command = ::fork();
  if (command == 0) {
    ::ptrace(PTRACE_TRACEME, 0, nullptr, nullptr);
    ::execvp(offset[1], offset + 1);
    ::_exit(127);
  }
  int status = 0;
  ::waitpid(command, &status, 0);
  ::ptrace(PTRACE_SETOPTIONS, command, nullptr, PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACECLONE | PTRACE_O_EXITKILL);
  for (pid_t thread = command; thread != command || WIFSTOPPED(status); thread = ::waitpid(-1, &status, __WALL)) {
    if (!WIFSTOPPED(status)) continue;
    const int signal = WSTOPSIG(status);
    const bool after_exec = status >> 8 == SIGTRAP;
    const bool at_system_call = signal == (SIGTRAP | 0x80);
    if (after_exec) hide_vdso(thread);
    if (at_system_call) move_clock(thread, seconds, boot_time_too);
    const bool from_tracing = at_system_call || signal == SIGTRAP || signal == SIGSTOP;
    ::ptrace(PTRACE_SYSCALL, thread, nullptr, from_tracing ? 0 : signal);
  }
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
