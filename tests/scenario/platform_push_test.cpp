// Pushes that are forged, malformed, repeated, late or lost.

#include <filesystem>

#include "support/platform_scenario.hpp"

namespace wxtoken::test {
namespace {

// The verify ticket that a host sends for the platform's token.
std::string ticket_in_use(const FakeIssuer& issuer, const Host& host) {
  REQUIRE(host.run({"refresh", "--force", "platform"}) == exits(0));
  return Json(issuer.requests(Call::token).back().body).text("/component_verify_ticket");
}

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  return text.replace(text.find(from), from.size(), to);
}

std::string envelope(const std::string& encrypted) { return "<xml><Encrypt>" + encrypted + "</Encrypt></xml>"; }

TEST_CASE("both published vectors are accepted, each only by its own platform") {
  const SignedPush wechat{
      "timestamp=1715943329&nonce=1590219412&msg_signature=6c12a4205838198b8fa631b3220723bb07f1015c",
      envelope(
          "D7yzvUNAL930rd28wf21s4hvXhz0L6Uit/p2Di6C5DHyYGpEgdBRnKjBec34JwoQXicwaZC7fOVihW80F4VtsdvE//1vr7oAbqjDv8KenVp+"
          "ajKYpJnyQ4zMRhIC+a31fCVOMC03FfzV/QuC94kBP55a+Za3sJgvAn+ZbsNqZI5DkyuzkhQN8OBqCzFhizGmy0xpM0MEA4agpvE+RuNO1rhH"
          "TtuJB5yltw1FiYzecSXJ+y/D2r81VkRn2eYjh2ltsoyfbDR7Is6ookXIFxTfyeNyeHxMeT4KN5WpCDmSbTcUYrbBUlkGLJ9n/rU8YOywma6G"
          "7aTb7KZKOqCxgfoUlYEZPk4FUL/TK7ShriFDMVCLyjQJ15Ob++agDWtcxhfUfe6HIoIpRW8mKNBQiY/Jd1svvuskA1wLef1RTtzKfMpagSCX"
          "/laZINmdnX4zrF6kIaR9P4xQrWXbsTFHTYe0Mg==")};
  const SignedPush wecom{
      "timestamp=1409659589&nonce=263014780&msg_signature=5c45ff5e21c57e6ad56bac8758b79b1d9ac89fd3",
      envelope("P9nAzCzyDtyTWESHep1vC5X9xho/qYX3Zpb4yKa9SKld1DsH3Iyt3tP3zNdtp+4RPcs8TgAE7OaBO+FZXvnaqQ==")};
  const FakeIssuer issuer;
  const auto status_at = [&](const SignedPush& push, const PushSender& keys) {
    const Host host("cron", {issuer.app({.name = "platform", .provider = "wechat-platform", .appid = keys.receiver}) +
                             setting("push_token", keys.token) + setting("aes_key", keys.key)});
    return deliver(host, push).status;
  };

  CHECK(status_at(wechat, {"AAAAA", std::string(43, 'A'), "wx134c8103faa5a59e"}) == 200);
  CHECK(status_at(wecom, {"QDG6eK", aes_key, "wx5823bf96d3bd56c7"}) == 200);
  CHECK(status_at(wechat, {"AAAAA", std::string(43, 'A'), "wx5823bf96d3bd56c7"}) == 403);
  CHECK(status_at(wecom, {"QDG6eK", aes_key, "wx134c8103faa5a59e"}) == 403);
}

TEST_CASE("a forged or malformed push gets 403 and stores nothing") {
  PlatformFleet fleet;
  const std::string ticket = fleet.wechat.latest_ticket();
  const std::string xml = fleet.wechat.new_ticket();
  const SignedPush real = sign_push(xml);
  const std::string stored = fleet.redis.dump();

  for (const SignedPush& forged :
       std::vector<SignedPush>{sign_push(xml, {.token = "guessed"}),
                               sign_push(xml, {.key = std::string(43, 'B')}),
                               sign_push(xml, {.receiver = "wxother"}),
                               {real.query, sign_push(fleet.wechat.leave("wxa")).body},
                               {replaced(real.query, "nonce=", "nonce=1"), real.body},
                               {replaced(real.query, "msg_signature", "signature"), real.body},
                               {real.query.substr(0, real.query.size() - 1), real.body},
                               {"", real.body},
                               {real.query, xml},
                               {real.query, real.body.substr(0, real.body.size() / 2)},
                               {real.query, ""}}) {
    INFO(forged.query, " ", forged.body);
    const HttpReply reply = deliver(fleet.cron, forged);
    CHECK(reply.status == 403);
    CHECK(reply.body == containing("the push is not signed and encrypted for this platform"));
  }
  CHECK(deliver(fleet.cron, {real.query, real.body + std::string(65536, ' ')}).status == 413);
  CHECK(fleet.redis.dump() == stored);
  CHECK(ticket_in_use(fleet.issuer, fleet.cron) == ticket);
}

TEST_CASE("entities in the XML are never expanded") {
  PlatformFleet fleet;
  write_file(fleet.cron.path("private"), "private-content");
  std::string doctype = "<!DOCTYPE xml [<!ENTITY e0 SYSTEM 'file://" + fleet.cron.path("private") + "'>";
  for (int level = 1; level < 40; ++level) {
    const std::string below = "&e" + std::to_string(level - 1) + ";";
    doctype += join({"<!ENTITY e", std::to_string(level), " '", below, below, below, "'>"}, "");
  }
  doctype += "]>";

  CHECK(deliver(fleet.cron, {sign_push("").query, doctype + envelope("&e39;")}).status == 403);
  push(fleet.cron, doctype + replaced(event_xml("component_verify_ticket", {{"ComponentVerifyTicket", "x"}}),
                                      "<![CDATA[x]]>", "&e0;&e39;"));
  CHECK(fleet.redis.dump() != containing("private-content"));
}

TEST_CASE("other events, and events that name no proper merchant, get success and are ignored") {
  PlatformFleet fleet;
  const std::string stored = fleet.redis.dump();

  push(fleet.cron, event_xml("notify_third_fasteregister", {{"appid", "wxa"}, {"auth_code", "code"}}));
  push(fleet.cron, event_xml("unauthorized", {{"AuthorizerAppid", "../wxa"}}));
  push(fleet.cron, event_xml("component_verify_ticket", {}));
  push(fleet.cron, "not XML");
  CHECK(run_cgi(fleet.cron, push_request(sign_push("<xml><A>"))).err == containing("not well-formed XML"));
  CHECK(fleet.redis.dump() == stored);
}

TEST_CASE("while the key is being changed, both keys work") {
  PlatformFleet fleet;
  const std::string new_key(43, 'C');
  const std::string app = replaced(fleet.wechat.app(), aes_key, new_key);
  const SignedPush with_old_key = sign_push(fleet.wechat.new_ticket());

  fleet.cron.configure({fleet.redis.config(), app + setting("old_aes_key", aes_key)});
  CHECK(deliver(fleet.cron, with_old_key).body == "success");
  CHECK(deliver(fleet.cron, sign_push(fleet.wechat.new_ticket(), {.key = new_key})).body == "success");
  CHECK(ticket_in_use(fleet.issuer, fleet.cron) == fleet.wechat.latest_ticket());

  fleet.cron.configure({fleet.redis.config(), app});
  CHECK(deliver(fleet.cron, with_old_key).status == 403);
}

TEST_CASE("an old key whose file is gone stops no push that has the current one") {
  PlatformFleet fleet;
  fleet.cron.configure({fleet.redis.config(), fleet.wechat.app() + setting("old_aes_key_file", "gone.key")});

  push(fleet.cron, fleet.wechat.new_ticket());

  const SignedPush with_another = sign_push(fleet.wechat.new_ticket(), {.key = std::string(43, 'C')});
  CHECK(run_cgi(fleet.cron, push_request(with_another)).err == containing("gone.key"));
  CHECK(fleet.cron.run({"doctor"}).out == containing("gone.key"));
}

TEST_CASE("a key of the wrong shape is the host's fault, and doctor names it") {
  PlatformFleet fleet;
  fleet.cron.configure({fleet.redis.config(), replaced(fleet.wechat.app(), aes_key, "short")});

  CHECK(deliver(fleet.cron, sign_push(fleet.wechat.new_ticket())).status == 503);
  CHECK(fleet.cron.run({"doctor"}).out == containing("`aes_key` is not 43"));
}

TEST_CASE("a late or replayed verify ticket never displaces a newer one, even after a flush") {
  PlatformFleet fleet;
  const std::string replayed = fleet.wechat.new_ticket();
  push(fleet.cron, replayed);
  push(fleet.cron, fleet.wechat.new_ticket());
  const std::string newest = fleet.wechat.latest_ticket();

  SUBCASE("with Redis as it was") {}
  SUBCASE("after a flush") { fleet.redis.command({"FLUSHALL"}); }
  push(fleet.cron, replayed);
  push(fleet.cron, fleet.wechat.new_ticket(10min));
  CHECK(ticket_in_use(fleet.issuer, fleet.cron) == newest);
}

TEST_CASE("a merchant that has left stays away, whatever old pushes come, until it authorises again") {
  PlatformRules rules;
  SUBCASE("codes are single-use") {}
  SUBCASE("codes can be used again") { rules.codes_are_single_use = false; }
  PlatformFleet fleet(rules, "tickets = [\"jsapi\"]\n");
  const std::string joined = fleet.wechat.authorize("wxa");
  push(fleet.cron, joined);
  CHECK(fleet.cron.run({"refresh"}) == succeeds_silently());
  CHECK(fleet.serves("wxa"));

  const std::string left = fleet.wechat.leave("wxa");
  push(fleet.cron, left);
  push(fleet.cron, joined);
  for (const Host* host : {&fleet.cron, &fleet.web}) {
    CHECK(host->run({"get", "platform/wxa"}) == fails(64, {"has left"}));
    CHECK(host->run({"get", "platform/wxa", "--ticket", "jsapi"}) == fails(64, {"has left"}));
    CHECK(host->run({"refresh"}) == succeeds_silently());
    CHECK(host->run({"status"}) == exits(0));
  }
  CHECK(fleet.issuer.count(Call::code) == 1);

  push(fleet.cron, fleet.wechat.authorize("wxa"));
  push(fleet.cron, left);
  CHECK(fleet.cron.run({"refresh"}) == succeeds_silently());
  push(fleet.cron, left);
  CHECK(fleet.serves("wxa"));
  CHECK(fleet.issuer.alive(fleet.web.token({"platform/wxa", "--ticket", "jsapi"})));
}

TEST_CASE("events that arrive in the wrong order count in the order in which they happened") {
  PlatformFleet fleet;
  fleet.start_with({"wxstays"});
  const std::string early_leave = fleet.wechat.leave("wxstays", 60s);
  push(fleet.cron, fleet.wechat.authorize("wxstays", 30s));
  const std::string early_join = fleet.wechat.authorize("wxgoes", 60s);
  push(fleet.cron, fleet.wechat.leave("wxgoes", 30s));
  push(fleet.cron, early_leave);
  push(fleet.cron, early_join);

  CHECK(fleet.cron.run({"refresh"}) == succeeds_silently());
  CHECK(fleet.serves("wxstays"));
  CHECK(fleet.web.run({"get", "platform/wxgoes"}) == fails(64));
  CHECK(fleet.issuer.count(Call::code) == 1);
}

TEST_CASE("a page of the list that was read before a merchant left does not bring it back") {
  PlatformFleet fleet;
  fleet.wechat.enrol("wxa");
  fleet.issuer.hold_reply(Call::list);
  const Process tick = fleet.cron.start({"refresh"});
  fleet.issuer.wait_until_held();
  push(fleet.cron, fleet.wechat.leave("wxa"));
  fleet.issuer.release();

  CHECK(tick.wait() == succeeds_silently());
  CHECK(fleet.web.run({"get", "platform/wxa"}) == fails(64, {"has left"}));
  CHECK(fleet.issuer.count(Call::merchant_token) == 0);
}

TEST_CASE("when the push of a leave is lost, WeChat's refusal drops the merchant") {
  PlatformRules rules;
  SUBCASE("61003") {}
  SUBCASE("61023") { rules.errcode_after_leaving = 61023; }
  PlatformFleet fleet(rules);
  fleet.start_with({"wxa", "wxb", "wxc"});
  for (const char* merchant : {"wxa", "wxb"}) {
    fleet.wechat.leave(merchant);
    fleet.mark_dead(merchant);
  }

  CHECK(fleet.cron.run({"get", "platform/wxa"}) == fails(64, {"has left"}));
  CHECK(fleet.cron.run({"refresh"}) == succeeds_silently());
  CHECK(fleet.web.run({"get", "platform/wxb"}) == fails(64, {"has left"}));
  CHECK(fleet.web.run({"status"}).out == containing("1 merchant"));
  CHECK(fleet.issuer.count(Call::merchant_token) == 5);
}

TEST_CASE("a push that cannot be stored anywhere is not answered with success") {
  FakeIssuer issuer;
  FakePlatform wechat(issuer);
  RedisServer redis;
  const Host host("cron", {redis.config(), wechat.app()});
  std::filesystem::remove_all(host.state_dir());
  write_file(host.state_dir(), "a file in place of the directory");

  CHECK(deliver(host, sign_push(wechat.new_ticket())).body == "success");
  redis.kill();
  const HttpReply reply = deliver(host, sign_push(wechat.new_ticket()));
  CHECK(reply.status == 503);
  CHECK(reply.body == containing("the push was not stored"));
}

}  // namespace
}  // namespace wxtoken::test
