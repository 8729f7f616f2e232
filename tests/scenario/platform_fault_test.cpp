// A platform with dead tokens, a failing issuer, and a Redis that has forgotten.

#include <filesystem>

#include "support/platform_scenario.hpp"

namespace wxtoken::test {
namespace {

// Each host runs several ticks at once.
void crowd_of_ticks(const std::vector<const Host*>& hosts) {
  std::vector<Process> ticks;
  for (int round = 0; round < 3; ++round) {
    for (const Host* host : hosts) ticks.push_back(host->start({"refresh"}));
  }
  for (const Process& tick : ticks) static_cast<void>(tick.wait());
}

TEST_CASE("a dead component token is replaced once, for all merchants") {
  PlatformFleet fleet;
  const Strings merchants{"wxa", "wxb", "wxc", "wxd"};
  fleet.start_with(merchants);
  fleet.issuer.revoke(fleet.web.token({"platform"}));

  SUBCASE("found by the merchants' fetches") {
    for (const std::string& merchant : merchants) fleet.mark_dead(merchant);
  }
  SUBCASE("found by the exchange of a code") { push(fleet.cron, fleet.wechat.authorize("wxa")); }
  CHECK(fleet.cron.run({"refresh"}) == succeeds_silently());
  CHECK(fleet.issuer.fetches() == 2);
  CHECK(fleet.issuer.alive(fleet.web.token({"platform"})));
  for (const std::string& merchant : merchants) CHECK(fleet.serves(merchant));
}

TEST_CASE("a dead merchant token is replaced once, and nothing above it") {
  PlatformFleet fleet;
  fleet.start_with({"wxa", "wxb"});
  const std::string dead = fleet.web.token({"platform/wxa"});
  fleet.issuer.revoke(dead);

  SUBCASE("reported") {
    for (const Result& result : fleet.cron.run_many(5, {"get", "platform/wxa", "--rejected", "-"}, {.input = dead})) {
      CHECK(fleet.issuer.alive(result.value()));
    }
  }
  SUBCASE("met by api") { CHECK(fleet.cron.run({"api", "--app", "platform/wxa", "/cgi-bin/echo"}) == exits(0)); }
  SUBCASE("met by a ticket") { CHECK(fleet.issuer.alive(fleet.cron.token({"platform/wxa", "--ticket", "jsapi"}))); }
  CHECK(fleet.serves("wxa"));
  CHECK(fleet.issuer.count(Call::merchant_token) == 3);
  CHECK(fleet.issuer.fetches() == 1);
}

TEST_CASE("a host without the secret sends no refresh token, even if Redis would let it read one") {
  PlatformFleet fleet;
  fleet.start_with({"wxa"});
  fleet.mark_dead("wxa");

  CHECK(fleet.web.run({"get", "platform/wxa"}) == fails(69, {"on a host that has the secret"}));
  CHECK(fleet.issuer.count(Call::merchant_token) == 1);
}

TEST_CASE("a tick probes a merchant's token every ten minutes, and replaces a dead one") {
  PlatformFleet fleet;
  fleet.start_with({"wxa", "wxb"});
  fleet.issuer.revoke(fleet.web.token({"platform/wxa"}));
  fleet.age_token("wxa", 8min);
  CHECK(fleet.cron.run({"refresh"}) == succeeds_silently());
  CHECK(fleet.issuer.count(Call::probe) == 0);

  fleet.age_token("wxa", 2min);
  CHECK(fleet.cron.run({"refresh"}) == succeeds_silently());
  CHECK(fleet.issuer.count(Call::probe) == 1);
  CHECK(fleet.serves("wxa"));
}

TEST_CASE("a ticket that is due is fetched before the merchants' routine probes") {
  PlatformFleet fleet({}, "tickets = [\"jsapi\"]\n");
  Strings merchants;
  for (int i = 0; i < 60; ++i) merchants.push_back("wx" + std::to_string(i));  // more than a tick has threads
  fleet.start_with(merchants);
  for (const std::string& merchant : merchants) fleet.age_token(merchant, merchant == "wx0" ? 11min : 20min);
  const std::string key = fleet.redis.keys("wxtoken:ticket:*/wx0/jsapi").at(0);
  fleet.redis.command({"SET", key, Json(fleet.redis.command({"GET", key})).with("/asked_at", "1")});
  fleet.issuer.hold_request(Call::probe, FakeIssuer::always);

  const Process tick = fleet.cron.start({"refresh"});
  CHECK(eventually([&] { return fleet.issuer.count(Call::ticket) == 61; }));
  CHECK(fleet.issuer.count(Call::probe) < 60);
  fleet.issuer.release();
  CHECK(tick.wait() == succeeds_silently());
}

TEST_CASE("a changed refresh token is read from the list, and used at once") {
  PlatformFleet fleet;
  fleet.start_with({"wxa", "wxb"});
  fleet.wechat.enrol("wxa");
  fleet.mark_dead("wxa");
  const int issued = fleet.issuer.issued();

  SUBCASE("by a tick") { CHECK(fleet.cron.run({"refresh"}) == succeeds_silently()); }
  SUBCASE("by many gets at once") {
    fleet.issuer.delay(100ms);
    for (const Result& result : fleet.cron.run_many(5, {"get", "platform/wxa"})) CHECK(result == exits(0));
  }
  CHECK(fleet.serves("wxa"));
  CHECK(fleet.issuer.issued() == issued + 1);
  CHECK(fleet.issuer.count(Call::list) == 2);
  CHECK(fleet.web.run({"status"}) == exits(0));
}

TEST_CASE("a new authorisation replaces the merchant's token, which its exchange has ended") {
  PlatformFleet fleet({}, "", {.overlap = 0s});
  fleet.start_with({"wxa"});
  push(fleet.cron, fleet.wechat.authorize("wxa"));

  CHECK(fleet.cron.run({"refresh"}) == succeeds_silently());
  CHECK(fleet.serves("wxa"));
}

TEST_CASE("a merchant that the list misses is kept, and its trouble stops no other and is bounded") {
  PlatformFleet fleet;
  fleet.start_with({"wxa", "wxbroken", "wxc"});
  fleet.wechat.change_rules([](PlatformRules& rules) { rules.missed_by_list = {"wxa", "wxbroken"}; });
  fleet.wechat.enrol("wxbroken");
  for (const char* merchant : {"wxa", "wxbroken", "wxc"}) fleet.mark_dead(merchant);

  CHECK(fleet.cron.run({"refresh"}) == fails(77, {"platform/wxbroken", "61023"}));
  CHECK(fleet.serves("wxa"));
  CHECK(fleet.serves("wxc"));
  const std::size_t requests = fleet.issuer.requests().size();
  CHECK(fleet.cron.run({"refresh"}) == fails(77, {"platform/wxbroken"}));
  CHECK(fleet.cron.run({"get", "platform/wxbroken"}) == fails(77, {"61023"}));
  CHECK(fleet.issuer.requests().size() == requests);

  fleet.wechat.change_rules([](PlatformRules& rules) { rules.missed_by_list.clear(); });
  CHECK(fleet.cron.run({"refresh", "--now"}) == succeeds_silently());
  CHECK(fleet.serves("wxbroken"));
}

TEST_CASE("hosts that race send one request for the list, for a code and for each token") {
  PlatformFleet fleet;
  const Host other("other", {fleet.redis.config(), fleet.wechat.app()});
  REQUIRE(fleet.cron.run({"get", "platform"}) == exits(0));
  fleet.issuer.delay(100ms);
  fleet.wechat.enrol("wxa");
  const std::string joined = fleet.wechat.authorize("wxb");
  push(fleet.cron, joined);
  push(other, joined);

  crowd_of_ticks({&fleet.cron, &other});
  CHECK(fleet.issuer.count(Call::list) == 1);
  CHECK(fleet.issuer.count(Call::code) == 1);
  CHECK(fleet.issuer.count(Call::merchant_token) == 2);
  CHECK(fleet.serves("wxa"));
  CHECK(fleet.serves("wxb"));
}

TEST_CASE("the whole fleet backs off from a failing list and a failing code, until --now") {
  PlatformFleet fleet;
  const Host other("other", {fleet.redis.config(), fleet.wechat.app()});
  fleet.wechat.enrol("wxa");
  push(fleet.cron, fleet.wechat.authorize("wxb"));
  fleet.issuer.fail(Call::list, wechat_error(-1));
  fleet.issuer.fail(Call::code, wechat_error(-1));

  const Result first = fleet.cron.run({"refresh"});
  CHECK(first == exits(69));
  CHECK(first.err == containing("list of merchants"));
  CHECK(first.err == containing("platform/wxb"));
  crowd_of_ticks({&fleet.cron, &other});
  CHECK(fleet.issuer.count(Call::list) == 1);
  CHECK(fleet.issuer.count(Call::code) == 1);
  CHECK(fleet.web.run({"status"}).out == containing("list of merchants"));

  fleet.issuer.heal();
  CHECK(other.run({"refresh", "--now"}) == succeeds_silently());
  CHECK(fleet.serves("wxa"));
  CHECK(fleet.serves("wxb"));
  CHECK(fleet.web.run({"status"}) == exits(0));
}

TEST_CASE("a refused code is reported once, is not sent again, and stops no other") {
  PlatformFleet fleet;
  push(fleet.cron, fleet.wechat.authorize("wxlate", 10s));
  push(fleet.cron, fleet.wechat.authorize("wxb"));
  fleet.issuer.fail(Call::code, wechat_error(61010), 1);

  CHECK(fleet.cron.run({"refresh"}) == fails(77, {"platform/wxlate", "61010", "authorise"}));
  CHECK(fleet.serves("wxb"));
  CHECK(fleet.cron.run({"refresh", "--now"}) == succeeds_silently());
  CHECK(fleet.issuer.count(Call::code) == 2);

  const Result status = fleet.web.run({"status", "--json"});
  CHECK(status == exits(1));
  CHECK(status.out == containing("wxlate has authorised the platform, but could not be added"));
  push(fleet.cron, fleet.wechat.authorize("wxlate"));
  CHECK(fleet.cron.run({"refresh"}) == succeeds_silently());
  CHECK(fleet.web.run({"status"}) == exits(0));
}

TEST_CASE("when the reply to a single-use code is lost, the list brings the merchant") {
  PlatformFleet fleet;
  fleet.start_with({});
  push(fleet.cron, fleet.wechat.authorize("wxa"));
  fleet.issuer.lose_reply(Call::code);

  CHECK(fleet.cron.run({"refresh"}) == succeeds_silently());
  CHECK(fleet.serves("wxa"));
}

TEST_CASE("a new verify ticket ends the backoff after the old one was refused") {
  PlatformFleet fleet;
  fleet.issuer.fail(Call::token, wechat_error(61005), 1);
  CHECK(fleet.cron.run({"refresh"}) == fails(77, {"61005", "push"}));
  CHECK(fleet.cron.run({"refresh"}) == fails(77));
  CHECK(fleet.issuer.fetches() == 1);

  push(fleet.cron, fleet.wechat.new_ticket());
  CHECK(fleet.cron.run({"refresh"}) == succeeds_silently());
}

TEST_CASE("after a flush, any host that has the secret puts everything back without the list") {
  PlatformFleet fleet;
  const Host other("other", {fleet.redis.config(), fleet.wechat.app()});
  fleet.start_with({"wxa", "wxgone"});
  push(fleet.cron, fleet.wechat.leave("wxgone"));
  push(fleet.cron, fleet.wechat.authorize("wxb"));
  fleet.issuer.fail(Call::code, wechat_error(-1), 1);
  fleet.issuer.fail(Call::list, {R"({"total_count":0,"list":[]})"});
  CHECK(other.run({"refresh"}) == fails(69, {"platform/wxb"}));
  fleet.redis.command({"FLUSHALL"});

  CHECK(fleet.issuer.alive(other.token({"platform/wxa"})));
  CHECK(other.run({"refresh", "--now"}) == succeeds_silently());
  CHECK(fleet.serves("wxa"));
  CHECK(fleet.serves("wxb"));
  CHECK(fleet.web.run({"get", "platform/wxgone"}) == fails(64, {"has left"}));
  CHECK(fleet.web.run({"status"}) == exits(0));
}

TEST_CASE("a restored backup brings back neither a merchant that left nor an old refresh token") {
  PlatformFleet fleet;
  fleet.start_with({"wxa", "wxgone"});
  fleet.redis.command({"SAVE"});
  push(fleet.cron, fleet.wechat.leave("wxgone"));
  push(fleet.cron, fleet.wechat.authorize("wxa"));
  CHECK(fleet.cron.run({"refresh"}) == succeeds_silently());
  fleet.redis.restart();
  fleet.mark_dead("wxa");

  CHECK(fleet.cron.run({"refresh"}) == succeeds_silently());
  CHECK(fleet.serves("wxa"));
  CHECK(fleet.web.run({"get", "platform/wxgone"}) == fails(64, {"has left"}));
  CHECK(fleet.issuer.count(Call::list) == 1);
  CHECK(fleet.issuer.count(Call::code) == 1);
}

TEST_CASE("a damaged file of the vault is reported, and the merchants are renewed from Redis") {
  PlatformFleet fleet;
  fleet.start_with({"wxa"});
  for (const std::string& file : files_under(fleet.cron.state_dir())) {
    if (file.ends_with(".secret")) std::filesystem::resize_file(file, 20);
  }
  fleet.mark_dead("wxa");

  CHECK(fleet.cron.run({"refresh"}) == fails(78, {"damaged"}));
  CHECK(fleet.serves("wxa"));
}

}  // namespace
}  // namespace wxtoken::test
