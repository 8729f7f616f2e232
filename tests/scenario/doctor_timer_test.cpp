// `doctor` knows of the timer only what the ticks have noted.

#include "support/both_stores.hpp"
#include "support/scenario.hpp"
#include "support/terminal.hpp"
#include "support/time_travel.hpp"

namespace wxtoken::test {
namespace {

TEST_CASE("no tick yet is a warning, a recent one is fine, and a timer that has stopped fails") {
  const FakeIssuer issuer;
  const Host host("cron", {issuer.app()});
  const Result before = host.run({"doctor"});
  CHECK(before == exits(0));
  CHECK(before.out == containing("warning  timer"));

  REQUIRE(host.run({"refresh"}) == succeeds_silently());
  CHECK(run_at("+1m", host, {"doctor"}).out == containing("ok       timer"));

  const Result stopped = run_at("+10m", host, {"doctor"});
  CHECK(stopped == exits(1));
  CHECK(stopped.out == containing("FAILED   timer: it has stopped"));
}

TEST_CASE("a secret_env that only the admin's shell has fails the timer's check") {
  on_both_stores([](const std::string& store) {
    const FakeIssuer issuer;
    const Host host("cron", {store, issuer.app({.secret = ""}) + setting("secret_env", "SHOP_SECRET")});
    const RunOptions shell{.env = {{"SHOP_SECRET", app_secret}}};
    REQUIRE(host.run({"refresh"}) == exits(78));

    const Result doctor = host.run({"doctor"}, shell);
    CHECK(doctor == exits(1));
    CHECK(doctor.out == containing("FAILED   timer"));
    CHECK(doctor.out == containing("SHOP_SECRET"));

    REQUIRE(host.run({"refresh"}, shell) == succeeds_silently());
    CHECK(host.run({"doctor"}, shell) == exits(0));
  });
}

TEST_CASE("a dry run, a forced refresh and a run at a terminal are not taken for the timer") {
  const FakeIssuer issuer;
  const Host host("cron", {issuer.app()});
  const Terminal terminal;
  REQUIRE(host.run({"refresh", "--dry-run"}) == exits(0));
  REQUIRE(host.run({"refresh", "--force"}) == exits(0));
  REQUIRE(terminal.start(host.command({"refresh"})).wait() == exits(0));

  CHECK(host.run({"doctor"}).out == containing("warning  timer"));
}

}  // namespace
}  // namespace wxtoken::test
