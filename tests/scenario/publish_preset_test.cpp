// The keys and encodings that `publish` writes, spelt out as each SDK's source builds them.

#include <map>

#include "support/scenario.hpp"

namespace wxtoken::test {
namespace {

// An issuer with one token and one ticket, and a host that publishes them for the app APPID, agent 7.
struct Publisher {
  Publisher() {
    issuer.fail(Call::token, {R"({"access_token":"TOKEN","expires_in":7200})"});
    issuer.fail(Call::ticket, {R"({"errcode":0,"ticket":"TICKET","expires_in":7200})"});
    issuer.fail(Call::probe, {R"({"ip_list":[]})"});
  }

  Result refresh(const std::string& entry, const std::string& provider = "wechat") {
    redis.command({"FLUSHALL"});
    host.configure({redis.config(), issuer.app({.provider = provider, .appid = "APPID", .secret = "SECRET"}),
                    provider == "wecom" ? "agent_id = 7" : "", "publish = [{ " + entry + " }]"});
    return host.run({"refresh"});
  }

  // A line with the name and the value of each key that the entry makes. Each must expire with the token.
  std::string keys(const std::string& entry, const std::string& provider = "wechat", int db = 0) {
    REQUIRE(refresh(entry, provider) == succeeds_silently());
    Strings found;
    for (const std::string& key : redis.keys("*", db)) {
      if (key.starts_with("wxtoken:")) continue;
      CHECK(std::stol(redis.command({"TTL", key}, db)) > 7100);
      found.push_back(key + " " + redis.command({"GET", key}, db));
    }
    return join(found, "\n");
  }

  // When the app's token or ticket ends, in seconds since the epoch.
  [[nodiscard]] std::string expiry(const Strings& args = {}) const {
    const std::string time = Json(host.token(concat({"--json"}, args))).text("/expires_at");
    return run({"date", "+%s", "-d", time}).value();
  }

