// [clients.NAME]: keys, merchants, faulty clients, and what `doctor` says of them.

#include <sys/stat.h>

#include "support/platform_scenario.hpp"

namespace wxtoken::test {
namespace {

constexpr const char* other_key = "another-clients-key-0123456789";

// `doctor` breaks its lines to fit the page.
std::string words_of(const Result& result) {
  Strings words = split(join(lines(result.out), " "), ' ');
  std::erase(words, "");
  return join(words, " ");
}

TEST_CASE("a faulty client is refused and named by doctor, and stops nothing else") {
  const std::string key = setting("key", other_key);
  const std::string apps = "apps = [\"shop\"]\n";
  const std::vector<std::pair<std::string, std::string>> faults{
      {setting("key_file", "missing.key") + apps, "missing.key"},
      {setting("key_env", "NOT_SET") + apps, "NOT_SET"},
      {setting("key", "fifteen-letters") + apps, "16 characters"},
      {setting("key", "十五个字的密钥") + apps, "16 characters"},
      {apps, "key_file"},
      {key, "must list"},
      {key + "apps = \"shop\"\n", "list in brackets"},
      {key + "apps = [\"*\"]\n", "by its name"},
      {key + apps + "app = 1\n", "unknown key"},
      {key + apps + "note = not TOML\n", "wxtoken.toml:"}};
  const FakeIssuer issuer;
  const Host host("gateway", {});

  for (const auto& [table, cause] : faults) {
    INFO(table);
    host.configure({"[clients.broken]\n" + table, issuer.app(), client_config()});

    CHECK(token_in(ask_cgi(host, token_request())) == host.token());
    for (const char* tried : {other_key, "fifteen-letters", ""}) {
      CHECK(ask_cgi(host, token_request("shop", tried)).status == 401);
    }
    CHECK(run_cgi(host, token_request("shop", other_key)).err == containing("the client broken cannot be used"));
    const Result doctor = host.run({"doctor"});
    CHECK(doctor == exits(1));
    CHECK(words_of(doctor) == containing("FAILED client broken:"));
    CHECK(words_of(doctor) == containing(cause));
    CHECK(doctor.out != containing(other_key));
  }
}

TEST_CASE("a key that two clients have is nobody's") {
  const FakeIssuer issuer;
  const Host host("gateway", {issuer.app(), client_config(), client_config({"shop"}, "twin")});

  CHECK(ask_cgi(host, token_request()).status == 401);
  CHECK(words_of(host.run({"doctor"})) == containing("FAILED client twin: it has the key of `partner`"));
}

TEST_CASE("doctor checks that a client's apps exist") {
  const FakeIssuer issuer;
  const Host host("gateway", {issuer.app(), client_config({"shop", "extra"})});
  CHECK(words_of(host.run({"doctor"})) == containing("FAILED client partner: `apps` lists `extra`"));
  CHECK(words_of(host.run({"doctor", "shop"})) != containing("FAILED client"));

  write_file(host.path("apps.d/extra.toml"), app_keys(issuer.url(), {.appid = "wxextra"}));
  CHECK(words_of(host.run({"doctor"})) == containing("ok clients:"));

  host.configure({issuer.app(), client_config({"shop/*"})});
  CHECK(words_of(host.run({"doctor"})) == containing("`shop` is no platform"));
  CHECK(ask_cgi(host, token_request("shop")).status == 403);
  CHECK(ask_cgi(host, token_request("shop/wx1")).status == 403);
}

TEST_CASE("a key file is read for each request, and doctor warns if everyone can read it") {
  const FakeIssuer issuer;
  const Host host("gateway", {issuer.app(), "[clients.partner]\nkey_file = \"partner.key\"\napps = [\"shop\"]\n"});
  write_file(host.path("partner.key"), std::string(client_key) + "\n");
  CHECK(ask_cgi(host, token_request()).status == 200);

  write_file(host.path("partner.key"), other_key);
  CHECK(ask_cgi(host, token_request()).status == 401);

  ::chmod(host.path("partner.key").c_str(), 0644);
  CHECK(words_of(host.run({"doctor"})) == containing("every user can read the secret in " + host.path("partner.key")));
}

TEST_CASE("a base64 key works in a query, whether or not the SDK encodes it") {
  const FakeIssuer issuer;
  const Host host("gateway", {issuer.app(), client_config({"shop"}, "partner", "q+7/Zk0aV1x+9yP3mN5rTw==")});

  CHECK(issuer.alive(token_in(ask_cgi(host, classic_request(shop_appid, "q+7/Zk0aV1x+9yP3mN5rTw==")))));
  CHECK(issuer.alive(token_in(ask_cgi(host, classic_request(shop_appid, "q%2B7%2FZk0aV1x%2B9yP3mN5rTw%3D%3D")))));
}

TEST_CASE("a request's headers supply no key and no proxy") {
  const FakeIssuer issuer;
  const Host host("gateway",
                  {issuer.app(), client_config(), "[clients.env]\nkey_env = \"HTTP_KEY\"\napps = [\"shop\"]\n"});

  CHECK(ask_cgi(host, {.target = "/token/shop", .key = other_key, .headers = {{"Key", other_key}}}).status == 401);
  const std::string closed_port = "http://" + loopback(free_port());
  CHECK(ask_cgi(host, {.target = "/token/shop", .key = client_key, .headers = {{"Proxy", closed_port}}}).status == 200);
}

TEST_CASE("a request reads no file of an app that is not the client's") {
  const FakeIssuer issuer;
  const Host host("gateway", {client_config({"shop", "gone"})});
  write_file(host.path("apps.d/shop.toml"), app_keys(issuer.url()));
  const std::string token = host.token();
  // Opening this would block.
  REQUIRE(::mkfifo(host.path("apps.d/other.toml").c_str(), 0600) == 0);

  CHECK(token_in(ask_cgi(host, token_request())) == token);
  CHECK(token_in(ask_cgi(host, stable_request())) == token);
  CHECK(ask_cgi(host, {.target = "/metrics", .key = client_key}).body == containing("shop"));
  for (const char* app : {"gone", "other", "wxnosuch"}) CHECK(ask_cgi(host, token_request(app)).status == 403);
}

TEST_CASE("platform/* gives every merchant's token, and never the platform's own") {
  PlatformFleet fleet;
  fleet.start_with({"wxa", "wxb"});
  const Host& host = fleet.cron;
  host.configure({fleet.redis.config(), fleet.wechat.app(), fleet.issuer.app(), client_config({"shop", "platform/*"})});
  const std::size_t requests = fleet.issuer.requests().size();

  CHECK(token_in(ask_cgi(host, token_request("platform/wxa"))) == host.token({"platform/wxa"}));
  CHECK(token_in(ask_cgi(host, stable_request("wxb"))) == host.token({"platform/wxb"}));
  for (const std::string& app :
       Strings{"platform", "platform/", "platform/*", "platform/wxnosuch", "platform/wxa/jsapi", "platform/../shop",
               std::string("platform/") + platform_appid}) {
    CAPTURE(app);
    CHECK(ask_cgi(host, token_request(app)).status == 403);
  }
  for (const char* appid : {platform_appid, "wxnosuch", "*", ""}) {
    CHECK(Json(ask_cgi(host, classic_request(appid)).body).number("/errcode") == 40125);
  }
  CHECK(fleet.issuer.requests().size() == requests);
  CHECK(token_in(ask_cgi(host, stable_request())) == host.token({"shop"}));

  const std::string metrics = ask_cgi(host, {.target = "/metrics", .key = client_key}).body;
  CHECK(metrics == containing(R"(app="platform/wxb")"));
  CHECK(metrics != containing(R"(app="platform")"));

  // Now the appid means two tokens.
  fleet.start_with({shop_appid});
  REQUIRE(host.run({"refresh", "--now"}) == exits(0));
  CHECK(Json(ask_cgi(host, stable_request()).body).number("/errcode") == 40125);
}

TEST_CASE("the log names the merchant that has no token, but never an unknown one") {
  PlatformFleet fleet;
  fleet.start_with({"wxa"});
  const Host& host = fleet.cron;
  host.configure({fleet.redis.config(), fleet.wechat.app(), client_config({"platform/*"})});
  fleet.issuer.fail(Call::ticket, wechat_error(48001));

  CHECK(run_cgi(host, token_request("platform/wxa?ticket=jsapi")).err ==
        containing("app=platform/wxa/jsapi result=unavailable"));

  fleet.redis.kill();
  const Result misplaced = run_cgi(host, token_request(std::string("platform/") + client_key));
  CHECK(misplaced.err == containing("app=platform result=unavailable"));
  CHECK(misplaced.err != containing(client_key));
}

TEST_CASE("a client of the platform, or of one merchant, gets no other merchant") {
  PlatformFleet fleet;
  fleet.start_with({"wxa", "wxb"});
  const Host& host = fleet.web;
  host.configure({fleet.redis.config(), fleet.wechat.reader_app(), client_config({"platform", "platform/wxa"})});

  CHECK(token_in(ask_cgi(host, token_request("platform"))) == host.token({"platform"}));
  CHECK(token_in(ask_cgi(host, stable_request("wxa"))) == host.token({"platform/wxa"}));
  CHECK(ask_cgi(host, token_request("platform/wxb")).status == 403);
  CHECK(Json(ask_cgi(host, stable_request("wxb")).body).number("/errcode") == 40125);
  CHECK(ask_cgi(host, {.target = "/metrics", .key = client_key}).body != containing("wxb"));
}

}  // namespace
}  // namespace wxtoken::test
