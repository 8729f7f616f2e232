#include "cli/program.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>

#include "base/error.hpp"
#include "base/system.hpp"
#include "base/text.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "cli/plain_get.hpp"

namespace wxtoken::cli {
namespace {

// Otherwise a socket would take a closed stream's number, and the token would be printed into it. The stand-in cannot
// be written to, and a job does not inherit it.
void occupy_closed_streams() {
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(fd, F_GETFD) < 0) ::open("/dev/null", O_RDONLY | O_CLOEXEC);
  }
}

std::string trace_id(const GlobalOptions& options) {
  constexpr std::size_t max_bytes = 128;
  const std::string given = options.trace.value_or(environment("WXTOKEN_TRACE").value_or(""));
  if (given.size() > max_bytes) throw Error(Exit::usage, "the trace id is longer than 128 bytes");
  return given.empty() ? real_system().random_id() : printable(given);
}

int run(const ShowText& show, const Common& /*common*/) {
  print(show.text);
  return 0;
}

}  // namespace

int run_program(std::vector<std::string> words) {
  occupy_closed_streams();
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);

  std::optional<Invocation> plain_get = parse_plain_get(words);
  const Invocation invocation = plain_get ? std::move(*plain_get) : parse_arguments(std::move(words));
  const GlobalOptions& global = invocation.global;
  if (global.config && global.config->empty()) throw Error(Exit::usage, "--config needs a file");
  const Common common{global.config.value_or(""), Log(trace_id(global), global.verbose)};
  return std::visit([&](const auto& options) { return run(options, common); }, invocation.command);
}

}  // namespace wxtoken::cli
