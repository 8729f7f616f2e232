#include "support/host.hpp"

#include <sys/stat.h>

#include "support/config_text.hpp"

namespace wxtoken::test {

std::string wxtoken_binary() { return env_or("WXTOKEN_TEST_BINARY", WXTOKEN_BINARY); }

std::string released_binary() { return source_path("build-released/wxtoken"); }

Host::Host(std::string name, const Strings& sections) : name_(std::move(name)) {
  ::mkdir(state_dir().c_str(), S_IRWXU);
  configure(sections);
}

void Host::configure(const Strings& sections) const {
  write_file(config_file(), setting("host", name_) + setting("state_dir", state_dir()) + join(sections, "\n") + "\n");
}

Strings Host::command(const Strings& args) const { return concat({binary_, "--config", config_file()}, args); }

Result Host::run(const Strings& args, const RunOptions& options) const { return start(args, options).wait(); }

Process Host::start(const Strings& args, const RunOptions& options) const { return Process(command(args), options); }

std::vector<Result> Host::run_many(int count, const Strings& args, const RunOptions& options) const {
  std::vector<Process> processes;
  processes.reserve(static_cast<std::size_t>(count));
  for (int i = 0; i < count; ++i) processes.push_back(start(args, options));
  std::vector<Result> results;
  results.reserve(processes.size());
  for (const Process& process : processes) results.push_back(process.wait());
  return results;
}

std::string Host::token(const Strings& args) const { return run(concat({"get"}, args)).value(); }

Result Host::reject(const std::string& token) const { return run({"get", "--rejected", "-"}, {.input = token + "\n"}); }

}  // namespace wxtoken::test
