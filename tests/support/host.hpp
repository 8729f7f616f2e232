#pragma once

#include <string>
#include <vector>

#include "support/files.hpp"
#include "support/process.hpp"

namespace wxtoken::test {

/// The binary under test: $WXTOKEN_TEST_BINARY, or else the one in this build directory.
std::string wxtoken_binary();

/// The binary that released format 1, as scripts/build-released leaves it.
std::string released_binary();

/// One machine of a fleet, with its own name, config file and state directory.
class Host {
 public:
  /// `sections` are pieces of TOML, as config_text.hpp makes them. They follow the `host` and `state_dir` keys, so
  /// the first may hold further top-level keys. Without a [redis] section the host uses the embedded store.
  Host(std::string name, const Strings& sections);

  /// Replaces the config, and keeps the state.
  void configure(const Strings& sections) const;

  /// Makes this a host that has not been upgraded, and upgrades it.
  void use_released_binary() { binary_ = released_binary(); }
  void upgrade() { binary_ = wxtoken_binary(); }

  [[nodiscard]] const std::string& name() const { return name_; }
  /// A path beside the config file, for secret files, apps.d or a test's own use.
  [[nodiscard]] std::string path(const std::string& file) const { return dir_.path(file); }
  [[nodiscard]] std::string config_file() const { return path("wxtoken.toml"); }
  [[nodiscard]] std::string state_dir() const { return path("state"); }

  /// `wxtoken --config FILE ARGS...`, to run under a wrapper or from a shell.
  [[nodiscard]] Strings command(const Strings& args) const;

  [[nodiscard]] Result run(const Strings& args, const RunOptions& options = {}) const;
  [[nodiscard]] Process start(const Strings& args, const RunOptions& options = {}) const;
  /// Starts `count` processes, and only then waits for them.
  [[nodiscard]] std::vector<Result> run_many(int count, const Strings& args, const RunOptions& options = {}) const;

  /// What `get ARGS...` prints. Throws if it fails.
  [[nodiscard]] std::string token(const Strings& args = {}) const;
  /// Runs `get --rejected -` with this token on stdin.
  [[nodiscard]] Result reject(const std::string& token) const;

 private:
  std::string name_;
  std::string binary_ = wxtoken_binary();
  TempDir dir_;
};

}  // namespace wxtoken::test
