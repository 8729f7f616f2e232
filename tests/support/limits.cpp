#include "support/limits.hpp"

namespace wxtoken::test {
namespace {

// The leak checker needs a thread and some files.
RunOptions without_leak_check() { return {.env = {{"LSAN_OPTIONS", "detect_leaks=0"}}}; }

}  // namespace

Result run_without_threads(const Strings& command) {
  // The limit does not apply to root. With another real user id and no capabilities it does, and our files stay ours.
  const bool is_root = run({"prlimit", "--nproc=1", "sh", "-c", "true & wait"}).status == 0;
  const Strings as_user{"setpriv", "--ruid=65534", "--bounding-set=-all", "--inh-caps=-all"};
  return run(concat(concat(is_root ? as_user : Strings{}, {"prlimit", "--nproc=1"}), command), without_leak_check());
}

Result run_with_descriptors(int limit, const Strings& command) {
  return run(concat({"prlimit", "--nofile=" + std::to_string(limit)}, command), without_leak_check());
}

}  // namespace wxtoken::test
