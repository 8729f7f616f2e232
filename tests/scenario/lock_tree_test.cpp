// A job is the command and all its descendants, whatever their process group or session.

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <array>
#include <future>

#include "support/locks.hpp"
#include "support/scenario.hpp"

namespace wxtoken::test {
namespace {

// Ways to run a command outside the job's process group.
std::vector<Strings> escapes(const Host& host) {
  return {{"timeout", "2m"},
          {"setsid", "-w"},
          {"bash", "-c", R"(set -m; "$@" & wait)", "bash"},
          host.command({"lock", "inner", "--"})};
}

// A prelude that runs `script` in the background through `escape`, and waits until it is ready.
std::string in_background(const Host& host, const Strings& escape, const std::string& script) {
  write_file(host.path("worker"), script + "\n: >ready; while :; do sleep 0.05; done");
  std::string line;
  for (const std::string& word : escape) line += "'" + word + "' ";
  return line + "sh " + host.path("worker") + " & until [ -e ready ]; do sleep 0.01; done";
}

// Makes kill(2) fail for this thread and its children, as it does for another user's process. That needs no root.
void forbid_kill() {
  auto filter = std::to_array<sock_filter>({BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                                            BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_kill, 0, 1),
                                            BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
                                            BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)});
  const sock_fprog program{filter.size(), filter.data()};
  if (::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 || ::prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0) {
    throw std::runtime_error("cannot install a seccomp filter");
  }
}

constexpr const char* until_released = "until [ -e release ]; do sleep 0.05; done";

TEST_CASE("what the command leaves running is finished under the lock") {
  const Host host("web", {});
  const std::string script = "seq 1000 > >(sleep 1; sort -rn | gzip >out.gz); exit 3";

  CHECK(host.run({"lock", "import", "--", "bash", "-c", script}, {.directory = host.path("")}) == exits(3));

  CHECK(lines(output_of({"zcat", host.path("out.gz")})).size() == 1000);
}

TEST_CASE("while it waits for the rest, the wrapper renews the lease, and says once what it waits for") {
  const Host host("web", {});
  const std::string script = std::string("timeout 2m sh -c '") + until_released + "' secret-argument &";
  const Process wrapper = host.start(locked_script(script, {"--ttl", "3s"}), {.directory = host.path("")});

  REQUIRE(eventually([&] { return !wrapper.err().empty(); }));
  CHECK(host.run({"lock", "import", "--wait", "1s"}) == fails(75));
  write_file(host.path("release"), "");

  CHECK(wrapper.wait() == fails(0, {"waiting for timeout (pid"}));
  CHECK(wrapper.err() != containing("secret-argument"));
  CHECK_FALSE(is_locked(host));
}

TEST_CASE("a daemon is let go, even if it makes its session after the command has ended") {
  const Host host("web", {});
  for (const char* delay : {"0", "0.3"}) {
    const std::string daemon = std::string("timeout 1m sh -c '") + until_released + "'";
    const RunningJob job(
        host, {},
        "(until [ -e finish ]; do sleep 0.01; done; sleep " + std::string(delay) + "; exec setsid " + daemon + ") &");

    CHECK(job.finish() == succeeds_silently());

    CHECK_FALSE(is_locked(host));
    CHECK_FALSE(job.is_gone());
    write_file(job.path("release"), "");
    CHECK(eventually([&] { return job.is_gone(); }));
  }
}

TEST_CASE("a process that the caller started before it became the wrapper is no part of the job") {
  const Host host("web", {});
  const std::string caller = R"(exec "$@" > >(cat >log; : >closed))";
  const Strings job = host.command(locked_script("echo begun; sleep 120", {"--timeout", "500ms"}));

  CHECK(run(concat({"bash", "-c", caller, "bash"}, job), {.directory = host.path("")}) == fails(124, {"was stopped"}));

  CHECK(eventually([&] { return file_exists(host.path("closed")); }));
}

