// `lock -- CMD`: what the command is given, what its caller gets back, and how long the lock is kept.

#include <algorithm>

#include "support/both_stores.hpp"
#include "support/locks.hpp"
#include "support/scenario.hpp"

namespace wxtoken::test {
namespace {

std::int64_t fence_of_a_job(const Host& host) {
  return std::stoll(host.run(locked_script("echo $WXTOKEN_LOCK_FENCE")).value());
}

TEST_CASE("16 processes that increment a file under the lock lose no update, and see rising fencing numbers") {
  on_both_stores([](const std::string& store) {
    const Host host("web", {store});
    write_file(host.path("count"), "0\n");
    const Strings increment = host.command(locked_script(
        "read n <count; sleep 0.01; echo $((n + 1)) >count; echo $WXTOKEN_LOCK_FENCE >>fences", {"--wait", "1m"}));
    const Strings five_times = concat({"sh", "-ec", R"(for i in 1 2 3 4 5; do "$@"; done)", "sh"}, increment);

    std::vector<Process> workers;
    workers.reserve(16);
    for (int i = 0; i < 16; ++i) workers.emplace_back(five_times, RunOptions{.directory = host.path("")});
    for (const Process& worker : workers) CHECK(worker.wait() == succeeds_silently());

    CHECK(read_file(host.path("count")) == "80\n");
    const Strings fences = lines(read_file(host.path("fences")));
    const auto no_rise = [](const std::string& a, const std::string& b) { return std::stoll(b) <= std::stoll(a); };
    CHECK(fences.size() == 80);
    CHECK((std::ranges::adjacent_find(fences, no_rise) == fences.end()));
  });
}

TEST_CASE("fencing numbers go on rising after Redis is flushed") {
  RedisServer redis;
  const Host host("web", {redis.config()});
  const std::int64_t before = fence_of_a_job(host);

  redis.command({"FLUSHALL"});

  CHECK(fence_of_a_job(host) > before);
}

TEST_CASE("the job's exit status is passed on as a shell would, and the lock is freed each time") {
  on_both_stores([](const std::string& store) {
    const Host host("web", {store});
    write_file(host.path("not-executable"), "");

    CHECK(host.run(locked_script("exit 0")) == succeeds_silently());
    CHECK(host.run(locked_script("exit 3")) == exits(3));
    CHECK(host.run(locked_script("kill -KILL $$")) == exits(128 + SIGKILL));
    CHECK(host.run({"lock", "import", "--", host.path("not-executable")}) == fails(126, {"not-executable"}));
    CHECK(host.run({"lock", "import", "--", "no-such-program"}) == fails(127, {"no-such-program"}));
    CHECK_FALSE(is_locked(host));
  });
}

TEST_CASE("the job gets its arguments untouched, and our stdin, stdout and stderr") {
  const Host host("web", {});
  CHECK(host.run({"lock", "import", "--", "printf", "%s|", "[a,b]", "", "$HOME *", "--", "-v", "--ttl"}).out ==
        "[a,b]||$HOME *|--|-v|--ttl|");

  const Result result = host.run(locked_script("cat; echo trouble >&2"), {.input = "data\n"});
  CHECK(result.out == "data\n");
  CHECK(result.err == "trouble\n");
}

TEST_CASE("the job gets the owner id that holds the lock, not one that it inherited") {
  const Host host("web", {});
  const std::string extend = join(host.command({"lock", "import", "--owner", "$WXTOKEN_LOCK_OWNER"}), " ");
  CHECK(host.run(locked_script(extend), {.env = {{"WXTOKEN_LOCK_OWNER", "outer"}}}).value() != "outer");
}

TEST_CASE("the job gets no descriptor of ours, and all of its caller's") {
  on_both_stores([](const std::string& store) {
    const Host host("web", {store});
    const Strings list = host.command(locked_script("ls /proc/$$/fd; true", {"--wait", "1m"}));
    CHECK(output_of(concat({"sh", "-c", R"(exec "$@" 7</dev/null)", "sh"}, list)) == "0\n1\n2\n7\n");
  });
}

TEST_CASE("the job gets default signal handling, and its status is seen, whatever the caller ignores or blocks") {
  const Host host("web", {});
  const Strings show = {"grep", "^Sig[BI]", "/proc/self/status"};
  const Strings odd_caller = {"env", "--ignore-signal=CHLD,INT,PIPE", "--block-signal=USR1"};

  CHECK(output_of(concat(odd_caller, host.command(concat({"lock", "import", "--"}, show)))) == output_of(show));
  CHECK(run(concat(odd_caller, host.command(locked_script("exit 3")))) == exits(3));
}

TEST_CASE("a job keeps its lock for longer than one lease") {
  on_both_stores([](const std::string& store) {
    const Host host("web", {store});
    const RunningJob job(host, {"--ttl", "3s"});

    CHECK(host.run(locked_script("echo overlap", {"--wait", "3500ms"})) == fails(75));

    CHECK(job.finish() == succeeds_silently());
    CHECK_FALSE(is_locked(host));
  });
}

TEST_CASE("a signal to the wrapper goes to the job, which keeps the lock until it has cleaned up") {
  const RedisServer redis;
  const Host host("web", {redis.config()});
  for (const int signal : {SIGTERM, SIGINT, SIGHUP, SIGQUIT, SIGUSR1}) {
    CAPTURE(signal);
    const RunningJob job(host, {}, "ulimit -c 0; trap ': >signalled' " + std::to_string(signal) + "; trap 'exit 3' 0");

    job.wrapper().signal(signal);

    REQUIRE(eventually([&] { return file_exists(job.path("signalled")); }));
    CHECK(is_locked(host));
    CHECK(job.finish() == exits(3));
    CHECK_FALSE(is_locked(host));
  }
}

TEST_CASE("after a job dies of SIGINT the wrapper unlocks and dies of it too, so that a calling script stops") {
  const Host host("web", {});
  const RunningJob job(host);

  job.wrapper().signal(SIGINT);

  CHECK(job.wrapper().wait().signal == SIGINT);
  CHECK_FALSE(is_locked(host));
}

TEST_CASE("under nohup a hang-up leaves the job alone") {
  const Host host("web", {});
  const std::string script = "trap 'exit 3' USR1; kill -HUP $PPID; kill -USR1 $PPID; while :; do :; done";
  CHECK(run(concat({"nohup"}, host.command(locked_script(script)))) == exits(3));
}

TEST_CASE("of three hosts that start a short job within its --once period, one runs it") {
  const RedisServer redis;
  const Strings tick = locked_script("sleep 0.1; echo ran", {"--once", "50s", "--ttl", "2s", "-q", "-E", "0"});

  CHECK(Host("a", {redis.config()}).run(tick) == prints("ran"));
  let_pass(1s);
  CHECK(Host("b", {redis.config()}).run(tick) == succeeds_silently());
  let_pass(2s);
  CHECK(Host("c", {redis.config()}).run(tick) == succeeds_silently());
}

TEST_CASE("--once keeps the lock after a job that fails, and after a crash") {
  on_both_stores([](const std::string& store) {
    const Host host("web", {store});
    const Strings options = {"--once", "1h", "--ttl", "1s"};
    REQUIRE(host.run(locked_script("exit 3", options)) == exits(3));
    CHECK(is_locked(host));

    REQUIRE(host.run({"unlock", "import", "--force"}) == exits(0));
    RunningJob(host, options).wrapper().kill();
    CHECK(host.run({"lock", "import", "--wait", "1200ms"}) == fails(75));
  });
}

TEST_CASE("--hold frees the lock at once after a job that fails, and keeps it after one that succeeds") {
  on_both_stores([](const std::string& store) {
    const Host host("web", {store});
    CHECK(host.run(locked_script("exit 3", {"--hold", "1h"})) == exits(3));
    CHECK(host.run(locked_script("echo paid", {"--hold", "1h"})) == prints("paid"));
    CHECK(host.run(locked_script("echo paid", {"--hold", "1h"})) == fails(75, {"59m"}));
  });
}

TEST_CASE("--hold and --once count from the job's start") {
  const Host host("web", {});
  for (const char* option : {"--hold", "--once"}) {
    CHECK(host.run(locked_script("sleep 0.3", {option, "200ms"})) == succeeds_silently());
    CHECK_FALSE(is_locked(host));
  }
}

TEST_CASE("a command line that cannot be meant is refused, and runs nothing") {
  const Host host("web", {});
  CHECK(host.run({"lock", "import", "--"}) == fails(64));
  CHECK(host.run({"lock", "import", "echo", "ran"}) == fails(64, {"--"}));
  CHECK(host.run({"lock", "import", "--once", "1m"}) == fails(64, {"--once"}));
  CHECK(host.run({"lock", "import", "--timeout", "1m"}) == fails(64, {"--wait"}));
  CHECK(host.run({"lock", "import", "--record"}) == fails(64, {"--record"}));
  for (const Strings& options : std::vector<Strings>{{"--ttl", "0"},
                                                     {"--once", "0"},
                                                     {"--timeout", "0"},
                                                     {"-n", "--wait", "1s"},
                                                     {"--hold", "1m", "--once", "1m"},
                                                     {"--wait", "soon"},
                                                     {"--owner", "me"},
                                                     {"-E", "256"},
                                                     {"--desc", std::string(1025, 'x')}}) {
    CHECK(host.run(locked_script("echo ran", options)) == fails(64, {options.front()}));
  }
}

TEST_CASE("the job's environment is its caller's, and two variables more") {
  const RedisServer redis;
  const Host host("web", {redis.config()});
  const RunOptions options{.env = {{"EMPTY", ""}, {"LANG", "zh_CN.GBK"}, {"PASTED", " x\r"}, {"https_proxy", "none"}}};
  Strings variables = lines(host.run({"lock", "import", "--", "env"}, options).out);

  CHECK(std::erase_if(variables, [](const std::string& line) { return line.starts_with("WXTOKEN_LOCK_"); }) == 2);
  CHECK(variables == lines(output_of({"env"}, options)));
}

}  // namespace
}  // namespace wxtoken::test
