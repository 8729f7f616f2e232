// A real SDK, npm's co-wechat-api, on the keys that wxtoken publishes. scripts/interop installs it and sets NODE_PATH.

#include "support/scenario.hpp"

namespace wxtoken::test {
namespace {

constexpr const char* publish = R"(publish = [
  { key = "app:token", format = "wechat-api" },
  { key = "app:jsapi", format = "wechat-api", ticket = "jsapi" },
])";

struct Shop {
  [[nodiscard]] Process start_application(const std::string& secret = app_secret) const {
    const std::string script = source_path("tests/interop/application.js");
    return Process({"node", script, redis.socket_path(), issuer.url(), shop_appid, secret},
                   {.env = {{"NODE_PATH", env_or("NODE_PATH", "")}}});
  }

  FakeIssuer issuer;
  RedisServer redis;
  Host cron{"cron", {redis.config(), issuer.app(), publish}};
};

TEST_CASE_FIXTURE(Shop, "without wxtoken, co-wechat-api fetches its own token and ticket") {
  CHECK(start_application().wait() == exits(0));

  CHECK(issuer.fetches() == 1);
  CHECK(issuer.count(Call::ticket) == 1);
}

TEST_CASE_FIXTURE(Shop, "16 processes of co-wechat-api use the published token and ticket, and fetch nothing") {
  constexpr int count = 16;
  REQUIRE(cron.run({"refresh"}) == succeeds_silently());
  const std::string token = cron.token();
  const std::string ticket = cron.token({"--ticket", "jsapi"});

  std::vector<Process> applications;
  applications.reserve(count);
  for (int i = 0; i < count; ++i) applications.push_back(start_application());
  for (const Process& application : applications) CHECK(application.wait() == prints(ticket));

  CHECK(issuer.count(Call::api) == count);
  for (const HttpRequest& call : issuer.requests(Call::api)) CHECK(call.param("access_token") == token);
  CHECK(issuer.fetches() == 1);
  CHECK(issuer.count(Call::ticket) == 1);
}

TEST_CASE_FIXTURE(Shop, "a tick takes over the keys that a running co-wechat-api has written") {
  REQUIRE(start_application().wait() == exits(0));

  CHECK(cron.run({"refresh"}) == succeeds_silently());

  CHECK(start_application().wait() == exits(0));
  CHECK(issuer.requests(Call::api).back().param("access_token") == cron.token());
  CHECK(issuer.fetches() == 2);
}

TEST_CASE_FIXTURE(Shop, "after co-wechat-api with a dummy secret has dropped a refused token, a tick restores it") {
  REQUIRE(cron.run({"refresh"}) == succeeds_silently());
  issuer.fail(Call::api, wechat_error(40001), 1);
  REQUIRE(start_application("dummy").wait() == fails(1, {"invalid appsecret"}));

  CHECK(cron.run({"refresh"}) == succeeds_silently());

  CHECK(start_application("dummy").wait() == exits(0));
}

}  // namespace
}  // namespace wxtoken::test