TEST_CASE("a forwarded signal reaches every descendant, once") {
  const Host host("web", {});
  for (const Strings& escape : {Strings{}, Strings{"setsid", "-f"}, host.command({"lock", "inner", "--"})}) {
    CAPTURE(join(escape, " "));
    const std::string worker = "trap 'echo >>heard' USR1; trap ': >done; exit' USR2";
    const RunningJob job(host, {}, "trap : USR1 USR2; " + in_background(host, escape, worker));

    job.wrapper().signal(SIGUSR1);
    REQUIRE(eventually([&] { return file_exists(job.path("heard")); }));
    job.wrapper().signal(SIGUSR2);
    REQUIRE(eventually([&] { return file_exists(job.path("done")); }));

    CHECK(read_file(job.path("heard")) == "\n");
    CHECK(job.finish() == succeeds_silently());
  }
}

TEST_CASE("when the command ends after a TERM, the rest gets TERM and then KILL, wherever it is") {
  const Host host("web", {});
  for (const Strings& escape : escapes(host)) {
    CAPTURE(join(escape, " "));
    const RunningJob job(host, {"--ttl", "4s"}, in_background(host, escape, "trap ': >warned' TERM"));

    job.wrapper().signal(SIGTERM);

    CHECK(job.wrapper().wait() == exits(128 + SIGTERM));
    CHECK(file_exists(job.path("warned")));
    CHECK(job.is_gone());
    CHECK_FALSE(is_locked(host));
  }
}

TEST_CASE("a lost lease stops every descendant, wherever it is") {
  const Host host("web", {});
  for (const Strings& escape : escapes(host)) {
    CAPTURE(join(escape, " "));
    const RunningJob job(host, {"--ttl", "4s"}, in_background(host, escape, "trap ': >warned' TERM"));

    REQUIRE(host.run({"unlock", "import", "--force"}) == exits(0));

    CHECK(job.wrapper().wait() == fails(76, {"was stopped"}));
    CHECK(file_exists(job.path("warned")));
    CHECK(job.is_gone());
  }
}

TEST_CASE("a job whose rest is cut short by a signal does not pass for a success") {
  const Host host("web", {});
  const Process wrapper = host.start(locked_script("sleep 120 &"));
  REQUIRE(eventually([&] { return contains(wrapper.err(), "waiting for sleep"); }));

  wrapper.signal(SIGHUP);

  CHECK(wrapper.wait() == exits(128 + SIGHUP));
  CHECK_FALSE(is_locked(host));
}

TEST_CASE("--timeout stops the whole job, frees the lock and exits 124") {
  const Host host("web", {});
  const RunningJob job(host, {"--ttl", "4s", "--timeout", "2s"}, "trap '' TERM; sleep 120 & setsid -f sleep 120");
  SUBCASE("while the command runs") {}
  SUBCASE("after the command has ended") { write_file(job.path("finish"), ""); }

  CHECK(job.wrapper().wait() == fails(124, {"--timeout", "2s", "was stopped"}));

  CHECK(job.is_gone());
  CHECK_FALSE(is_locked(host));
}

TEST_CASE("--timeout does not count the wait for the lock, and leaves a job that is in time alone") {
  const Host host("web", {});
  REQUIRE(host.run({"lock", "import", "--ttl", "2500ms"}) == exits(0));
  CHECK(host.run(locked_script("exit 3", {"--wait", "1m", "--timeout", "2s"})) == exits(3));
}

TEST_CASE("a process that cannot be stopped is named, the job is not called stopped, and the lock is not freed") {
  const Host host("web", {});
  const Strings job = locked_script("echo $$ >" + host.path("pid") + "; exec sleep 120", {"--timeout", "2s"});

  const Result result = std::async(std::launch::async, [&] {
                          forbid_kill();
                          return host.run(job);
                        }).get();

  const std::string pid = lines(read_file(host.path("pid"))).at(0);
  ::kill(std::stoi(pid), SIGKILL);
  CHECK(result == fails(124, {"could not stop sleep (pid " + pid + ")"}));
  CHECK(result.err != containing("stopped"));
  CHECK(is_locked(host));
}

}  // namespace
}  // namespace wxtoken::test
