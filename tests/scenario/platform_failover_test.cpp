// A platform on Sentinel and on a Cluster.

#include "support/platform_scenario.hpp"

namespace wxtoken::test {
namespace {

constexpr const char* to_wxjava = R"(publish = [{ sdk = "wxjava-open" }, { sdk = "wxjava-open", ticket = "jsapi" }])";

std::string ticket_key(const std::string& merchant) {
  return std::string("wx:open:wechat_jsapi_ticket:") + platform_appid + ":" + merchant;
}

TEST_CASE("under Sentinel, what is pushed before and during a failover counts after it") {
  FakeIssuer issuer;
  FakePlatform wechat(issuer);
  SentinelGroup group;
  const Host cron("cron", {group.config(), wechat.app() + to_wxjava});
  const Host gateway("gateway", {group.config(), wechat.gateway_app()});
  const Host web("web", {group.config(), wechat.reader_app()});
  wechat.enrol("wxgoes");
  push(cron, wechat.new_ticket());
  REQUIRE(cron.run({"refresh"}) == succeeds_silently());
  push(gateway, wechat.authorize("wxbefore"));

  group.kill_primary();
  push(gateway, wechat.authorize("wxduring"));
  push(gateway, wechat.leave("wxgoes"));
  group.wait_for_failover();
  group.wait_for_replicas();

  for (const Host* host : {&gateway, &cron}) CHECK(host->run({"refresh"}) == succeeds_silently());
  for (const std::string merchant : {"wxbefore", "wxduring"}) {
    CHECK(issuer.alive(web.token({"platform/" + merchant})));
    CHECK(issuer.alive(group.primary().command({"GET", ticket_key(merchant)})));
  }
  CHECK(web.run({"get", "platform/wxgoes"}) == fails(64, {"has left"}));
  CHECK(eventually([&] { return group.primary().keys("wx:open:*wxgoes").empty(); }));
}

TEST_CASE("on a Cluster, merchants join and leave, and a code is exchanged although the node of the pushes is down") {
  FakeIssuer issuer;
  FakePlatform wechat(issuer);
  RedisCluster cluster;
  const Host cron("cron", {cluster.config() + "retries = 0\n", wechat.app() + to_wxjava});
  const Host web("web", {cluster.config(), wechat.reader_app()});
  for (int i = 0; i < 9; ++i) wechat.enrol("wx" + std::to_string(i));
  push(cron, wechat.new_ticket());
  REQUIRE(cron.run({"refresh"}) == succeeds_silently());
  push(cron, wechat.authorize("wxnew"));
  push(cron, wechat.leave("wx0"));

  CHECK(cron.run({"refresh"}) == succeeds_silently());
  CHECK(web.run({"status"}).out == containing("9 merchants"));
  CHECK(issuer.alive(cluster.owner(ticket_key("wxnew")).command({"GET", ticket_key("wxnew")})));
  CHECK(eventually([&] { return cluster.owner(ticket_key("wx0")).keys(ticket_key("wx0")).empty(); }));
  CHECK(web.run({"get", "platform/wx0"}) == fails(64, {"has left"}));

  const std::string inbox = std::string("wxtoken-secret:wechat-platform:") + platform_appid + ":pushes";
  REQUIRE(cluster.owner(inbox).command({"EXISTS", inbox}) == "1");
  cluster.owner(inbox).kill();
  push(cron, wechat.authorize("wxlate"));
  CHECK(cron.run({"refresh"}) == exits(69));
  CHECK(issuer.count(Call::code) == 2);
  CHECK(issuer.alive(cron.token({"platform/wxnew"})));
}

}  // namespace
}  // namespace wxtoken::test
