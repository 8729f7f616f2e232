// Habits from flock work or are corrected, and a job that cannot start says why.

#include <sys/stat.h>

#include "support/locks.hpp"
#include "support/scenario.hpp"

namespace wxtoken::test {
namespace {

// Runs a file with this content under the lock.
Result run_file(const Host& host, const std::string& content) {
  write_file(host.path("job"), content);
  ::chmod(host.path("job").c_str(), S_IRWXU);
  return host.run({"lock", "import", "--", host.path("job"), "argument"});
}

TEST_CASE("the options of flock that mean the same here work") {
  const Host host("web", {});
  for (const Strings& options : std::vector<Strings>{
           {"-n"}, {"-x"}, {"-xn"}, {"-e", "--nb"}, {"--nonblock", "--exclusive"}, {"-w", "0.5"}, {"-w.5"}}) {
    CHECK(host.run(locked_script("echo ran", options)) == prints("ran"));
  }

  REQUIRE(host.run({"lock", "import"}) == exits(0));
  CHECK(host.run(locked_script("echo ran", {"-n", "--conflict-exit-code", "9"})) == fails(9, {"busy"}));
  CHECK(host.run(locked_script("sleep 120", {"-w", "0.05"})) == fails(75));
  CHECK(host.run({"lock", "export", "--timeout", "0.25", "--", "sleep", "120"}) == fails(124, {"250ms"}));
}

TEST_CASE("the other habits from flock get our spelling, and take no lock") {
  const Host host("web", {});
  CHECK(host.run({"lock", "import", "-c", "cd / && true"}) == fails(64, {"-- sh -c"}));
  CHECK(host.run({"lock", "import", "-c", "/bin/true"}) == fails(64, {"-- sh -c"}));
  CHECK(host.run({"lock", "import", "--command", "true"}) == fails(64, {"-- sh -c"}));
  CHECK(host.run(locked_script("echo ran", {"-s"})) == fails(64, {"shared"}));
  CHECK(host.run(locked_script("echo ran", {"-o"})) == fails(64, {"setsid"}));
  CHECK(host.run({"lock", "-u", "import"}) == fails(64, {"wxtoken unlock"}));
  CHECK(host.run({"lock", "-n", "9"}) == fails(64, {"descriptor"}));
  for (const char* option : {"-l", "-h", "--version", "-w"}) {
    CHECK(host.run({"lock", "import", "df", option}) == fails(64, {"NAME -- CMD"}));
  }
  CHECK(host.run({"status", "--locks"}) == prints("no lock is held"));
}

TEST_CASE("-c after lock still names the config file") {
  const Host host("web", {});
  write_file(host.path("config"), read_file(host.config_file()));

  CHECK(run({wxtoken_binary(), "lock", "import", "-c", host.path("config")}) == exits(0));
  CHECK(is_locked(host));
  CHECK(run({wxtoken_binary(), "lock", "import", "-c", host.path("missing.toml")}) == fails(78, {"missing.toml"}));
}

TEST_CASE("a command that only a shell could run gets the spelling that works") {
  const Host host("web", {});
  const auto start = [&](const Strings& command) { return host.run(concat({"lock", "import", "--"}, command)); };

  CHECK(start({"cd / && true"}) == fails(127, {"-- sh -c"}));
  CHECK(start({"cd", "/"}) == fails(127, {"-- sh -c"}));
  CHECK(start({"DIR=/srv", "true"}) == fails(127, {"-- env"}));
  CHECK(start({"~/job"}) == fails(127, {"full path"}));
  CHECK(start({""}) == fails(127, {"empty"}));
}

TEST_CASE("a secret in a shell line or a variable in place of the program is neither shown nor stored") {
  const Host host("web", {});
  for (const char* word : {"PASSWORD=hunter2", "mysql -phunter2"}) {
    CHECK(host.run({"lock", "import", "--once", "1h", "--", word}).err != containing("hunter2"));
    CHECK(host.run({"unlock", "import", "--force"}).value() != containing("hunter2"));
  }
}

TEST_CASE("a program that is not found, or may not be run, is explained") {
  const Host host("web", {});
  write_file(host.path("bin/job"), "#!/bin/sh\n");
  const RunOptions options{.env = {{"PATH", host.path("bin")}}, .directory = host.path("")};
  const auto start = [&](const std::string& word) { return host.run({"lock", "import", "--", word}, options); };

  CHECK(start("report") == fails(127, {"PATH", host.path("bin")}));
  CHECK(start("wxtoken.toml") == fails(127, {"./wxtoken.toml"}));
  CHECK(start("/no/such/job") == fails(127, {"no such file"}));
  CHECK(start("job") == fails(126, {"chmod +x " + host.path("bin/job")}));
  CHECK(start("./bin") == fails(126, {"is a directory"}));
}

TEST_CASE("a script whose first line cannot work is explained, and not run") {
  const Host host("web", {});
  CHECK(run_file(host, "#!/no/python3 -u\n") == fails(127, {"interpreter /no/python3"}));
  CHECK(run_file(host, "#!" + host.config_file() + "\n") == fails(126, {"interpreter", "not executable"}));
  CHECK(run_file(host, "\xEF\xBB\xBF#!/bin/bash\necho ran\n") == fails(126, {"BOM"}));
  for (const std::string line : {"#!/bin/sh", "#!/bin/sh -e", "#!/usr/bin/env bash"}) {
    CHECK(run_file(host, line + "\r\necho ran\r\n") == fails(127, {"CRLF"}));
  }
  CHECK(run_file(host, std::string("\177ELF\0\0\0", 7)) == fails(126, {"kind of machine"}));
}

TEST_CASE("a script without a #! line is run by sh") {
  CHECK(run_file(Host("web", {}), "echo \"$1\"\n") == prints("argument"));
}

}  // namespace
}  // namespace wxtoken::test
