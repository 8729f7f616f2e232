#include "platform/attempt.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "base/system.hpp"

namespace wxtoken::platform {
namespace {

// No error's message is this.
constexpr std::string_view success = "\n";
constexpr Millis time_to_die = 50ms;

[[noreturn]] void run(const Attempt::Step& step, const Attempt::Step& afterwards, const Fd& report) {
  // The web server waits until these are closed, and a process that waits for the disk does not die at once.
  if (const Fd null{::open("/dev/null", O_WRONLY | O_CLOEXEC)}) {
    for (const int fd : {STDOUT_FILENO, STDERR_FILENO}) ::dup2(null.get(), fd);
  }
  bool succeeded = false;
  try {
    step();
    succeeded = write_all(report.get(), success);
    afterwards();
  } catch (const std::exception& failure) {
    if (!succeeded) write_all(report.get(), as_error(failure).what());
  }
  ::_exit(0);
}

}  // namespace

Attempt::Attempt(const Step& step, const Step& afterwards, std::string if_late) : if_late_(std::move(if_late)) {
  std::array ends{-1, -1};
  if (::pipe2(ends.data(), O_CLOEXEC) == 0) pid_ = ::fork();
  if (pid_ < 0) report_ = "cannot start a process: " + errno_text();
  Fd from_child{ends[0]};
  const Fd to_parent{ends[1]};
  if (pid_ == 0) run(step, afterwards, to_parent);
  if (pid_ > 0) pipe_ = std::move(from_child);
}

Attempt::~Attempt() {
  if (pid_ < 0) return;
  ::kill(pid_, SIGKILL);
  wait_until(real_system().now() + time_to_die);
  if (has_ended()) ::waitpid(pid_, nullptr, 0);
}

void Attempt::wait_until(LocalTime deadline) {
  std::array<char, 1024> buffer{};
  while (pipe_ && ready(pipe_.get(), POLLIN, deadline)) {
    const ssize_t size = ::read(pipe_.get(), buffer.data(), buffer.size());
    if (size > 0) {
      report_.append(buffer.data(), static_cast<std::size_t>(size));
    } else {
      pipe_ = {};
    }
  }
}

bool Attempt::has_succeeded() const { return report_ == success; }

}  // namespace wxtoken::platform
