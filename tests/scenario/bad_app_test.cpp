// One app's faulty or copied config stops that app, and nothing else.

#include <filesystem>

#include "support/scenario.hpp"

namespace wxtoken::test {
namespace {

App blog() { return {.name = "blog", .appid = "wx00000000000000aa"}; }

std::string publishing_to(const std::string& key) { return "publish = [{ key = " + quote(key) + " }]\n"; }

TEST_CASE("a fault in one app's table stops only that app") {
  for (const std::string fault :
       {"secrte = 'x'", "renew_every = 'soon'", "tickets = ['none']", "publish = [{ key = 'k' }]"}) {
    CAPTURE(fault);
    const FakeIssuer issuer;
    const Host host("web", {issuer.app(blog()) + fault, issuer.app()});
    const std::string key = fault.substr(0, fault.find(' '));

    CHECK(host.run({"refresh"}) == fails(78, {"wxtoken.toml:", key}));
    CHECK(issuer.fetches() == 1);
    CHECK(host.run({"refresh", "shop"}) == succeeds_silently());
    CHECK(host.run({"get", "shop"}) == prints(issuer.latest()));
    CHECK(host.run({"get", "blog"}) == fails(78, {"wxtoken.toml:", key}));
    CHECK(host.run({"lock", "import", "--", "echo", "ran"}) == prints("ran"));
  }
}

TEST_CASE("a line that is not TOML stops only its app, if it plainly is that app's") {
  const FakeIssuer issuer;
  const Host host("web", {});
  for (const auto& [name, tables] : std::vector<std::pair<std::string, std::string>>{
           {"blog", issuer.app(blog()) + "renew_every = 5m"},
           {"blog", issuer.app(blog()) + "appid = 'again'\noverlap = “1m”"},
           {"blog", issuer.app(blog()) + "publish = [\n{ sdk = wxjava },\n]"},
           {"blog", issuer.app(blog()) + issuer.app(blog())},
           {"博客", "[apps.博客]\n" + app_keys(issuer.url(), blog())}}) {
    host.configure({issuer.app(), tables});

    CHECK(host.run({"refresh"}) == fails(78, {"wxtoken.toml:", "bad TOML"}));
    CHECK(host.run({"get", name}) == fails(78, {"wxtoken.toml:", "bad TOML"}));
    CHECK(host.run({"get", "shop"}) == prints(issuer.latest()));
    CHECK(host.run({"lock", "import", "--", "echo", "ran"}) == prints("ran"));
  }
  CHECK(issuer.fetches() == 1);
}

TEST_CASE("a broken [redis] heading below an app never leaves a lock on this host alone") {
  const FakeIssuer issuer;
  for (const std::string heading :
       {"redis]", "[redis", "【redis】", "renew_every = 5m\nredis]", "tickets = [\n[redis]"}) {
    const Host host("web", {issuer.app(), heading, setting("url", "redis://" + loopback(free_port()))});
    CHECK(host.run({"lock", "import"}) == fails(78, {"bad TOML"}));
  }
}

TEST_CASE("status reports a faulty app, and shows the others") {
  const FakeIssuer issuer;
  const Host host("web", {issuer.app(blog()) + "secrte = 'x'", issuer.app()});
  REQUIRE(host.run({"refresh"}) == exits(78));

  const Result status = host.run({"status"});

  CHECK(status != exits(0));
  CHECK(status.out == containing("shop"));
  CHECK(status.out + status.err == containing("`secrte`"));
  CHECK(host.run({"status", "shop"}) == exits(0));
  CHECK(host.run({"status", "--locks"}).out == containing("no lock is held"));
}

TEST_CASE("doctor reports a faulty app, and checks the others") {
  const FakeIssuer issuer;
  const Host host("web", {issuer.app(blog()) + "secrte = 'x'", issuer.app()});
  REQUIRE(host.run({"refresh", "shop"}) == exits(0));

  const Result doctor = host.run({"doctor"});

  CHECK(doctor == exits(1));
  CHECK(doctor.out == containing("`secrte`"));
  CHECK(doctor.out == containing("shop"));
  CHECK(host.run({"doctor", "shop"}).out != containing("`secrte`"));
}

TEST_CASE("a file that was copied in apps.d is reported, and its original is renewed") {
  const FakeIssuer issuer;
  RedisServer redis;
  const Host host("cron", {redis.config(), issuer.app(blog())});
  const std::string original = host.path("apps.d/shop.toml");
  write_file(original, app_keys(issuer.url()) + publishing_to("token"));
  std::filesystem::last_write_time(original, std::filesystem::last_write_time(original) - 1h);
  std::string copy = read_file(original);
  SUBCASE("as it is") {}
  SUBCASE("with another secret") { copy = app_keys(issuer.url(), {.secret = "of-a-new-app"}) + publishing_to("token"); }
  write_file(host.path("apps.d/copy of shop.toml"), copy);

  CHECK(host.run({"refresh"}) == fails(78, {"copy of shop.toml", "same identity", "`shop`"}));

  CHECK(issuer.issued() == 2);
  CHECK(host.run({"get", "shop"}) == prints(redis.command({"GET", "token"})));
  CHECK(host.run({"refresh", "shop"}) == succeeds_silently());
}

TEST_CASE("of two apps with one identity, the one with the secret is renewed") {
  const FakeIssuer issuer;
  const Host host("cron", {issuer.app({.name = "reader", .secret = ""}), issuer.app()});

  CHECK(host.run({"refresh"}) == fails(78, {"`reader` is left out"}));

  CHECK(issuer.fetches() == 1);
  CHECK(host.run({"get"}) == prints(issuer.latest()));
}

TEST_CASE("a file with the name of an app in the main file is reported and left out") {
  const FakeIssuer issuer;
  const Host host("cron", {issuer.app()});
  write_file(host.path("apps.d/shop.toml"), app_keys(issuer.url(), {.secret = "outdated"}));

  CHECK(host.run({"refresh"}) == fails(78, {"apps.d/shop.toml", "also defined"}));

  CHECK(issuer.fetches() == 1);
  CHECK(host.run({"get", "shop"}) == prints(issuer.latest()));
}

TEST_CASE("two apps that publish to one key are refused also when only one is named") {
  const FakeIssuer issuer;
  RedisServer redis;
  const Host host("cron", {redis.config()});
  const std::string key = publishing_to("token");
  SUBCASE("in the main file") { host.configure({redis.config(), issuer.app() + key, issuer.app(blog()) + key}); }
  SUBCASE("in apps.d") {
    write_file(host.path("apps.d/shop.toml"), app_keys(issuer.url()) + key);
    write_file(host.path("apps.d/blog.toml"), app_keys(issuer.url(), blog()) + key);
  }

  CHECK(issuer.alive(host.token({"blog"})));
  CHECK(host.run({"refresh", "shop"}) == fails(78, {"token", "`blog`"}));
  CHECK(host.run({"refresh", "blog"}) == fails(78, {"token", "`shop`"}));

  CHECK(redis.keys("token").empty());
  CHECK(issuer.issued() == 2);
}

TEST_CASE("a warm get of an app that publishes opens no other file in apps.d") {
  const FakeIssuer issuer;
  const RedisServer redis;
  const Host host("web", {redis.config(), issuer.app() + publishing_to("token")});
  const std::string token = host.token();
  std::filesystem::create_directory(host.path("apps.d"));
  const std::string pipe = host.path("apps.d/blog.toml");
  output_of({"mkfifo", pipe});
  // This ends only once someone opens the pipe.
  const Process writer({"cp", "/dev/null", pipe});

  CHECK(host.run({"get", "shop"}) == prints(token));
  CHECK(writer.running());
}

TEST_CASE("an appid names its app, if only one has it") {
  const FakeIssuer issuer;
  const Host host("web", {issuer.app()});
  write_file(host.path("apps.d/blog.toml"), app_keys(issuer.url(), blog()));

  CHECK(Json(host.token({"--json", shop_appid})).text("/app") == "shop");
  CHECK(Json(host.token({"--json", blog().appid})).text("/app") == "blog");
  CHECK(host.run({"refresh", shop_appid}) == succeeds_silently());
  CHECK(host.run({"get", "wx00000000000000bb"}) == fails(64, {"unknown app"}));

  // Its agent is missing, but it is still one of two.
  write_file(host.path("apps.d/crm.toml"), app_keys(issuer.url(), {.provider = "wecom"}));
  CHECK(host.run({"get", shop_appid}) == fails(64, {"several apps", "shop", "crm"}));
}

}  // namespace
}  // namespace wxtoken::test
