#include "sink/supervisor.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <memory>

#include "base/file.hpp"
#include "base/system.hpp"
#include "base/text.hpp"
#include "lock/child.hpp"
#include "lock/process_tree.hpp"
#include "lock/spawn.hpp"

namespace wxtoken::sink {
namespace {

constexpr Millis poll_every = 10ms;
constexpr Millis grace = 1s;  // from TERM to KILL
constexpr std::size_t output_kept = 4096;

bool is_alphanumeric(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0; }

// Only letters and digits count, so that escaping the token does not hide it.
bool quotes(std::string text, std::string token) {
  std::erase_if(text, std::not_fn(is_alphanumeric));
  std::erase_if(token, std::not_fn(is_alphanumeric));
  const std::size_t piece = std::min<std::size_t>(token.size(), 6);
  for (std::size_t at = 0; at + piece <= text.size(); ++at) {
    if (contains(token, std::string_view(text).substr(at, piece))) return true;
  }
  return false;
}

// Hides the value of NAME=value, and a word with a long run of letters and digits, as a key or base64 has.
std::string masked(std::string_view word) {
  constexpr std::size_t long_run = 16;
  const std::string_view name = word.substr(0, word.find('='));
  std::size_t run = 0;
  for (const char c : name) {
    run = is_alphanumeric(c) ? run + 1 : 0;
    if (run == long_run) return "***";
  }
  return std::string(name) + (name == word ? "" : "=***");
}

int checked(int result) {
  if (result < 0) throw Error(Exit::unavailable, "cannot start it: " + errno_text());
  return result;
}

// In the forked process. It keeps nothing of the tick's open: no connection, no lock, and no pipe that cron waits on.
class Supervisor {
 public:
  explicit Supervisor(const Run& run) : run_(run) {
    ::setpgid(0, 0);  // out of reach of what is sent to the tick's group
    std::signal(SIGCHLD, SIG_DFL);
    ::closefrom(STDERR_FILENO + 1);
  }

  Problem run() {
    const lock::Spawned command = start();
    if (command.pid == 0) return command.problem;
    command_ = command.pid;
    tree_.set_group(command_);

    const LocalTime deadline = real_system().now() + run_.time_limit;
    while (!status_ && real_system().now() < deadline) serve();
    if (status_ == 0) return std::nullopt;

    std::string problem = ending();
    read_output();
    if (const std::string words = last_words(output_, run_.token); !words.empty()) problem += ", saying: " + words;
    const auto stop_after = [&](Millis wait) { return tree_.stop(real_system().now() + wait, [&] { serve(); }); };
    // Twice, since reading /proc can use up the first try's time when a hundred supervisors do so at once.
    const bool stopped = tree_.empty() || stop_after(grace) || stop_after(0ms);
    return stopped ? problem : problem + "; we " + lock::unstoppable(tree_.list());
  }

 private:
  // The command inherits our standard streams. Its input is a file in memory, so no write of ours waits for it.
  lock::Spawned start() {
    const Fd input{checked(::memfd_create("input", MFD_CLOEXEC))};
    checked(write_all(input.get(), run_.input.reveal()) ? static_cast<int>(::lseek(input.get(), 0, SEEK_SET)) : -1);
    const Fd nowhere{checked(::open("/dev/null", O_WRONLY | O_CLOEXEC))};
    std::array<int, 2> ends{};
    checked(::pipe2(ends.data(), O_CLOEXEC));
    stderr_ = Fd{ends[0]};
    const Fd write_end{ends[1]};
    checked(::dup2(input.get(), STDIN_FILENO));
    checked(::dup2(nowhere.get(), STDOUT_FILENO));
    checked(::dup2(write_end.get(), STDERR_FILENO));
    return lock::spawn(run_.words, run_.variables);
  }

  // Waits a moment, reads, and reaps.
  void serve() {
    read_output(poll_every);
    int status = 0;
    for (pid_t child = 0; (child = ::waitpid(-1, &status, WNOHANG)) > 0;) {
      if (child == command_ && !status_) status_ = status;
    }
  }

  void read_output(Millis wait = 0ms) {
    if (!ready(stderr_.get(), POLLIN, real_system().now() + wait)) return;
    const ssize_t count = ::read(stderr_.get(), buffer_.data(), buffer_.size());
    output_.append(buffer_.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
    output_.erase(0, output_.size() - std::min(output_.size(), output_kept));
  }

  [[nodiscard]] std::string ending() const {
    if (!status_) return fmt::format("it did not end in {}, and was killed", format_duration(run_.time_limit));
    if (WIFSIGNALED(*status_)) return fmt::format("signal {} killed it", WTERMSIG(*status_));
    return fmt::format("it exited with status {}", WEXITSTATUS(*status_));
  }

  const Run& run_;
  lock::ProcessTree tree_;
  pid_t command_ = 0;
  std::optional<int> status_;
  Fd stderr_;
  std::string buffer_ = std::string(std::size_t{64} * 1024, '\0');  // all that a pipe holds
  std::string output_;                                              // the end of it
};

// How the supervisor's result reaches its parent.
struct Board {
  bool succeeded = false;
  std::array<char, 1024> problem{};
};

}  // namespace

Problem supervise(const Run& run, const std::function<void(const Problem&)>& report) {
  void* memory = ::mmap(nullptr, sizeof(Board), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return "cannot start it: " + errno_text();
  const std::unique_ptr<Board, void (*)(Board*)> board{new (memory) Board, [](Board* at) { ::munmap(at, sizeof *at); }};

  const auto be_supervisor = [&] {
    Problem problem;
    const std::optional<Error> error = error_from([&] {
      problem = Supervisor(run).run();
      report(problem);
    });
    if (error) problem = error->what();
    board->succeeded = !problem;
    abbreviate(problem.value_or(""), board->problem.size() - 8).copy(board->problem.data(), board->problem.size() - 1);
  };
  const std::optional<Error> error = error_from([&] {
    lock::Child supervisor("supervisor", be_supervisor);
    TEMP_FAILURE_RETRY(::waitpid(supervisor.pid(), nullptr, 0));
    supervisor.reaped(supervisor.pid());
  });
  if (error) return error->what();
  if (board->succeeded) return std::nullopt;
  return board->problem.front() != '\0' ? board->problem.data() : "its supervisor was killed";
}

std::string last_words(std::string_view output, const Secret& token) {
  constexpr std::size_t max_bytes = 200;
  output = trim(output);
  const std::string line(trim(output.substr(output.rfind('\n') + 1)));
  if (quotes(line, token.reveal())) return "";
  std::vector<std::string> words;
  for (const std::string_view word : split(line, ' ')) words.push_back(masked(word));
  return printable(abbreviate(join(words, " "), max_bytes));
}

}  // namespace wxtoken::sink
