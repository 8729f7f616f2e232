// `lock -- CMD` on a terminal: the job is used as it would be without the wrapper.

#include "support/locks.hpp"
#include "support/scenario.hpp"
#include "support/terminal.hpp"

namespace wxtoken::test {
namespace {

constexpr const char* greet = R"(echo name?; read name; echo "hello $name")";

// A bash script in which "$@" is the locked job.
Strings calling_script(const std::string& script, const Host& host, const Strings& args) {
  return concat({"bash", "-c", script, "bash"}, host.command(args));
}

void answer(Terminal& terminal) {
  terminal.expect("name?");
  terminal.type("Ada\n");
  terminal.expect("hello Ada");
}

TEST_CASE("a job can read the terminal, and its caller can again afterwards") {
  const Host host("web", {});
  Terminal terminal;
  const Process script =
      terminal.start(calling_script(R"("$@"; read word; echo "caller got $word")", host, locked_script(greet)));

  answer(terminal);

  terminal.type("this\n");
  terminal.expect("caller got this");
  CHECK(script.wait() == exits(0));
}

TEST_CASE("a job can change the terminal's settings and use /dev/tty, as a password prompt does") {
  const Host host("web", {});
  Terminal terminal;
  const std::string prompt = "exec </dev/tty; stty -echo; " + std::string(greet);
  const Process script = terminal.start(calling_script(R"(echo data | "$@")", host, locked_script(prompt)));

  answer(terminal);

  CHECK(script.wait() == exits(0));
}

TEST_CASE("a job can read the terminal from under a program that never stops for it") {
  const Host host("web", {});
  Strings between;
  SUBCASE("timeout") { between = {"timeout", "1m"}; }
  SUBCASE("a second lock") { between = host.command({"lock", "export", "--"}); }
  Terminal terminal;
  const Process wrapper =
      terminal.start(host.command(concat(concat({"lock", "import", "--"}, between), {"sh", "-c", greet})));

  answer(terminal);

  CHECK(wrapper.wait() == exits(0));
}

TEST_CASE("a job that does not need the terminal leaves it to a pager in the same pipeline") {
  const Host host("web", {});
  Terminal terminal;
  const std::string pager = R"({ read line; echo "$line"; read key </dev/tty; echo "pager got $key"; })";
  const Process script =
      terminal.start(calling_script(R"("$@" | )" + pager, host, locked_script("while echo page; do sleep 0.05; done")));

  terminal.expect("page");
  terminal.type("q\n");

  terminal.expect("pager got q");
  CHECK(script.wait() == exits(0));
}

TEST_CASE("Ctrl-C ends the job and the script that called it, and frees the lock") {
  const Host host("web", {});
  std::string job = "echo working; exec sleep 60";
  SUBCASE("while the wrapper has the terminal") {}
  SUBCASE("while the job has it") { job = "stty -echo; " + job; }
  Terminal terminal;
  const Process script = terminal.start(calling_script(R"("$@"; echo carried on)", host, locked_script(job)));
  terminal.expect("working");

  terminal.type(Terminal::ctrl_c);

  CHECK(script.wait().signal == SIGINT);
  CHECK(terminal.screen() != containing("carried on"));
  CHECK_FALSE(is_locked(host));
}

TEST_CASE("a job that catches Ctrl-C carries on under its lock, and so does its caller") {
  const Host host("web", {});
  Terminal terminal;
  const std::string job = "trap 'caught=1' INT; echo working; until [ $caught ]; do :; done; " + std::string(greet);
  const Process script = terminal.start(calling_script(R"("$@"; echo "status $?")", host, locked_script(job)));
  terminal.expect("working");

  terminal.type(Terminal::ctrl_c);

  terminal.expect("name?");
  CHECK(is_locked(host));
  answer(terminal);
  terminal.expect("status 0");
}

TEST_CASE("Ctrl-C spares a job that a script started in the background, but kill -INT does not") {
  const Host host("web", {});
  Terminal terminal;
  // The job sees which of the two signals comes through first: INT, if Ctrl-C is forwarded.
  const std::string job =
      "trap 'echo interrupted; exit' INT; trap 'echo alive' USR1; echo working; while :; do :; done";
  const std::string caller = R"(trap 'kill -USR1 $!' INT; "$@" & wait; read; kill -INT $!; wait)";
  const Process script = terminal.start(calling_script(caller, host, locked_script(job)));
  terminal.expect("working");

  terminal.type(Terminal::ctrl_c);

  terminal.expect("alive");
  CHECK(terminal.screen() != containing("interrupted"));
  terminal.type("\n");
  terminal.expect("interrupted");
}

TEST_CASE("Ctrl-Z is declined with a notice, since a suspended job would lose its lease") {
  const Host host("web", {});
  std::string job = "trap 'go=1' USR1; echo working; until [ $go ]; do :; done";
  SUBCASE("while the wrapper has the terminal") {}
  SUBCASE("while the job has it") { job = "stty -echo; " + job; }
  Terminal terminal;
  const Process wrapper = terminal.start(host.command(locked_script(job)));
  terminal.expect("working");

  terminal.type(Terminal::ctrl_z);

  terminal.expect("cannot be suspended");
  wrapper.signal(SIGUSR1);
  CHECK(wrapper.wait() == exits(0));
}

TEST_CASE("a job in the background takes no input from its shell, and gets the terminal after fg") {
  const Host host("web", {});
  Terminal terminal;
  const std::string shell = R"(set -m; "$@" & read word; echo "shell got $word"; fg >/dev/null)";
  const Process script = terminal.start(calling_script(shell, host, locked_script(greet)));
  terminal.expect("name?");

  terminal.type("this\n");

  terminal.expect("shell got this");
  answer(terminal);
  CHECK(script.wait() == exits(0));
}

TEST_CASE("the caller hears of Ctrl-C although the job has the terminal and handles it, and of no other SIGINT") {
  const Host host("web", {});
  Terminal terminal;
  const std::string caller = R"(trap 'echo heard' INT; "$@"; echo "status $?")";

  SUBCASE("typed") {
    const std::string job = "trap 'exit 5' INT; stty -echo; echo working; read line";
    const Process script = terminal.start(calling_script(caller, host, locked_script(job)));
    terminal.expect("working");
    terminal.type(Terminal::ctrl_c);
    terminal.expect("status 5");
    CHECK(terminal.screen() == containing("heard"));
  }
  SUBCASE("typed, under nested locks") {
    const Strings inner = host.command(locked_script("stty -echo; echo working; read line"));
    const Process script = terminal.start(calling_script(caller, host, concat({"lock", "outer", "--"}, inner)));
    terminal.expect("working");
    terminal.type(Terminal::ctrl_c);
    terminal.expect("status 130");
    CHECK(terminal.screen() == containing("heard"));
  }
  SUBCASE("sent by the job to itself") {
    const Process script = terminal.start(calling_script(caller, host, locked_script("stty -echo; kill -INT $$")));
    terminal.expect("status 130");
    CHECK(terminal.screen() != containing("heard"));
  }
}

TEST_CASE("a pager in the same pipeline gets the terminal back from a job that has used it") {
  const Host host("web", {});
  Terminal terminal;
  const std::string pager = R"((read line; exec </dev/tty; echo name?; read name; echo "hello $name"))";
  const Strings shell = {"bash", "-m", "-c", R"("$@" | )" + pager, "bash"};
  const Process script =
      terminal.start(concat(shell, host.command(locked_script("stty -echo; while echo more; do sleep 0.1; done"))));

  answer(terminal);

  CHECK(script.wait() == exits(0));
}

TEST_CASE("Ctrl-C also ends what the command started in the background, or in a session of its own") {
  const Host host("web", {});
  std::string job = "exec 9>" + host.path("alive") + "; flock 9; sleep 120 & setsid -f sleep 120; echo working";
  std::string cue = "working";
  SUBCASE("while the wrapper has the terminal") { job += "; exec sleep 120"; }
  SUBCASE("while the job has it, and handles Ctrl-C") { job = "stty -echo; trap 'exit 130' INT; " + job + "; read x"; }
  SUBCASE("after the command has ended") {
    job = "stty -echo; " + job;
    cue = "waiting for sleep";
  }
  Terminal terminal;
  const Process wrapper = terminal.start(host.command(locked_script(job)));
  terminal.expect(cue);

  terminal.type(Terminal::ctrl_c);

  CHECK(wrapper.wait() == exits(130));
  CHECK(run({"flock", "--nonblock", host.path("alive"), "true"}) == exits(0));
}

}  // namespace
}  // namespace wxtoken::test
