#include "support/process.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <cerrno>
#include <cstdlib>
#include <sstream>
#include <stdexcept>
#include <system_error>

#include "support/files.hpp"

namespace wxtoken::test {
namespace {

[[noreturn]] void fail(const std::string& what, const Result& result) {
  std::ostringstream message;
  message << what << ": " << result;
  throw std::runtime_error(message.str());
}

// Output goes to files in memory rather than pipes, so a child never blocks on a test that is not reading.
Descriptor memory_file(std::string_view content = "") {
  Descriptor file(::memfd_create("stdio", MFD_CLOEXEC));
  if (::pwrite(file.get(), content.data(), content.size(), 0) != std::ssize(content) ||
      ::fcntl(file.get(), F_SETFL, O_APPEND) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot create a file in memory");
  }
  return file;
}

std::string content_of(const Descriptor& file) { return read_file("/proc/self/fd/" + std::to_string(file.get())); }

std::string find_program(const std::string& name) {
  if (contains(name, "/")) return name;
  for (std::string path : split(env_or("PATH", "/usr/bin") + ":/usr/sbin", ':')) {
    path += "/" + name;
    if (::access(path.c_str(), X_OK) == 0) return path;
  }
  throw std::runtime_error(name + " is not installed; scripts/test installs what the tests need");
}

Strings environment(const RunOptions& options) {
  auto variables = options.env;
  if (!options.bare) variables.emplace("PATH", env_or("PATH", "/usr/bin"));
  if (!options.bare) variables.emplace("TZ", "UTC");
  for (const char* name : {"ASAN_OPTIONS", "UBSAN_OPTIONS", "TSAN_OPTIONS"}) {
    if (const std::string value = env_or(name, ""); !value.empty()) variables.emplace(name, value);
  }
  Strings entries;
  for (const auto& [name, value] : variables) entries.push_back(join({name, value}, "="));
  return entries;
}

std::vector<char*> null_terminated(Strings& strings) {
  std::vector<char*> pointers;
  for (std::string& string : strings) pointers.push_back(string.data());
  pointers.push_back(nullptr);
  return pointers;
}

// Runs between fork and exec in a process that had threads, so it must not allocate.
bool prepare_child(const RunOptions& options, int in, int out, int err) {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  for (int number = 1; number < SIGRTMIN; ++number) static_cast<void>(std::signal(number, SIG_DFL));
  if (options.terminal.empty()) {
    ::setpgid(0, 0);
  } else {
    ::setsid();
    in = out = err = ::open(options.terminal.c_str(), O_RDWR);
  }
  if (::dup2(in, STDIN_FILENO) < 0 || ::dup2(out, STDOUT_FILENO) < 0 || ::dup2(err, STDERR_FILENO) < 0) return false;
  if (options.bare) ::close(STDIN_FILENO);
  ::closefrom(STDERR_FILENO + 1);
  return ::chdir(options.directory.c_str()) == 0;
}

// Never reaps: while the child is a zombie its id cannot be reused, so signals cannot reach a stranger.
siginfo_t peek(pid_t pid, int events) {
  siginfo_t info{};
  ::waitid(P_PID, static_cast<id_t>(pid), &info, events | WNOHANG | WNOWAIT);
  return info;
}

}  // namespace

std::string Result::value() const {
  if (status != 0 || lines(out).size() != 1 || !out.ends_with('\n')) fail("expected success and one line", *this);
  return out.substr(0, out.size() - 1);
}

std::ostream& operator<<(std::ostream& stream, const Result& result) {
  return stream << "`" << result.command << "` exited " << result.status << "\n    stdout: " << result.out
                << "\n    stderr: " << result.err << "\n   ";
}

Process::Process(const Strings& argv, const RunOptions& options)
    : command_(join(argv, " ")), timeout_(options.timeout), out_(memory_file()), err_(memory_file()) {
  const std::string program = find_program(argv.at(0));
  const Descriptor in = memory_file(options.input);
  Strings arguments = argv;
  Strings variables = environment(options);
  const std::vector<char*> argument_pointers = null_terminated(arguments);
  const std::vector<char*> variable_pointers = null_terminated(variables);

  pid_ = ::fork();
  if (pid_ < 0) throw std::system_error(errno, std::generic_category(), "cannot start " + program);
  if (pid_ > 0) return;
  if (prepare_child(options, in.get(), out_.get(), err_.get())) {
    ::execve(program.c_str(), argument_pointers.data(), variable_pointers.data());
  }
  ::_exit(127);
}

Process::Process(Process&& other) noexcept
    : command_(std::move(other.command_)),
      timeout_(other.timeout_),
      out_(std::move(other.out_)),
      err_(std::move(other.err_)),
      pid_(std::exchange(other.pid_, 0)) {}

Process::~Process() {
  if (pid_ == 0) return;
  ::kill(pid_, SIGKILL);
  ::kill(-pid_, SIGKILL);
  ::waitpid(pid_, nullptr, 0);
}

bool Process::running() const { return peek(pid_, WEXITED).si_pid == 0; }

std::string Process::out() const { return content_of(out_); }

std::string Process::err() const { return content_of(err_); }

void Process::signal(int number) const {
  if (pid_ != 0) ::kill(pid_, number);
}

void Process::pause() const {
  signal(SIGSTOP);
  wait_for(command_ + " to stop", [this] { return peek(pid_, WSTOPPED).si_pid != 0; });
}

void Process::kill() const {
  signal(SIGKILL);
  wait_for(command_ + " to die", [this] { return !running(); });
}

Result Process::wait() const {
  const bool in_time = eventually([this] { return !running(); }, timeout_);
  if (!in_time) kill();
  const siginfo_t end = peek(pid_, WEXITED);
  const int signal = end.si_code == CLD_EXITED ? 0 : end.si_status;
  Result result{command_, signal == 0 ? end.si_status : 128 + signal, signal, out(), err()};
  if (!in_time) fail("killed for hanging", result);
  return result;
}

Result run(const Strings& argv, const RunOptions& options) { return Process(argv, options).wait(); }

std::string output_of(const Strings& argv, const RunOptions& options) {
  const Result result = run(argv, options);
  if (result.status != 0) fail("expected success", result);
  return result.out;
}

std::string env_or(const char* name, const std::string& fallback) {
  const char* value = ::secure_getenv(name);
  return value != nullptr ? value : fallback;
}

}  // namespace wxtoken::test
