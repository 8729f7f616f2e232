// A third-party platform and its merchants, through each command.

#include <sys/stat.h>

#include "support/platform_scenario.hpp"

namespace wxtoken::test {
namespace {

constexpr const char* with_jsapi = "tickets = [\"jsapi\"]\n";

TEST_CASE("from nothing to a merchant's token and ticket, through nginx") {
  PlatformRules rules;
  SUBCASE("WeChat wants component_access_token") {}
  SUBCASE("WeChat wants access_token") { rules.token_parameter = "access_token"; }
  FakeIssuer issuer;
  FakePlatform wechat(issuer, rules);
  const RedisServer redis;
  const Host host("cron", {redis.config(), wechat.app() + with_jsapi});
  const Host reader("web", {redis.config(), wechat.reader_app()});
  const WebServer web(host);

  CHECK(host.run({"refresh"}) == fails(69, {"verify ticket", "/push/platform"}));
  CHECK(issuer.requests().empty());
  CHECK(web.send(push_request(sign_push(wechat.new_ticket()))).body == "success");
  CHECK(host.run({"authorize", "platform", "--link", "https://example.com/done?shop=1&a=b"}) ==
        prints(std::string("https://mp.weixin.qq.com/cgi-bin/componentloginpage?component_appid=") + platform_appid +
               "&pre_auth_code=preauthcode%40%40%401&redirect_uri=https%3A%2F%2Fexample.com%2Fdone%3Fshop%3D1%26a%3Db"
               "&auth_type=3"));
  CHECK(web.send(push_request(sign_push(wechat.authorize("wxa")))).body == "success");
  CHECK(host.run({"refresh"}) == succeeds_silently());

  const int issued = issuer.issued();
  CHECK(issuer.alive(reader.token({"platform"})));
  CHECK(issuer.alive(reader.token({"platform/wxa"})));
  CHECK(issuer.alive(reader.token({"platform/wxa", "--ticket", "jsapi"})));
  CHECK(Json(reader.token({"platform/wxa", "--json"})).text("/app") == "platform/wxa");
  CHECK(issuer.issued() == issued);
  CHECK(issuer.fetches() == 1);
}

TEST_CASE("a platform works on the embedded store") {
  FakeIssuer issuer;
  FakePlatform wechat(issuer);
  const Host host("alone", {wechat.app()});
  wechat.enrol("wxa");
  push(host, wechat.new_ticket());
  push(host, wechat.authorize("wxb"));

  CHECK(host.run({"refresh"}) == succeeds_silently());
  CHECK(issuer.alive(host.token({"platform/wxa"})));
  CHECK(issuer.alive(host.token({"platform/wxb"})));
  push(host, wechat.leave("wxa"));
  CHECK(host.run({"get", "platform/wxa"}) == fails(64, {"has left"}));
}

TEST_CASE("an existing platform moves over through the pages of the list, which the next tick does not read again") {
  PlatformFleet fleet({.page_size = 2});
  fleet.start_with({"wxa", "wxb", "wxc", "wxd", "wxe"});
  CHECK(fleet.issuer.count(Call::list) == 3);
  for (const char* merchant : {"wxa", "wxc", "wxe"}) CHECK(fleet.serves(merchant));

  const std::size_t requests = fleet.issuer.requests().size();
  fleet.wechat.enrol("wxf");
  CHECK(fleet.cron.run({"refresh"}) == succeeds_silently());
  CHECK(fleet.issuer.requests().size() == requests);

  SUBCASE("--now") { CHECK(fleet.cron.run({"refresh", "--now"}) == succeeds_silently()); }
  SUBCASE("an hour later") {
    const std::string key = fleet.redis.keys("wxtoken:platform:*:progress").at(0);
    const Json progress(fleet.redis.command({"GET", key}));
    fleet.redis.command(
        {"SET", key, progress.with("/listed_at", std::to_string(progress.number("/listed_at") - 3600'000))});
    CHECK(fleet.cron.run({"refresh", "--dry-run"}).out == containing("would read the list"));
    CHECK(fleet.cron.run({"refresh"}) == succeeds_silently());
  }
  CHECK(fleet.serves("wxf"));
  CHECK(fleet.issuer.count(Call::merchant_token) == 6);
}

TEST_CASE("a merchant can be named wherever an app can") {
  PlatformFleet fleet;
  fleet.start_with({"wxa", "wxb"});
  const Host& cron = fleet.cron;
  const std::string token = cron.token({"platform/wxa"});
  const std::string other = cron.token({"platform/wxb"});

  CHECK(cron.token({std::string(platform_appid) + "/wxa"}) == token);
  CHECK(Json(cron.run({"api", "--app", "platform/wxa", "/cgi-bin/echo"}).out).text("/target") ==
        "/cgi-bin/echo?access_token=" + token);
  CHECK(cron.run({"api", "--app", "platform", "/cgi-bin/echo"}).out == containing("component_access_token="));
  CHECK(cron.run({"doctor", "platform/wxa"}).out == containing("platform/wxa: the stored token works"));
  CHECK(cron.run({"doctor"}).out == containing("merchants: 2"));
  const Json status(cron.run({"status", "--json", "platform/wxa"}).out);
  CHECK(status.size("/apps") == 1);
  CHECK(status.text("/apps/0/app") == "platform/wxa");
  CHECK(cron.run({"status", "--history", "platform/wxa"}).out == containing("renewed"));

  CHECK(cron.run({"refresh", "--force", "--dry-run", "platform/wxa"}).out == containing("would fetch (forced)"));
  CHECK(cron.run({"refresh", "--force", "platform/wxa"}).out == containing("platform/wxa: replaced"));
  CHECK(cron.token({"platform/wxa"}) != token);
  CHECK(cron.token({"platform/wxb"}) == other);

  CHECK(cron.run({"lock", "--app", "platform/wxa"}) == exits(0));
  CHECK(cron.run({"status", "--locks"}).out == containing("--app platform/wxa"));
  fleet.mark_dead("wxa");
  fleet.mark_dead("wxb");
  CHECK(cron.run({"refresh", "platform/wxa"}) == fails(75, {"platform/wxa", "paused"}));
  CHECK(cron.run({"refresh", "platform/wxb"}) == succeeds_silently());
  CHECK(fleet.issuer.fetches() == 1);
}

TEST_CASE("a name that is no merchant's is exit 64, with or without the secret") {
  PlatformFleet fleet({}, "\n" + app_config("http://127.0.0.1:1"));
  fleet.wechat.enrol("wxa");
  REQUIRE(fleet.cron.run({"refresh", "platform"}) == succeeds_silently());
  const std::size_t requests = fleet.issuer.requests().size();

  for (const Host* host : {&fleet.cron, &fleet.web}) {
    for (const Strings& command : std::vector<Strings>{{"get"},
                                                       {"get", "--ticket", "jsapi"},
                                                       {"api", "/cgi-bin/echo", "--app"},
                                                       {"refresh"},
                                                       {"refresh", "--force"},
                                                       {"lock", "--app"}}) {
      CHECK(host->run(concat(command, {"platform/wxnobody"})) == fails(64, {"platform/wxnobody", "unknown merchant"}));
    }
    CHECK(host->run({"doctor", "platform/wxnobody"}) == exits(64));
    for (const char* name : {"platform/", "platform/../shop", "platform/wxa/jsapi", "platform/*", "/wxa"}) {
      CHECK(host->run({"get", name}) == fails(64, {"unknown app"}));
    }
  }
  CHECK(fleet.cron.run({"get", "shop/wxa"}) == fails(64, {"no platform"}));
  CHECK(fleet.cron.run({"get", "platform", "--ticket", "jsapi"}) == fails(64, {"platform/APPID"}));
  CHECK(fleet.issuer.requests().size() == requests);
  CHECK(fleet.redis.keys("*wxnobody*").empty());
}

TEST_CASE("a merchant's warm get reads one key") {
  PlatformFleet fleet;
  fleet.start_with({"wxa"});
  fleet.redis.command({"CONFIG", "RESETSTAT"});

  CHECK(fleet.issuer.alive(fleet.cron.token({"platform/wxa"})));
  CHECK(fleet.redis.command({"INFO", "commandstats"}) == containing("cmdstat_get:calls=1,"));
}

TEST_CASE("authorize exchanges a code from stdin once, although it also comes by push") {
  PlatformFleet fleet;
  const std::string event = fleet.wechat.authorize("wxa");
  const RunOptions code{.input = fleet.wechat.latest_code() + "\n"};

  CHECK(fleet.cron.run({"authorize", "platform", "-"}, code) == prints("platform/wxa"));
  CHECK(fleet.serves("wxa"));
  push(fleet.cron, event);
  CHECK(fleet.cron.run({"refresh"}) == succeeds_silently());
  CHECK(fleet.cron.run({"authorize", "platform", "-"}, code) == prints("platform/wxa"));
  CHECK(fleet.issuer.count(Call::code) == 1);
  CHECK(fleet.issuer.count(Call::merchant_token) == 1);
}

TEST_CASE("authorize fetches the new merchant's tickets too, so status stays ok") {
  PlatformFleet fleet({}, with_jsapi);
  fleet.start_with({});
  fleet.wechat.authorize("wxa");

  REQUIRE(fleet.cron.run({"authorize", "platform", "-"}, {.input = fleet.wechat.latest_code()}) == exits(0));

  CHECK(fleet.cron.run({"status"}) == exits(0));
}

TEST_CASE("a browser that reloads the redirect does not get past the backoff of its code") {
  PlatformFleet fleet;
  fleet.start_with({});
  fleet.wechat.authorize("wxa");
  fleet.issuer.fail(Call::code, wechat_error(-1));

  for (int reload = 0; reload < 6; ++reload) {
    CHECK(fleet.cron.run({"authorize", "platform", "-"}, {.input = fleet.wechat.latest_code()}) ==
          fails(69, {"the code is stored"}));
  }

  CHECK(fleet.issuer.count(Call::code) == 3);
}

TEST_CASE("a flood of false codes is cut off, and a code that has come by push still gets through") {
  PlatformFleet fleet;
  fleet.start_with({});
  const auto authorize = [&](const std::string& code) {
    return fleet.cron.run({"authorize", "platform", "-"}, {.input = code});
  };
  for (int i = 0; i < 50; ++i) REQUIRE(authorize("false" + std::to_string(i)) == fails(77));

  CHECK(authorize("one-more") == fails(69, {"50 codes", "not stored"}));
  CHECK(fleet.issuer.count(Call::code) == 50);
  CHECK(fleet.redis.dump() != containing("one-more"));
  CHECK(fleet.web.run({"status"}) == exits(1));
  push(fleet.cron, fleet.wechat.authorize("wxa"));
  CHECK(authorize(fleet.wechat.latest_code()) == prints("platform/wxa"));
}

TEST_CASE("a merchant whose return was pushed to another host is not told to authorise again") {
  PlatformFleet fleet;
  const Host gateway("gateway", {fleet.redis.config(), fleet.wechat.gateway_app()});
  fleet.start_with({"wxa"});
  push(fleet.cron, fleet.wechat.leave("wxa", 5s));
  push(gateway, fleet.wechat.authorize("wxa"));

  CHECK(fleet.cron.run({"get", "platform/wxa"}) == fails(64, {"it has authorised the platform"}));
}

TEST_CASE("authorize finds the code in what the redirect brings") {
  PlatformFleet fleet;
  int serial = 0;
  for (const auto& [before, after] : std::map<std::string, std::string>{
           {"", ""},
           {"auth_code=", ""},
           {"https://example.com/done?pre_auth_code=1&auth_code=", "&expires_in=600#top"}}) {
    for (const char* at_signs : {"@@@", "%40%40%40"}) {
      const std::string merchant = "wx" + std::to_string(++serial);
      fleet.wechat.authorize(merchant);
      std::string code = fleet.wechat.latest_code();
      code.replace(code.find("@@@"), 3, at_signs);
      CHECK(fleet.cron.run({"authorize", "platform", "-"}, {.input = join({before, code, after}, "")}) ==
            prints("platform/" + merchant));
    }
  }
}

TEST_CASE("authorize refuses bad input in one line that does not repeat it") {
  PlatformFleet fleet;
  const Host& cron = fleet.cron;
  const Strings from_stdin{"authorize", "platform", "-"};

  CHECK(cron.run({"authorize", "platform"}) == fails(64, {"--link"}));
  CHECK(cron.run({"authorize", "platform", "--link", "example.com"}) == fails(64, {"URL"}));
  CHECK(cron.run({"authorize", "platform/wxa", "-"}) == fails(64));
  CHECK(cron.run(from_stdin) == fails(64, {"stdin"}));
  CHECK(cron.run(from_stdin, {.input = "two words"}) == fails(64, {"stdin"}));
  for (const char* no_code : {"https://example.com/done", "shop=1&expires_in=600", "auth_code=&expires_in=600"}) {
    CHECK(cron.run(from_stdin, {.input = no_code}) == fails(64, {"no code"}));
  }
  CHECK(fleet.web.run(from_stdin, {.input = "code"}) == fails(78, {"secret"}));
  const Result as_argument = cron.run({"authorize", "platform", "mycode"});
  CHECK(as_argument == fails(64, {"pipe"}));
  CHECK(as_argument.err != containing("mycode"));
  CHECK(cron.run(from_stdin, {.input = "mycode"}) == fails(77, {"61009"}));
}

TEST_CASE("status sums up healthy merchants in one row, and shows the others") {
  PlatformFleet fleet({}, with_jsapi);
  fleet.start_with({"wxa", "wxb", "wxc"});

  for (const Host* host : {&fleet.cron, &fleet.web}) {
    const Result status = host->run({"status"});
    CHECK(status == exits(0));
    CHECK(status.out == containing("platform/*"));
    CHECK(status.out == containing("3 merchants"));
    CHECK(status.out != containing("wxb"));
    CHECK(host->run({"status", "platform/*"}).out == containing("3 merchants"));
  }
  fleet.mark_dead("wxb");
  const Result status = fleet.web.run({"status"});
  CHECK(status == exits(2));
  CHECK(status.out == containing("2 merchants"));
  CHECK(status.out == containing("platform/wxb"));
  const Json json(fleet.cron.run({"status", "--json"}).out);
  CHECK(json.number("/apps/0/merchants/total") == 3);
  CHECK(json.number("/apps/0/merchants/healthy") == 2);
  CHECK(json.text("/apps/1/app") == "platform/wxb");
  CHECK(json.text("/apps/1/tickets/0/ticket") == "jsapi");
  CHECK(fleet.web.run({"status", "--prometheus"}).out ==
        containing(R"(wxtoken_token_state{app="platform/wxb",kind="access_token"} 2)"));
}

TEST_CASE("status warns on every host when pushes have stopped, and refresh --now asks for them") {
  FakeIssuer issuer;
  FakePlatform wechat(issuer);
  const RedisServer redis;
  const Host cron("cron", {redis.config(), wechat.app()});
  const Host web("web", {redis.config(), wechat.reader_app()});
  CHECK(web.run({"status", "--json"}).out == containing("no push"));
  push(cron, wechat.new_ticket(2h));
  CHECK(cron.run({"refresh"}) == succeeds_silently());

  for (const Host* host : {&cron, &web}) {
    const Result status = host->run({"status", "--json"});
    CHECK(status == exits(1));
    CHECK(Json(status.out).text("/apps/0/problem") == containing("pushes have stopped"));
    CHECK(Json(status.out).text("/apps/0/problem") == containing("ends in 9h59m"));
  }
  CHECK(issuer.count(Call::api) == 0);
  CHECK(cron.run({"refresh", "--now"}) == succeeds_silently());
  CHECK(issuer.requests(Call::api).at(0).path == "/cgi-bin/component/api_start_push_ticket");
  push(cron, wechat.new_ticket(20min));
  CHECK(web.run({"status"}) == exits(0));
}

TEST_CASE("before the first push, each command names that as the cause") {
  FakeIssuer issuer;
  const FakePlatform wechat(issuer);
  const RedisServer redis;
  const Host cron("cron", {redis.config(), wechat.app()});
  const Host web("web", {redis.config(), wechat.reader_app()});
  const Strings advice{"no push has brought a verify ticket yet", "/push/platform", "refresh --now"};

  CHECK(cron.run({"refresh"}) == fails(69, advice));
  for (const Host* host : {&cron, &web}) {
    CHECK(host->run({"get", "platform"}) == fails(69, advice));
    CHECK(host->run({"get", "platform/wxa"}) == fails(64, advice));
    const std::string problem = Json(host->run({"status", "--json"}).out).text("/apps/0/problem");
    for (const std::string& words : advice) CHECK(problem == containing(words));
  }
  CHECK(issuer.requests().empty());
  for (const Host* host : {&cron, &web}) {
    const std::string checks = host->run({"doctor"}).out;
    CHECK(checks == containing("app platform: no push has brought"));
    CHECK(checks != containing("no token is stored"));
  }

  CHECK(cron.run({"refresh", "--now"}) == fails(69, {"verify ticket", "has now been asked", "10 minutes"}));
  issuer.fail(Call::api, wechat_error(61004));
  CHECK(cron.run({"refresh", "--now"}) == fails(77, {"verify ticket", "61004", "allow-list"}));
}

TEST_CASE("refresh tokens, codes and verify tickets are in no output, and nowhere that a reader can look") {
  PlatformFleet fleet;
  fleet.start_with({"wxa"});
  std::string seen = run_cgi(fleet.cron, push_request(sign_push(fleet.wechat.authorize("wxb")))).err;
  fleet.wechat.enrol("wxa");
  fleet.mark_dead("wxa");
  fleet.issuer.fail(Call::code, error_reply(-1, "cannot use " + fleet.wechat.latest_code()), 1);
  fleet.issuer.fail(Call::list, wechat_error(-1), 1);

  for (const Strings& command : std::vector<Strings>{{"refresh", "--dry-run"},
                                                     {"refresh"},
                                                     {"status"},
                                                     {"status", "--json"},
                                                     {"status", "--history"},
                                                     {"doctor"},
                                                     {"refresh", "--now"}}) {
    const Result result = fleet.cron.run(concat({"-v"}, command));
    seen += result.out + result.err;
  }
  REQUIRE(seen == containing("61023"));
  for (const std::string& key : fleet.redis.keys("wxtoken:*")) seen += fleet.redis.command({"GET", key});
  for (const std::string& file : files_under(fleet.cron.state_dir())) {
    struct stat status{};
    REQUIRE(::stat(file.c_str(), &status) == 0);
    if (file.ends_with(".secret")) CHECK((status.st_mode & 077U) == 0);
    if (!file.ends_with(".secret")) seen += read_file(file);
  }
  for (const std::string& secret : fleet.wechat.secrets()) CHECK(seen != containing(secret));
  for (const std::string& key : fleet.redis.keys("wxtoken-secret:*")) CHECK(fleet.redis.command({"TTL", key}) == "-1");
}

TEST_CASE("the documented reader lists merchants and gets their tokens") {
  FakeIssuer issuer;
  FakePlatform wechat(issuer);
  RedisServer redis;
  admit_documented_users(redis);
  const Host cron("cron", {redis.config() + as_writer(), wechat.app()});
  const Host web("web", {redis.config() + as_reader(), wechat.reader_app()});
  wechat.enrol("wxa");
  push(cron, wechat.new_ticket());

  CHECK(cron.run({"refresh"}) == succeeds_silently());
  CHECK(web.run({"refresh"}) == succeeds_silently());
  CHECK(issuer.alive(web.token({"platform/wxa"})));
  CHECK(web.run({"status"}).out == containing("1 merchant"));
  CHECK(web.run({"get", "platform/wxb"}) == fails(64));
}

}  // namespace
}  // namespace wxtoken::test
