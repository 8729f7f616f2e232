// A platform while Redis is down or slow, or state_dir is locked.

#include <fcntl.h>
#include <sys/file.h>

#include <utility>

#include "support/platform_scenario.hpp"

namespace wxtoken::test {
namespace {

// As a stopped process would hold it.
Descriptor lock_state_dir(const Host& host) {
  Descriptor directory(::open(host.state_dir().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  REQUIRE(::flock(directory.get(), LOCK_EX) == 0);
  return directory;
}

// The answer, which must come before WeChat gives up.
HttpReply deliver_in_time(const Host& host, const std::string& xml) {
  const SignedPush signed_push = sign_push(xml);
  const auto sent = std::chrono::steady_clock::now();
  HttpReply reply = deliver(host, signed_push);
  CHECK(std::chrono::steady_clock::now() - sent < 5s);
  return reply;
}

TEST_CASE("while state_dir is locked, a push goes to Redis and is answered in time") {
  PlatformFleet fleet;
  fleet.start_with({"wxgoes"});
  const Host other("other", {fleet.redis.config(), fleet.wechat.app()});
  const Descriptor lock = lock_state_dir(fleet.cron);

  CHECK(deliver_in_time(fleet.cron, fleet.wechat.authorize("wxa")).body == "success");
  CHECK(deliver_in_time(fleet.cron, fleet.wechat.leave("wxgoes")).body == "success");
  CHECK(other.run({"refresh"}) == succeeds_silently());
  CHECK(fleet.serves("wxa"));
  CHECK(fleet.web.run({"get", "platform/wxgoes"}) == fails(64, {"has left"}));
}

TEST_CASE("a push that nothing can take in time gets 503 in time, and the log has the cause") {
  PlatformFleet fleet;
  SUBCASE("with a silent Redis") { fleet.redis.pause(); }
  SUBCASE("on the embedded store") { fleet.cron.configure({fleet.wechat.app()}); }
  const Descriptor lock = lock_state_dir(fleet.cron);

  const auto sent = std::chrono::steady_clock::now();
  const Result result = run_cgi(fleet.cron, push_request(sign_push(fleet.wechat.new_ticket())));
  CHECK(std::chrono::steady_clock::now() - sent < 5s);
  CHECK(parse_response(result.out).status == 503);
  CHECK(result.err == containing("lslocks"));
}

TEST_CASE("a push is answered in time however many nodes of Redis are silent") {
  PlatformFleet fleet;
  fleet.start_with({});
  const Strings seeds(30, quote(fleet.redis.address()));
  fleet.cron.configure({"[redis]\ncluster = [" + join(seeds, ",") + "]\n", fleet.wechat.app()});
  fleet.redis.pause();
  CHECK(deliver_in_time(fleet.cron, fleet.wechat.authorize("wxa")).body == "success");

  fleet.redis.resume();
  fleet.cron.configure({fleet.redis.config(), fleet.wechat.app()});
  CHECK(fleet.cron.run({"refresh"}) == succeeds_silently());
  CHECK(fleet.serves("wxa"));
}

TEST_CASE("what is pushed while Redis is down is not lost") {
  PlatformFleet fleet;
  fleet.start_with({"wxgoes"});
  fleet.redis.command({"SAVE"});
  SUBCASE("refusing connections") { fleet.redis.kill(); }
  SUBCASE("silent") { fleet.redis.pause(); }
  push(fleet.cron, fleet.wechat.authorize("wxa"));
  push(fleet.cron, fleet.wechat.leave("wxgoes"));
  fleet.redis.restart();

  CHECK(fleet.cron.run({"refresh"}) == succeeds_silently());
  CHECK(fleet.serves("wxa"));
  CHECK(fleet.web.run({"get", "platform/wxgoes"}) == fails(64, {"has left"}));
}

TEST_CASE("a host that only receives pushes passes them on after an outage, and is given no refresh token") {
  PlatformFleet fleet;
  fleet.start_with({"wxgoes"});
  const Strings earlier_secrets = fleet.wechat.secrets();
  const Host gateway("gateway", {fleet.redis.config(), fleet.wechat.gateway_app()});
  fleet.redis.kill();
  push(gateway, fleet.wechat.authorize("wxa"));
  push(gateway, fleet.wechat.leave("wxgoes"));
  fleet.redis.restart();

  for (const Host* host : {&std::as_const(fleet.cron), &gateway, &std::as_const(fleet.cron)}) {
    CHECK(host->run({"refresh"}) == succeeds_silently());
  }
  CHECK(fleet.serves("wxa"));
  CHECK(fleet.web.run({"get", "platform/wxgoes"}) == fails(64, {"has left"}));
  for (const std::string& file : files_under(gateway.state_dir())) {
    for (const std::string& secret : earlier_secrets) CHECK(read_file(file) != containing(secret));
  }
}

TEST_CASE("a code is exchanged during an outage that could outlast it, but not a known merchant's") {
  PlatformFleet fleet;
  fleet.start_with({"wxknown"});
  CHECK(fleet.web.run({"refresh"}) == succeeds_silently());
  fleet.redis.kill();
  push(fleet.cron, fleet.wechat.authorize("wxknown"));
  fleet.wechat.authorize("wxnew");
  CHECK(fleet.cron.run({"authorize", "platform", "-"}, {.input = fleet.wechat.latest_code()}) ==
        fails(69, {"Redis", "the code is stored"}));

  CHECK(fleet.cron.run({"refresh"}) == fails(69, {"Redis"}));
  CHECK(fleet.issuer.count(Call::code) == 1);
  CHECK(fleet.serves("wxknown"));
  CHECK(fleet.web.run({"status"}).out == containing("1 merchant"));
  CHECK(fleet.web.run({"get", "platform/wxnew"}) == fails(69));

  fleet.redis.restart();
  fleet.issuer.fail(Call::list, {R"({"total_count":0,"list":[]})"});
  CHECK(fleet.cron.run({"refresh"}) == succeeds_silently());
  CHECK(fleet.web.run({"refresh"}) == succeeds_silently());
  CHECK(fleet.serves("wxnew"));
  CHECK(fleet.issuer.count(Call::code) == 2);
}

TEST_CASE("a tick names only the first 20 of the false codes that an outage has left") {
  PlatformFleet fleet;
  fleet.start_with({});
  fleet.redis.kill();
  for (int i = 0; i < 30; ++i) {
    REQUIRE(fleet.cron.run({"authorize", "platform", "-"}, {.input = "false" + std::to_string(i)}) == fails(69));
  }
  fleet.redis.restart();

  const Strings errors = lines(fleet.cron.run({"refresh"}).err);

  REQUIRE(errors.size() == 21);
  CHECK(errors.back() == containing("10 more"));
}

TEST_CASE("a code is exchanged while Redis refuses writes") {
  PlatformFleet fleet;
  fleet.start_with({});
  fleet.redis.command({"CONFIG", "SET", "maxmemory", "1"});
  push(fleet.cron, fleet.wechat.authorize("wxa"));
  CHECK(fleet.cron.run({"refresh"}) != exits(0));
  CHECK(fleet.issuer.count(Call::code) == 1);

  fleet.redis.command({"CONFIG", "SET", "maxmemory", "0"});
  CHECK(fleet.cron.run({"refresh"}) == succeeds_silently());
  CHECK(fleet.serves("wxa"));
  CHECK(fleet.issuer.count(Call::code) == 1);
}

TEST_CASE("an authorisation survives an outage that outlasts its code") {
  PlatformFleet fleet;
  fleet.start_with({"wxknown"});
  const Host gateway("gateway", {fleet.redis.config(), fleet.wechat.gateway_app()});
  const Host* receiver = &fleet.cron;
  std::string merchant = "wxnew";
  SUBCASE("on a host that has the secret") {}
  SUBCASE("on a host that only receives pushes") { receiver = &gateway; }
  SUBCASE("on a host that only serves its copies") {
    fleet.cron.configure({fleet.redis.config(), fallback_config("copy"), fleet.wechat.app()});
  }
  SUBCASE("of a merchant whose leaving this host has missed") { fleet.wechat.leave(merchant = "wxknown"); }
  REQUIRE(receiver->run({"refresh"}) == succeeds_silently());
  fleet.redis.command({"SAVE"});
  fleet.redis.kill();
  push(*receiver, fleet.wechat.authorize(merchant, 58min));
  CHECK(receiver->run({"refresh"}) == exits(69));
  CHECK(fleet.issuer.count(Call::code) == 1);

  fleet.issuer.fail(Call::code, wechat_error(61010));
  fleet.redis.restart();
  CHECK(receiver->run({"refresh"}) == succeeds_silently());
  CHECK(fleet.cron.run({"refresh"}) == succeeds_silently());
  CHECK(fleet.serves(merchant));
  CHECK(fleet.issuer.count(Call::merchant_token) == 2);
}

TEST_CASE("a host that only receives pushes does not send a code that another has exchanged") {
  PlatformFleet fleet;
  const Host gateway("gateway", {fleet.redis.config(), fleet.wechat.gateway_app()});
  push(gateway, fleet.wechat.authorize("wxa", 58min));
  CHECK(fleet.cron.run({"refresh"}) == succeeds_silently());
  CHECK(gateway.run({"refresh"}) == succeeds_silently());
  fleet.redis.kill();

  CHECK(gateway.run({"refresh"}) == exits(69));
  CHECK(fleet.issuer.count(Call::code) == 1);
}

TEST_CASE("a code that cannot be exchanged during an outage is reported with the time that is left") {
  PlatformFleet fleet;
  fleet.redis.kill();
  push(fleet.cron, fleet.wechat.authorize("wxa", 20min));

  const Result tick = fleet.cron.run({"refresh"});
  CHECK(tick.err == containing("platform/wxa: the code of an authorisation cannot be exchanged"));
  CHECK(tick.err == containing("bring Redis back within 39m"));
}

TEST_CASE("get says what this host knows of a merchant that has authorised while Redis is down") {
  PlatformFleet fleet;
  fleet.start_with({"wxa"});
  push(fleet.cron, fleet.wechat.leave("wxa", 10s));
  fleet.redis.command({"SAVE"});
  fleet.redis.kill();
  for (const std::string merchant : {"wxa", "wxnew"}) {
    push(fleet.cron, fleet.wechat.authorize(merchant));
    CHECK(fleet.cron.run({"get", "platform/" + merchant}) == fails(69, {"Redis", "stored on this host"}));
  }
  CHECK(fleet.web.run({"get", "platform/wxnew"}) == fails(69, {"Redis", "has not heard of the merchant"}));
  CHECK(fleet.web.run({"doctor"}).out != containing("no push"));

  fleet.redis.restart();
  CHECK(fleet.cron.run({"get", "platform/wxa"}) == fails(64, {"has authorised", "wxtoken refresh"}));
}

}  // namespace
}  // namespace wxtoken::test
