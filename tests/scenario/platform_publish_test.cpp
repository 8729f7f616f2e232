// The merchants' tokens and tickets in published keys and files.

#include "support/platform_scenario.hpp"

namespace wxtoken::test {
namespace {

constexpr const char* to_files = R"(publish = [
  { file = "token-{merchant}" }, { file = "ticket-{merchant}", ticket = "jsapi" },
])";

constexpr const char* to_sdks = R"(publish = [
  { sdk = "wxjava-open" }, { sdk = "wxjava-open", ticket = "jsapi" },
  { sdk = "wechatpy" }, { sdk = "wechatpy", ticket = "wx_card" },
])";

// The keys that name the merchant, without wxtoken's own.
Strings published(RedisServer& redis, const std::string& merchant) {
  return concat(redis.keys("wx:open:*" + merchant), redis.keys("wechatpy:" + merchant + "_*"));
}

TEST_CASE("the presets and {merchant} publish each merchant") {
  PlatformFleet fleet({}, R"(publish = [
    { sdk = "wxjava-open" }, { sdk = "wxjava-open", ticket = "jsapi" }, { sdk = "silenceper" }, { sdk = "wechatpy" },
    { key = "merchant:{merchant}" }, { key = "component" },
  ])");
  fleet.start_with({"wxa", "wxb"});
  const std::string appid = platform_appid;
  const std::string own = fleet.web.token({"platform"});
  const std::string token = fleet.web.token({"platform/wxb"});
  const std::map<std::string, std::string> expected{
      {"wx:open:wechat_component_access_token:" + appid, own},
      {"wx:open:wechat_authorizer_access_token:" + appid + ":wxb", token},
      {"wx:open:wechat_jsapi_ticket:" + appid + ":wxb", fleet.web.token({"platform/wxb", "--ticket", "jsapi"})},
      {"component_access_token_" + appid, own},
      {"authorizer_access_token_wxb", token},
      {"wechatpy:" + appid + "_component_access_token", quote(own)},
      {"wechatpy:wxb_access_token", quote(token)},
      {"merchant:wxb", token},
      {"component", own}};
  for (const auto& entry : expected) {
    INFO(entry.first);
    CHECK(fleet.redis.command({"GET", entry.first}) == entry.second);
    CHECK(std::stoi(fleet.redis.command({"TTL", entry.first})) > 7000);
  }
}

TEST_CASE("no key of a merchant that has left stays published, and all come back with it") {
  PlatformFleet fleet({}, to_sdks);
  fleet.start_with({"wxa", "wxb"});
  const Strings keys = published(fleet.redis, "wxa");
  REQUIRE(keys.size() == 6);
  const std::string left = fleet.wechat.leave("wxa", 10s);

  SUBCASE("by a push") { push(fleet.cron, left); }
  SUBCASE("by WeChat's refusal") { fleet.mark_dead("wxa"); }
  SUBCASE("after Redis has lost wxtoken's own keys") {
    push(fleet.cron, left);
    for (const std::string& key : fleet.redis.keys("wxtoken*")) fleet.redis.command({"DEL", key});
  }
  CHECK(fleet.cron.run({"refresh"}) == succeeds_silently());
  CHECK(eventually([&] { return published(fleet.redis, "wxa").empty(); }, 5s));
  CHECK(published(fleet.redis, "wxb").size() == 6);

  push(fleet.cron, fleet.wechat.authorize("wxa"));
  CHECK(fleet.cron.run({"refresh"}) == succeeds_silently());
  push(fleet.cron, left);
  CHECK(fleet.cron.run({"refresh"}) == succeeds_silently());
  CHECK(published(fleet.redis, "wxa") == keys);
}

TEST_CASE("a slow tick does not end the token of a merchant that has come back meanwhile") {
  PlatformFleet fleet;
  fleet.start_with({"wxa", "wxb"});
  push(fleet.cron, fleet.wechat.leave("wxa", 10s));
  fleet.mark_dead("wxb");
  fleet.issuer.hold_reply(Call::merchant_token);
  const Process slow = fleet.cron.start({"refresh"});
  fleet.issuer.wait_until_held();

  const Host other("other", {fleet.redis.config(), fleet.wechat.app()});
  push(other, fleet.wechat.authorize("wxa"));
  REQUIRE(other.run({"refresh", "platform/wxa"}) == succeeds_silently());
  fleet.issuer.release();

  CHECK(slow.wait() == succeeds_silently());
  CHECK(fleet.serves("wxa"));
}

TEST_CASE("the keys that another program has taken over from a merchant that has left stay") {
  PlatformFleet fleet({}, R"(publish = [{ sdk = "wechatpy" }])");
  fleet.start_with({"wxa"});
  push(fleet.cron, fleet.wechat.leave("wxa"));
  fleet.redis.command({"SET", "wechatpy:wxa_access_token", quote("another")});
  fleet.redis.command({"SET", "wechatpy:wxa_access_token_expires_at", "4000000000"});

  CHECK(fleet.cron.run({"refresh"}) == succeeds_silently());
  for (const char* key : {"wechatpy:wxa_access_token", "wechatpy:wxa_access_token_expires_at"}) {
    CHECK(fleet.redis.command({"TTL", key}) == "-1");
  }
}

