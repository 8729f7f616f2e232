// What `cmake --install` puts in place, as systemd and Prometheus judge it.

#include <filesystem>

#include "support/scenario.hpp"

namespace wxtoken::test {
namespace {

void install(const TempDir& prefix) {
  const auto build_dir = std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
  output_of({"cmake", "--install", build_dir, "--prefix", prefix.path()});
}

// Exit 0 if `alert`, or none if it is empty, is all that fires when these metrics have stood for 20 minutes.
Result fires_only(const std::string& alert, const std::string& metrics) {
  std::string test = "rule_files: [" + quote(source_path("etc/prometheus-alerts.yml")) + "]\n";
  test += "tests:\n- interval: 1m\n  input_series:\n";
  for (const std::string& line : lines(metrics)) {
    if (line.starts_with('#')) continue;
    const auto space = line.rfind(' ');
    test += "  - {series: " + quote(line.substr(0, space)) + ", values: " + line.substr(space + 1) + "+0x20}\n";
  }
  test += "  promql_expr_test:\n  - eval_time: 20m\n    expr: count by (alertname) (ALERTS{alertstate='firing'})\n";
  if (!alert.empty()) test += "    exp_samples: [{value: 1, labels: '{alertname=" + quote(alert) + "}'}]\n";
  const TempDir dir;
  write_file(dir.path("test.yml"), test);
  return run({"promtool", "test", "rules", dir.path("test.yml")});
}

// What `host` prints, under `wrapper`, once promtool has accepted it.
std::string metrics_of(const Host& host, const Strings& wrapper = {}) {
  const std::string metrics = run(concat(wrapper, host.command({"status", "--prometheus"}))).out;
  REQUIRE(metrics == containing("wxtoken_state "));
  CHECK(run({"promtool", "check", "metrics"}, {.input = metrics}) == succeeds_silently());
  return metrics;
}

TEST_CASE("an installation has the program, its pages, completions, units and examples, and no live config") {
  const TempDir prefix;
  install(prefix);

  CHECK(output_of({prefix.path("bin/wxtoken"), "--version"}) == containing("wxtoken "));
  for (const char* file :
       {"share/man/man1/wxtoken.1", "share/man/man5/wxtoken.toml.5", "share/bash-completion/completions/wxtoken",
        "share/zsh/site-functions/_wxtoken", "lib/systemd/system/wxtoken-refresh.timer",
        "share/doc/wxtoken/docs/deployment.md", "share/doc/wxtoken/examples/wxtoken.toml",
        "share/doc/wxtoken/examples/wxtoken.cron", "share/doc/wxtoken/examples/apps.d"}) {
    CHECK_MESSAGE(file_exists(prefix.path(file)), std::string(file));
  }
  CHECK_FALSE(file_exists(prefix.path("etc")));
}

TEST_CASE("systemd accepts the units and the user, and rates the sandbox as tight") {
  const TempDir prefix;
  install(prefix);
  const std::string units = prefix.path("lib/systemd/system/wxtoken-refresh");
  // systemd looks for a program without a path only in the system's directories.
  output_of({"sed", "-i", "s|^ExecStart=|&" + prefix.path("bin/") + "|", units + ".service"});

  CHECK(run({"systemd-analyze", "verify", "--man=no", units + ".service", units + ".timer"}) == succeeds_silently());
  CHECK(run({"systemd-analyze", "security", "--offline=true", "--threshold=20", units + ".service"}) == exits(0));
  CHECK(run({"systemd-sysusers", "--dry-run", "--root", prefix.path(), prefix.path("lib/sysusers.d/wxtoken.conf")}) ==
        exits(0));
}

TEST_CASE("promtool accepts the alert rules, and the metrics of an app with an awkward name") {
  const FakeIssuer issuer;
  const Host host("web", {});
  write_file(host.path(R"(apps.d/商城 "a\b".toml)"), app_keys(issuer.url()) + R"(tickets = ["jsapi"])");

  CHECK(run({"promtool", "check", "rules", source_path("etc/prometheus-alerts.yml")}) == exits(0));
  CHECK(metrics_of(host) == containing(R"(wxtoken_token_state{app="商城 \"a\\b\"",kind="jsapi"} 2)"));
}

TEST_CASE("each trouble in the real metrics fires its own alert, and health fires none") {
  const FakeIssuer issuer;
  RedisServer redis;
  const Host host("web", {redis.config(), issuer.app()});
  const Host mistaken("old", {redis.config(), issuer.app({.secret = "wrong"})});
  CHECK(fires_only("WxtokenNoToken", metrics_of(host)) == exits(0));

  REQUIRE(host.run({"refresh"}) == succeeds_silently());
  CHECK(fires_only("", metrics_of(host)) == exits(0));

  REQUIRE(mistaken.run({"refresh", "--now"}) == fails(77));
  CHECK(fires_only("WxtokenRenewalInTrouble", metrics_of(host)) == exits(0));

  REQUIRE(host.run({"refresh", "--now"}) == succeeds_silently());
  CHECK(fires_only("WxtokenHostFailing", metrics_of(host)) == exits(0));

  redis.stop();
  CHECK(fires_only("WxtokenRedisDown", metrics_of(host)) == exits(0));

  host.configure({"not TOML"});
  CHECK(fires_only("WxtokenStatusUnknown", metrics_of(host)) == exits(0));
  CHECK(fires_only("WxtokenMetricsStale", "wxtoken_status_timestamp_seconds 0") == exits(0));
}

TEST_CASE("a receiver that is not getting its alerts fires an alert in Prometheus") {
  const Host host("web", {"[[notify]]\nformat = 'json'\nurl_file = 'missing.url'\n"});

  CHECK(fires_only("WxtokenAlertsNotDelivered", metrics_of(host)) == exits(0));
}

TEST_CASE("a stopped timer fires a warning, and a critical alert in its place as the token's end nears") {
  const FakeIssuer issuer;
  const Host host("web", {issuer.app()});
  REQUIRE(host.run({"refresh"}) == succeeds_silently());

  CHECK(fires_only("WxtokenRenewalInTrouble", metrics_of(host, {"faketime", "-f", "+10m"})) == exits(0));
  CHECK(fires_only("WxtokenExpiringSoon", metrics_of(host, {"faketime", "-f", "+110m"})) == exits(0));
}

}  // namespace
}  // namespace wxtoken::test