  FakeIssuer issuer;
  RedisServer redis;
  Host host{"cron", {}};
};

TEST_CASE_FIXTURE(Publisher, "the wxjava presets write WxJava's keys") {
  CHECK(keys(R"(sdk = "wxjava")") == "wx:access_token:APPID TOKEN");
  CHECK(keys(R"(sdk = "wxjava")", "wechat-classic") == "wx:access_token:APPID TOKEN");
  CHECK(keys(R"(sdk = "wxjava", ticket = "jsapi")") == "wx:ticket:key:APPID:jsapi TICKET");
  CHECK(keys(R"(sdk = "wxjava", ticket = "wx_card")") == "wx:ticket:key:APPID:wx_card TICKET");
  CHECK(keys(R"(sdk = "wxjava-mini")") == "wa:access_token:APPID TOKEN");
  CHECK(keys(R"(sdk = "wxjava-mini", ticket = "jsapi")") == "wa:ticket:key:APPID:jsapi TICKET");
  CHECK(keys(R"(sdk = "wxjava-mini", ticket = "wx_card")") == "wa:ticket:key:APPID:wx_card TICKET");
  CHECK(keys(R"(sdk = "wxjava")", "wecom") == "wx:cp:wechat_cp_access_token_key:APPID:7 TOKEN");
  CHECK(keys(R"(sdk = "wxjava", ticket = "jsapi")", "wecom") == "wx:cp:wechat_cp_jsapi_ticket_key:APPID:7 TICKET");
  CHECK(keys(R"(sdk = "wxjava", ticket = "agent_config")", "wecom") ==
        "wx:cp:wechat_cp_agent_jsapi_ticket_key:APPID:7 TICKET");
}

TEST_CASE_FIXTURE(Publisher, "the easywechat presets write EasyWeChat 6's keys, stable and classic") {
  CHECK(keys(R"(sdk = "easywechat")") ==
        "official_account.access_token.APPID.SECRET.0 s:5:\"TOKEN\";\n"
        "official_account.access_token.APPID.SECRET.1 s:5:\"TOKEN\";");
  CHECK(keys(R"(sdk = "easywechat-mini")") ==
        "mini_app.access_token.APPID.SECRET.0 s:5:\"TOKEN\";\n"
        "mini_app.access_token.APPID.SECRET.1 s:5:\"TOKEN\";");
  CHECK(keys(R"(sdk = "easywechat", ticket = "jsapi")") == R"(official_account.jsapi_ticket.APPID s:6:"TICKET";)");
  CHECK(keys(R"(sdk = "easywechat")", "wecom") == R"(work.access_token.APPID.SECRET s:5:"TOKEN";)");
  CHECK(keys(R"(sdk = "easywechat", ticket = "jsapi")", "wecom") == R"(work.jsapi_ticket.APPID s:6:"TICKET";)");
  CHECK(keys(R"(sdk = "easywechat", ticket = "agent_config")", "wecom") ==
        R"(work.jsapi_ticket.APPID.7 s:6:"TICKET";)");
}

TEST_CASE_FIXTURE(Publisher, "the easywechat5 preset writes the keys of EasyWeChat 4 and 5") {
  const std::string token = R"( a:2:{s:12:"access_token";s:5:"TOKEN";s:10:"expires_in";i:7200;})";
  const std::string ticket =
      R"( a:4:{s:7:"errcode";i:0;s:6:"errmsg";s:2:"ok";s:6:"ticket";s:6:"TICKET";s:10:"expires_in";i:7200;})";

  // md5sum of {"grant_type":"client_credential","appid":"APPID","secret":"SECRET"}
  CHECK(keys(R"(sdk = "easywechat5")") == "easywechat.kernel.access_token.db215e8f058f60fdb7b51dcf6a48f19a" + token);
  // md5sum of {"corpid":"APPID","corpsecret":"SECRET"}
  CHECK(keys(R"(sdk = "easywechat5")", "wecom") ==
        "easywechat.kernel.access_token.1a9d592c64d563bee3af819ad7b3d4b0" + token);
  CHECK(keys(R"(sdk = "easywechat5", ticket = "jsapi")") ==
        "easywechat.basic_service.jssdk.ticket.jsapi.APPID" + ticket);
  CHECK(keys(R"(sdk = "easywechat5", ticket = "wx_card")") ==
        "easywechat.basic_service.jssdk.ticket.wx_card.APPID" + ticket);
  CHECK(keys(R"(sdk = "easywechat5", ticket = "jsapi")", "wecom") ==
        "easywechat.work.jssdk.ticket.config.APPID" + ticket);
  CHECK(keys(R"(sdk = "easywechat5", ticket = "agent_config")", "wecom") ==
        "easywechat.work.jssdk.ticket.7.agent_config.APPID" + ticket + "\n" +
            "easywechat.work.jssdk.ticket.agent_config.APPID.7" + ticket);
}

TEST_CASE_FIXTURE(Publisher, "the silenceper presets write silenceper's keys, stable and classic") {
  CHECK(keys(R"(sdk = "silenceper")") ==
        "gowechat_officialaccount__access_token_APPID TOKEN\n"
        "gowechat_officialaccount__stable_access_token_APPID TOKEN");
  CHECK(keys(R"(sdk = "silenceper-mini")") ==
        "gowechat_miniprogram__access_token_APPID TOKEN\n"
        "gowechat_miniprogram__stable_access_token_APPID TOKEN");
  CHECK(keys(R"(sdk = "silenceper", ticket = "jsapi")") == "gowechat_officialaccount__jsapi_ticket_APPID TICKET");
  CHECK(keys(R"(sdk = "silenceper")", "wecom") ==
        "gowechat_work__access_token_APPID TOKEN\ngowechat_work__access_token_APPID_7 TOKEN");
}

TEST_CASE_FIXTURE(Publisher, "the powerwechat preset writes PowerWeChat's keys, with a number for the lifetime") {
  // md5sum of APPIDSECRET
  const std::string token =
      R"(powerwechat.access_token.cecbec97cfe0c1ec0d204521e6d6dff0 {"access_token":"TOKEN","expires_in":7200})";
  const std::string ticket = R"( {"errcode":0,"errmsg":"ok","expires_in":7200,"ticket":"TICKET"})";

  CHECK(keys(R"(sdk = "powerwechat")") == token);
  CHECK(keys(R"(sdk = "powerwechat")", "wecom") == token);
  CHECK(keys(R"(sdk = "powerwechat", ticket = "jsapi")") ==
        "powerwechat.basic_service.jssdk.ticket.jsapi.APPID" + ticket);
  CHECK(keys(R"(sdk = "powerwechat", ticket = "jsapi")", "wecom") ==
        "powerwechat.basic_service.jssdk.ticket.jsapi.APPID" + ticket);
}

TEST_CASE_FIXTURE(Publisher, "the wechatpy preset writes wechatpy's keys, each with its expiry beside it") {
  const std::string token = keys(R"(sdk = "wechatpy")");
  CHECK(token == "wechatpy:APPID_access_token \"TOKEN\"\nwechatpy:APPID_access_token_expires_at " + expiry());

  const std::string jsapi = keys(R"(sdk = "wechatpy", ticket = "jsapi")");
  CHECK(jsapi == "wechatpy:APPID_jsapi_ticket \"TICKET\"\nwechatpy:APPID_jsapi_ticket_expires_at " +
                     expiry({"--ticket", "jsapi"}));

  const std::string card = keys(R"(sdk = "wechatpy", ticket = "wx_card")");
  CHECK(card == "wechatpy:APPID_jsapi_card_ticket \"TICKET\"\nwechatpy:APPID_jsapi_card_ticket_expires_at " +
                    expiry({"--ticket", "wx_card"}));
}

TEST_CASE_FIXTURE(Publisher, "the wechat-api format has the expiry in milliseconds") {
  const Json token(split(keys(R"(key = "k", format = "wechat-api")"), ' ').at(1));
  CHECK(token.text("/accessToken") == "TOKEN");
  CHECK(std::to_string(token.number("/expireTime") / 1000) == expiry());

  CHECK(keys(R"(key = "k", format = "wechat-api", ticket = "jsapi")") == containing(R"("ticket":"TICKET")"));
}

TEST_CASE_FIXTURE(Publisher, "a prefix replaces the SDK's own, or else goes in front of the key") {
  CHECK(keys(R"(sdk = "wxjava", prefix = "wx:mp:multi")") == "wx:mp:multi:access_token:APPID TOKEN");
  CHECK(keys(R"(sdk = "wxjava", prefix = "crm:")", "wecom") == "crm:wechat_cp_access_token_key:APPID:7 TOKEN");
  CHECK(keys(R"(sdk = "silenceper", prefix = "go_", ticket = "jsapi")") ==
        "go_gowechat_officialaccount__jsapi_ticket_APPID TICKET");
  CHECK(keys(R"(key = "{appid}/{agent_id}", prefix = "my.")", "wecom") == "my.APPID/7 TOKEN");
}

TEST_CASE_FIXTURE(Publisher, "an entry may name another database, and the application's own secret") {
  CHECK(keys(R"(key = "k", db = 1)", "wechat", 1) == "k TOKEN");
  CHECK(redis.keys("k").empty());

  CHECK(keys(R"(sdk = "easywechat", key_secret = "dummy")", "wecom") ==
        R"(work.access_token.APPID.dummy s:5:"TOKEN";)");
  // md5sum of APPIDdummy
  CHECK(keys(R"(sdk = "powerwechat", key_secret = "dummy")") == containing(".d6ecf68d1156d65172e268b53ca19785 "));
  CHECK(refresh(R"(sdk = "powerwechat", key_secret_env = "UNSET")") == fails(78, {"UNSET"}));
  CHECK(redis.keys("wxtoken:token:*").size() == 1);
}

TEST_CASE_FIXTURE(Publisher, "in every format, an SDK's own token is recognised and overwritten") {
  const std::map<std::string, std::string> values{
      {"raw", "12_abc"},
      {"json-string", R"("12_abc")"},
      {"json", R"({"access_token":"12_abc","expires_in":7200,"ticket":null})"},
      {"php-string", R"(s:6:"12_abc";)"},
      {"php-array", R"(a:2:{s:12:"access_token";s:6:"12_abc";s:10:"expires_in";i:7200;})"},
      {"wechat-api", R"({"accessToken":"12_abc","expireTime":1700000000000})"}};
  for (const auto& [format, own_value] : values) {
    const std::string published = keys(R"(key = "k", format = )" + quote(format));
    for (const auto& [other_format, value] : values) {
      CAPTURE(format);
      CAPTURE(value);
      redis.command({"SET", "k", value});
      CHECK(host.run({"refresh"}) == exits(value == own_value ? 0 : 78));
      CHECK("k " + redis.command({"GET", "k"}) == (value == own_value ? published : "k " + value));
    }
  }
}

TEST_CASE_FIXTURE(Publisher, "a publish entry that cannot work is refused") {
  CHECK(refresh(R"(sdk = "wxjav")") == fails(78, {"wxjava"}));
  CHECK(refresh(R"(sdk = "wxjava")", "oauth2") == fails(78, {"sdk", "`key`"}));
  CHECK(refresh(R"(sdk = "wxjava", key = "k")") == fails(78, {"sdk", "key"}));
  CHECK(refresh(R"(key = "k", format = "xml")") == fails(78, {"format"}));
  CHECK(refresh(R"(key = "k", ticket = "agent_config")") == fails(78, {"ticket"}));
  CHECK(refresh(R"(key = "wxtoken:token:k")") == fails(78, {"own keys"}));

  host.configure({issuer.app(), R"(publish = [{ key = "k" }])"});
  CHECK(host.run({"refresh"}) == fails(78, {"[redis]"}));
  CHECK(issuer.requests().empty());
}

TEST_CASE_FIXTURE(Publisher, "a key that one app lists for two values gets neither") {
  CHECK(refresh(R"(key = "k" }, { key = "k", format = "json")") == fails(78, {"key k", "twice"}));
  CHECK(redis.keys("k").empty());
}

TEST_CASE_FIXTURE(Publisher, "a token that PHP wrote with igbinary is replaced in the classic encoding") {
  // Lua's escapes are decimal.
  for (const auto& [format, igbinary] : std::map<std::string, std::string>{
           {"php-string", R"('\0\0\0\2\17\5OTHER')"},
           {"php-array",
            R"('\0\0\0\2\20\2\17\12access_token\18\1\44'..string.rep('x',300)..'\17\10expires_in\8\28\32')"}}) {
    REQUIRE(refresh("key = 'k', format = " + quote(format)) == succeeds_silently());
    const std::string classic = redis.command({"GET", "k"});
    redis.command({"EVAL", "redis.call('SET','k'," + igbinary + ")", "0"});

    CHECK(host.run({"refresh"}) == succeeds_silently());
    CHECK(redis.command({"GET", "k"}) == classic);
  }
}

}  // namespace
}  // namespace wxtoken::test
