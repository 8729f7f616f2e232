// What a person sees: the tables of `status`, colour, the progress of `refresh`, and help with a mistake.

#include <algorithm>

#include "support/scenario.hpp"
#include "support/terminal.hpp"

namespace wxtoken::test {
namespace {

// Of ASCII and Chinese, in which a character's three bytes take two columns.
std::size_t width(const std::string& text) {
  const auto wide = std::ranges::count_if(text, [](unsigned char byte) { return byte >= 0xe0; });
  return text.size() - static_cast<std::size_t>(wide);
}

std::string line_with(const std::string& text, const std::string& part) {
  const Strings all = lines(text);
  const auto found = std::ranges::find_if(all, [&](const std::string& line) { return contains(line, part); });
  REQUIRE_MESSAGE((found != all.end()), "no line has ", part, " in\n", text);
  return *found;
}

std::size_t column_of(const std::string& part, const std::string& line) {
  return width(line.substr(0, line.find(part)));
}

// With each line break and its indent as one space.
std::string unwrapped(std::string text) {
  std::ranges::replace(text, '\n', ' ');
  text.erase(std::ranges::unique(text, [](char a, char b) { return a == ' ' && b == ' '; }).begin(), text.end());
  return text;
}

std::string screen_of(const Strings& argv) {
  Terminal terminal;
  const Result result = terminal.start(concat({"sh", "-c", R"("$@"; echo END)", "sh"}, argv)).wait();
  REQUIRE(result == exits(0));
  terminal.expect("END");
  return terminal.screen();
}

TEST_CASE("tables line up and fit 100 columns with long Chinese names, and keep times and ticket types") {
  const FakeIssuer issuer;
  const std::string name = "华东旗舰店会员服务号华东旗舰店会员服务号华东旗舰店会员服务号";
  const Host host("orders-canary-in-the-second-region-7d9c6b5f4d-x2x7q", {issuer.app()});
  write_file(host.path("apps.d/" + name + ".toml"),
             app_keys(issuer.url(), {.appid = "wx2"}) + R"(tickets = ["jsapi"])");
  REQUIRE(host.run({"refresh", "--trace", "0123456789abcdef"}) == succeeds_silently());

  const std::string table = host.run({"status"}).out;
  const std::string history = host.run({"status", "--history"}).out;

  for (const std::string& line : lines(table + history)) CHECK_MESSAGE(width(line) <= 100, line);
  for (const char* row : {"shop", "华东", "/jsapi"}) {
    CHECK(column_of("ok ", line_with(table, row)) == column_of("STATE", line_with(table, "STATE")));
    CHECK(column_of("renewed", line_with(history, row)) == column_of("EVENT", line_with(history, "EVENT")));
    for (const char* part : {" +0000  ", "x2x7q", "0123456789abcdef"})
      CHECK(line_with(history, row) == containing(part));
  }
}

TEST_CASE("among many apps the worst comes first, and a count comes last") {
  const FakeIssuer issuer;
  Strings apps;
  for (int i = 0; i < 11; ++i) {
    apps.push_back(issuer.app({.name = "app" + std::to_string(i), .appid = "wx" + std::to_string(i)}));
  }
  apps.push_back(issuer.app({.name = "zoo", .secret = "wrong"}));
  const Host host("web", apps);
  REQUIRE(host.run({"refresh"}) == fails(77));

  const std::string table = host.run({"status"}).out;

  CHECK(table == containing("LOCK\nzoo "));
  CHECK(lines(table).back() == "1 critical, 11 ok");
}

TEST_CASE("colour is for a terminal, unless NO_COLOR or TERM says otherwise") {
  const FakeIssuer issuer;
  const Host host("web", {issuer.app(), issuer.app({.name = "blog", .appid = "wx2"})});
  REQUIRE(host.run({"refresh", "shop"}) == succeeds_silently());

  CHECK(screen_of(host.command({"status"})) == containing("\x1b[31mcritical\x1b[0m"));
  for (const Strings& args : {Strings{"status"}, {"status", "--history"}, {"doctor"}}) {
    CHECK(screen_of(host.command(args)) == containing("\x1b[32m"));
    CHECK(screen_of(concat({"env", "NO_COLOR=1"}, host.command(args))) != containing("\x1b"));
    CHECK(screen_of(concat({"env", "TERM=dumb"}, host.command(args))) != containing("\x1b"));
    CHECK(host.run(args).out != containing("\x1b"));
  }
  CHECK(screen_of(host.command({"status", "--json"})) != containing("\x1b"));
}

TEST_CASE("a stopped timer is a warning long before the token expires") {
  const FakeIssuer issuer;
  const Host host("web", {issuer.app()});
  REQUIRE(host.run({"refresh"}) == succeeds_silently());
  const auto status_after = [&](const char* time) {
    return run(concat({"faketime", "-f", time}, host.command({"status"})));
  };

  CHECK(status_after("+2m") == exits(0));
  const Result stopped = status_after("+5m");
  CHECK(stopped == exits(1));
  CHECK(unwrapped(stopped.out) == containing("shop [timer] the issuer was last asked 5m"));
  const Result expired = status_after("+3h");
  CHECK(expired == exits(2));
  CHECK(expired.out == containing("shop [timer] the token expired 1h"));
}

TEST_CASE("status names the part that fails: config, network, issuer or lock") {
  const FakeIssuer issuer;
  const Host host("web", {issuer.app({.name = "a", .appid = "wx1", .secret = ""}) + setting("secret_file", "a.secret"),
                          app_config("http://" + loopback(free_port()), {.name = "b", .appid = "wx2"}),
                          issuer.app({.name = "c", .appid = "wx3", .secret = "wrong"}), issuer.app({.name = "d"})});
  REQUIRE(host.run({"refresh", "a", "b", "c"}) == exits(78));
  REQUIRE(host.run({"lock", "--app", "d", "--desc", "moving Redis"}) == exits(0));

  const std::string text = unwrapped(host.run({"status"}).out);

  for (const char* part :
       {"a [config]", "a.secret", "b [network]", "c [issuer]", "40125", "d [lock]", "moving Redis"}) {
    CHECK(text == containing(part));
  }
}

TEST_CASE("with Redis down or frozen, status says so and shows this host's copies") {
  const FakeIssuer issuer;
  RedisServer redis;
  const Host host("web", {redis.config(), issuer.app()});
  REQUIRE(host.run({"refresh"}) == succeeds_silently());
  const std::string store = redis_config(redis.url(), "1s");
  host.configure({store, issuer.app()});
  SUBCASE("down") { redis.stop(); }
  SUBCASE("frozen") { redis.pause(); }

  const Result result = host.run({"status"}, {.timeout = 20s});
  CHECK(result == exits(1));
  CHECK(line_with(result.out, "DOWN") == containing(redis.address()));
  CHECK(line_with(result.out, "shop") == containing("1h59m"));

  host.configure({store, "[fallback]\n" + setting("strategy", "fail"), issuer.app()});
  const Json json(host.run({"status", "--json"}).out);
  CHECK_FALSE(json.boolean("/store/reachable"));
  CHECK(json.text("/state") == "critical");
  CHECK(json.text("/apps/0/problem") == containing("keeps no copy"));
}

TEST_CASE("the history shows every host's renewals and failures, with reason and trace id") {
  FakeIssuer issuer;
  const RedisServer redis;
  const Host first("cron-1", {redis.config(), issuer.app()});
  const Host second("cron-2", {redis.config(), issuer.app()});
  const std::string long_trace = "4bf92f3577b34da6a3ce929d0e0e4736";
  CHECK(first.run({"status", "--history"}) == prints("no renewal or failure is recorded"));
  issuer.fail(Call::token, wechat_error(40164), 1);
  REQUIRE(first.run({"refresh", "--trace", long_trace}) == fails(77));
  REQUIRE(second.run({"refresh", "--trace", "tick-7"}) == succeeds_silently());

  const std::string text = first.run({"status", "--history"}).out;
  CHECK(line_with(text, "failed") == containing("cron-1"));
  for (const char* part : {"cron-2", "missing", "tick-7"}) CHECK(line_with(text, "renewed") == containing(part));
  for (const char* part : {long_trace.c_str(), "40164", issuer_rid}) CHECK(text == containing(part));

  const Json json(first.run({"status", "--history", "--json"}).out);
  CHECK(json.size("/history") == 2);
  CHECK(json.text("/history/0/errcode") == "40164");
  CHECK(json.text("/history/1/trace") == "tick-7");
}

TEST_CASE("status --json still answers when the config is bad") {
  const Host host("web", {"not TOML"});

  const Json json(host.run({"status", "--json"}).out);

  CHECK(json.text("/state") == "unknown");
  CHECK(json.text("/error") == containing("wxtoken.toml:"));
}

TEST_CASE("on a terminal a slow refresh counts apps, gives way to an error, and cleans up") {
  FakeIssuer fast;
  FakeIssuer slow;
  const Host host("web",
                  {http_config("60s"), fast.app(), slow.app({.name = "blog", .appid = "wx2", .secret = "wrong"})});
  fast.hold_reply(Call::token);
  slow.hold_reply(Call::token);
  Terminal terminal;
  const Process refresh =
      terminal.start(concat({"sh", "-c", R"("$@"; echo "exit $?")", "sh"}, host.command({"refresh"})));

  terminal.expect("\rrefreshing: ");
  fast.release();
  terminal.expect("\rrefreshing: 1/2 apps");
  slow.release();
  terminal.expect("exit 77");

  CHECK(terminal.screen() == containing("\r\x1b[Kwxtoken: blog: "));
  CHECK(terminal.screen() != containing("s\x1b[Kexit"));
}

TEST_CASE("under cron a slow refresh is silent") {
  FakeIssuer issuer;
  issuer.delay(1200ms);

  CHECK(Host("web", {issuer.app()}).run({"refresh"}, {.bare = true}) == succeeds_silently());
  CHECK(issuer.fetches() == 1);
}

TEST_CASE("a mistyped command, option or app gets a suggestion") {
  const FakeIssuer issuer;
  const Host host("web", {issuer.app()});

  CHECK(host.run({"stauts"}) == fails(64, {"did you mean `status`?"}));
  CHECK(host.run({"status", "--histroy"}) == fails(64, {"did you mean `--history`?"}));
  CHECK(host.run({"get", "shpo"}) == fails(64, {"did you mean `shop`?"}));
  CHECK(host.run({"lock", "import", "./import.sh"}) == fails(64, {"after --", "wxtoken lock --help"}));
}

}  // namespace
}  // namespace wxtoken::test