TEST_CASE("each host removes its files of a merchant that has left") {
  PlatformFleet fleet({}, to_files);
  fleet.web.configure({fleet.redis.config(), fleet.wechat.reader_app() + to_files});
  fleet.start_with({"wxa"});
  REQUIRE(fleet.web.run({"refresh"}) == succeeds_silently());
  REQUIRE(file_exists(fleet.web.path("ticket-wxa")));
  push(fleet.cron, fleet.wechat.leave("wxa"));

  SUBCASE("with Redis as it was") {}
  SUBCASE("after a flush") { fleet.redis.command({"FLUSHALL"}); }
  for (const Host* host : {&fleet.cron, &fleet.web}) {
    CHECK(host->run({"refresh"}) == succeeds_silently());
    CHECK(fleet.web.run({"get", "platform/wxa", "--ticket", "jsapi"}) == fails(64, {"has left"}));
    CHECK_FALSE(file_exists(host->path("token-wxa")));
    CHECK_FALSE(file_exists(host->path("ticket-wxa")));
  }
}

TEST_CASE("a merchant that left long ago costs a tick nothing, and an old push does not bring it back") {
  PlatformFleet fleet;
  fleet.start_with({"wxa"});
  const std::string joined = fleet.wechat.authorize("wxa", 10s);
  push(fleet.cron, fleet.wechat.leave("wxa"));
  // Of two pushes of one event, the one that was seen first counts.
  const std::string key = fleet.redis.keys("wxtoken-secret:*:merchants:*").at(0);
  fleet.redis.command({"SET", key, Json(fleet.redis.command({"GET", key})).with("/merchants/0/left_seen", "1")});
  Relay relay(fleet.redis.port());
  fleet.cron.configure({redis_config(relay.url("redis")), fleet.wechat.app()});

  CHECK(fleet.cron.run({"refresh"}) == succeeds_silently());
  CHECK(relay.sent() != containing(PlatformFleet::token_key("wxa")));
  push(fleet.cron, joined);
  CHECK(fleet.cron.run({"refresh"}) == succeeds_silently());
  CHECK(fleet.web.run({"get", "platform/wxa"}) == fails(64, {"has left"}));
}

// Two platforms on one host, with the same merchants and the same `publish`.
struct TwoPlatforms {
  TwoPlatforms(const std::string& publish, const Strings& merchants)
      : cron("cron", {redis.config(), first.app() + publish + "\n", second.app() + publish}) {
    for (FakePlatform* wechat : {&first, &second}) {
      for (const std::string& merchant : merchants) wechat->enrol(merchant);
    }
    push(cron, first.new_ticket());
    push_to_second(second.new_ticket());
  }

  void push_to_second(const std::string& xml) const {
    REQUIRE(ask_cgi(cron, push_request(sign_push(xml, {.receiver = "wxsecond"}), "second")).body == "success");
  }

  FakeIssuer first_issuer;
  FakeIssuer second_issuer;
  FakePlatform first{first_issuer};
  FakePlatform second{second_issuer, {.name = "second", .appid = "wxsecond"}};
  RedisServer redis;
  Host cron;
};

TEST_CASE("two platforms share the prefix of wxjava-open, and a merchant leaves only one of them") {
  TwoPlatforms both(R"(publish = [{ sdk = "wxjava-open" }])", {"wxa"});
  const std::string key = "wx:open:wechat_authorizer_access_token:";
  CHECK(both.cron.run({"refresh"}) == succeeds_silently());
  CHECK(both.second_issuer.alive(both.redis.command({"GET", key + "wxsecond:wxa"})));

  both.push_to_second(both.second.leave("wxa"));
  CHECK(both.cron.run({"refresh"}) == succeeds_silently());
  CHECK(eventually([&] { return both.redis.keys(key + "wxsecond:*").empty(); }));
  CHECK(both.first_issuer.alive(both.redis.command({"GET", key + platform_appid + ":wxa"})));
  CHECK(both.first_issuer.alive(both.cron.token({"platform/wxa"})));
  CHECK(both.cron.run({"get", "second/wxa"}) == fails(64, {"has left"}));
}

TEST_CASE("keys that two platforms would fight over go to neither, and the report does not grow with the merchants") {
  Strings merchants;
  for (int i = 0; i < 30; ++i) merchants.push_back("wx" + std::to_string(i));
  TwoPlatforms both(R"(publish = [{ sdk = "silenceper" }])", merchants);

  const Result tick = both.cron.run({"refresh"});
  CHECK(tick == exits(78));
  CHECK(tick.err == containing("authorizer_access_token_wx0 is listed twice"));
  CHECK(tick.err == containing("second: 10 more failures of merchants"));
  CHECK(lines(tick.err).size() == 42);
  CHECK(both.redis.keys("authorizer_*").empty());
  CHECK(both.redis.keys("component_access_token_*").size() == 2);
  CHECK(both.second_issuer.alive(both.cron.token({"second/wx29"})));
}

}  // namespace
}  // namespace wxtoken::test
