// `lock --record`: how jobs ended, for people, programs and Prometheus.

#include "support/both_stores.hpp"
#include "support/locks.hpp"
#include "support/scenario.hpp"

namespace wxtoken::test {
namespace {

Json runs_on(const Host& host, const Strings& names = {}) {
  return Json(host.run(concat({"status", "--locks", "--history", "--json"}, names)).value());
}

std::string metrics_of(const Host& host) {
  const std::string metrics = host.run({"status", "--locks", "--prometheus"}).out;
  CHECK(run({"promtool", "check", "metrics"}, {.input = metrics}) == succeeds_silently());
  return metrics;
}

// Exit 0 if just these `alerts` fire when the metrics have stood until `time`, counted from the job's last success.
Result fires(const Strings& alerts, const std::string& time, const std::string& metrics) {
  std::string test = "rule_files: [" + quote(source_path("etc/prometheus-alerts.yml")) + "]\n";
  test += "evaluation_interval: 5m\ntests:\n- interval: 5m\n  input_series:\n";
  for (const std::string& line : lines(metrics)) {
    if (line.starts_with('#')) continue;
    const std::string value = contains(line, "timestamp") ? "0" : line.substr(line.rfind(' ') + 1);
    test += "  - {series: " + quote(line.substr(0, line.rfind(' '))) + ", values: " + value + "+0x400}\n";
  }
  test += "  promql_expr_test:\n  - eval_time: " + time + "\n";
  test += "    expr: count by (alertname) (ALERTS{alertstate='firing'})\n    exp_samples:\n";
  for (const std::string& alert : alerts) test += "    - {value: 1, labels: '{alertname=" + quote(alert) + "}'}\n";
  const TempDir dir;
  write_file(dir.path("test.yml"), test);
  return run({"promtool", "test", "rules", dir.path("test.yml")});
}

TEST_CASE("recorded runs are shown oldest first, with host, user, duration and exit status") {
  on_both_stores([](const std::string& store) {
    const Host host("db-7", {store});
    CHECK(host.run({"status", "--locks", "--history"}) == prints("no run is recorded"));
    REQUIRE(host.run(locked_script("sleep 0.2", {"--record", "--user", "alice"})) == succeeds_silently());
    REQUIRE(host.run(locked_script("exit 9")) == exits(9));
    REQUIRE(host.run({"lock", "export", "--once", "1h", "--", "false"}) == exits(1));
    REQUIRE(host.run({"lock", "export", "--once", "1h", "--", "false"}) == exits(75));
    REQUIRE(host.run(locked_script("sleep 120", {"--record", "--timeout", "50ms"})) == exits(124));

    const Json runs = runs_on(host);
    REQUIRE(runs.size("/runs") == 3);
    CHECK(runs.text("/runs/0/name") == "import");
    CHECK(runs.text("/runs/0/host") == "db-7");
    CHECK(runs.text("/runs/0/user") == "alice");
    CHECK(runs.number("/runs/0/duration_ms") >= 200);
    CHECK(runs.number("/runs/0/exit_status") == 0);
    CHECK(runs.number("/runs/1/exit_status") == 1);
    CHECK(runs.number("/runs/2/exit_status") == 124);
    CHECK(runs_on(host, {"export"}).size("/runs") == 1);
    const Strings table = lines(host.run({"status", "--locks", "--history"}).out);
    REQUIRE(table.size() == 4);
    for (const std::string& fact :
         Strings{runs.text("/runs/0/started_at").substr(11, 8), "import", "succeeded", "db-7", "alice"}) {
      CHECK(table[1] == containing(fact));
    }
  });
}

TEST_CASE("a run whose wrapper died is shown as unfinished, and its --once lock as kept") {
  const Host host("web", {});
  const RunningJob job(host, {"--once", "1h", "--ttl", "3s"});
  CHECK(runs_on(host).text("/runs/0/state") == "running");
  CHECK(metrics_of(host) != containing("import"));

  job.wrapper().kill();

  REQUIRE(eventually([&] { return runs_on(host).text("/runs/0/state") == "unfinished"; }));
  CHECK(host.run({"status", "--locks", "--history", "--json"}).out == containing(R"("exit_status":null)"));
  CHECK(metrics_of(host) == containing("wxtoken_job_last_exit_status{name=\"import\"} -1\n"));
  CHECK(host.run({"lock", "import"}) == fails(75, {"kept after its job"}));
}

TEST_CASE("a lock that is kept after its job says so, and names no process") {
  for (const char* option : {"--hold", "--once"}) {
    const Host host("web", {});
    REQUIRE(host.run(locked_script("true", {option, "1h", "--message", "just sent"})) == succeeds_silently());
    CHECK(Json(host.run({"status", "--locks", "--json"}).value()).boolean("/locks/0/holder/kept"));

    for (const std::string& text : {host.run({"lock", "import"}).err, host.run({"status", "--locks"}).out,
                                    host.run({"unlock", "import", "--force"}).out}) {
      CHECK(text == containing("kept after its job"));
      CHECK(text != containing("held by"));
      CHECK(text != containing("pid"));
    }
  }
}

TEST_CASE("the metrics of a job fire an alert when it fails, is missed or cannot be read, and none before") {
  RedisServer redis;
  const Host host("web", {redis.config()});
  const Strings lock = {"lock", R"(每晚 "a\b")", "--record", "--"};
  REQUIRE(host.run(concat(lock, {"true"})) == succeeds_silently());
  const std::string success = R"(wxtoken_job_last_success_timestamp_seconds{name="每晚 \"a\\b\""} 1)";

  CHECK(metrics_of(host) == containing(success));
  CHECK(fires({}, "25h", metrics_of(host)) == exits(0));
  CHECK(fires({"WxtokenJobMissed"}, "27h", metrics_of(host)) == exits(0));

  REQUIRE(host.run(concat(lock, {"false"})) == exits(1));
  CHECK(metrics_of(host) == containing(success));
  CHECK(fires({"WxtokenJobFailed"}, "1h", metrics_of(host)) == exits(0));

  redis.stop();
  CHECK(fires({"WxtokenJobHistoryUnreadable"}, "1h", metrics_of(host)) == exits(0));
}

TEST_CASE("a record that cannot be written stops no job, and is left alone") {
  RedisServer redis;
  const Host host("web", {redis.config()});
  redis.command({"SET", "wxtoken:runs:lock:import", "theirs"});

  CHECK(host.run(locked_script("exit 3", {"--record"})) == fails(3, {"could not be recorded", "foreign"}));

  CHECK(host.run({"status", "--locks", "--history"}) == fails(3, {"wxtoken:runs:lock:import"}));
  CHECK(redis.dump() == containing("theirs"));
}

TEST_CASE("a run that turns out to have lost its lock is recorded as 76, and is no success") {
  const Host host("web", {});
  const RunningJob job(host, {"--record"});
  REQUIRE(host.run({"unlock", "import", "--force"}) == exits(0));

  CHECK(job.finish() == exits(76));

  CHECK(runs_on(host).number("/runs/0/exit_status") == 76);
  CHECK(metrics_of(host) == containing("wxtoken_job_last_success_timestamp_seconds{name=\"import\"} 0\n"));
}

}  // namespace
}  // namespace wxtoken::test
